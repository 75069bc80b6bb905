"""The system calls that a manifest may add to the seccomp profile, for its own lab alone."""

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
