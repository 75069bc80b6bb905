#!/usr/bin/env bash
# Title: The same probe under Ringside's profile
# Tools: podman
# Note: Without `no-new-privileges` the runtime installs the filter before it changes user, and this narrow profile refuses that change.

podman build -q -t ringside-lab "$RINGSIDE_BUILD_DIR/image" >/dev/null
podman run --rm --network none --security-opt no-new-privileges \
  --security-opt seccomp=labs/image/seccomp.json ringside-lab probe
