#!/usr/bin/env bash
# Title: The counters after a burst
# Tools: nstat unshare
# Root: yes
# Note: Counters belong to a network namespace, so in a new one they count the lab alone.

unshare --net bash -e <<'END'
ip link set lo up
ringside-lab run accept-backlog --set backlog=64 >/dev/null
nstat -asz TcpExtListenOverflows TcpExtListenDrops TcpExtTCPSynRetrans TcpAttemptFails
END
