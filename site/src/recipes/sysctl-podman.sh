#!/usr/bin/env bash
# Title: One sysctl that works, and two that cannot
# Tools: podman

podman build -q -t ringside-lab "$RINGSIDE_BUILD_DIR/image" >/dev/null
try() {
  podman run --rm "$@" ringside-lab run accept-backlog --set conns=10 2>&1 |
    grep -oE '"somaxconn":[0-9]+|Error.*' || true
}
try --network none --sysctl net.core.somaxconn=8192
try --network none --sysctl net.core.netdev_max_backlog=5000
try --network host --sysctl net.core.somaxconn=8192
