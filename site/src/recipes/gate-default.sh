#!/usr/bin/env bash
# Title: The probe under Podman's default profile
# Tools: podman
# Note: The first line builds the lab's image from the files that `npm start` staged. It pulls nothing.

podman build -q -t ringside-lab "$RINGSIDE_BUILD_DIR/image" >/dev/null
podman run --rm --network none ringside-lab probe || echo "exit status $?"
