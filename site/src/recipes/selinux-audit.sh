#!/usr/bin/env bash
# Title: Did SELinux deny the ring?
# Tools: getenforce ausearch
# Root: yes
# Not run: It needs a host that enforces SELinux, and we have none.

getenforce
ausearch -m avc -ts recent | grep io_uring
