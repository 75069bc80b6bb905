"""What a manifest may ask for beyond the hardened container: system calls and sysctls."""

# Each call, and the capability that a lab must ask for with it. That puts the call behind the
# operator's switch too, since a kernel may let anyone use it.
EXTRA_SYSCALLS: dict[str, str | None] = {
    "bpf": "CAP_BPF",
    "io_destroy": None,
    "io_getevents": None,
    "io_setup": None,
    "io_submit": None,
    "splice": None,
}

BPF_SWITCHED_OFF = (
    "A lab that loads eBPF programs is off until the operator sets RINGSIDE_ENABLE_BPF=1."
)

PORTS = range(1024, 65536)

# Each sysctl, and the values that each of its numbers may take. It must belong to a network
# namespace, so that setting it changes one container and not the host.
ALLOWED_SYSCTLS = {
    "net.core.somaxconn": [range(1, 65536)],
    "net.ipv4.ip_local_port_range": [PORTS, PORTS],
    "net.ipv4.tcp_migrate_req": [range(2)],
    "net.ipv4.tcp_tw_reuse": [range(3)],
}
