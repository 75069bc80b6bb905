#!/usr/bin/env bash
# Title: Ask a new namespace
# Tools: sysctl unshare
# Root: yes

unshare --net bash <<'END'
cd /proc/sys/net
stat -c '%A %n' core/somaxconn core/rmem_max core/netdev_max_backlog 2>&1
sysctl -w net.core.somaxconn=4
END
echo "and outside: $(sysctl -n net.core.somaxconn)"
