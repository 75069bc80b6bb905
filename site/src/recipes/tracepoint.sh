#!/usr/bin/env bash
# Title: Count entries and completions in the kernel
# Tools: perf ss
# Root: yes
# Note: tracefs must be mounted at `/sys/kernel/tracing`, as it is on most hosts.

ringside-lab serve --server uring --port 9100 & server=$!
until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
perf stat -e syscalls:sys_enter_io_uring_enter,io_uring:io_uring_complete -p $server -- \
  ringside-lab load --port 9100 --duration-s 1 --warmup-s 0 | grep requests
kill $server; wait $server
