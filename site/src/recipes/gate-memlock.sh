#!/usr/bin/env bash
# Title: Rings with no locked memory
# Note: Run this as an ordinary user: the limit does not bind a process that has CAP_IPC_LOCK.

(
  ulimit -l 0
  ringside-lab probe || echo "exit status $?"
  timeout 5 ringside-lab serve --server uring-registered || echo "exit status $?"
)
