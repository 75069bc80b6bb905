"""The sysctls that a manifest may set, and the values that each may take.

Each must belong to a network namespace, so that setting it changes one container and not the host.
"""

ALLOWED_SYSCTLS = {
    "net.ipv4.tcp_migrate_req": range(2),
}
