"""The sysctls that a manifest may set, and the values that each of their numbers may take.

Each must belong to a network namespace, so that setting it changes one container and not the host.
"""

PORTS = range(1024, 65536)

ALLOWED_SYSCTLS = {
    "net.core.somaxconn": [range(1, 65536)],
    "net.ipv4.ip_local_port_range": [PORTS, PORTS],
    "net.ipv4.tcp_migrate_req": [range(2)],
    "net.ipv4.tcp_tw_reuse": [range(3)],
}
