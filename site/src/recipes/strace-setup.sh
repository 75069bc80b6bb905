#!/usr/bin/env bash
# Title: Watch a ring being created
# Tools: strace
# Note: `sed` drops the kernel's list of features and offsets. An older strace prints the newer flags as a number: 0x1000 is SINGLE_ISSUER, 0x2000 is DEFER_TASKRUN and 0x10000 is NO_SQARRAY.

strace -f -qq -e signal=none -e trace=io_uring_setup \
  timeout --preserve-status 2 ringside-lab serve --server uring --port 9100 2>&1 |
  sed 's/, features=.*}/, ...}/'
