#!/usr/bin/env bash
# Title: How many entries does each call submit?
# Tools: bpftrace ss
# Root: yes
# Note: tracefs must be mounted at `/sys/kernel/tracing`. Where root may not raise RLIMIT_MEMLOCK, bpftrace complains and carries on.

for name in uring-naive uring; do
  ringside-lab serve --server $name --port 9100 & server=$!
  until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
  bpftrace -c 'ringside-lab load --port 9100 --duration-s 1' -e "
    tracepoint:syscalls:sys_enter_io_uring_enter /pid == $server/ {
      @to_submit = hist(args->to_submit);
    }" | grep '^[@[]'
  kill $server; wait $server
done
