#!/usr/bin/env bash
# Title: Where does the server's CPU time go?
# Tools: perf ss
# Root: yes
# Note: One sample stands for a millisecond of the server's CPU time.

samples=$(mktemp)
for pair in uring/tcp grpc/grpc; do
  ringside-lab serve --server "${pair%/*}" --port 9100 & server=$!
  until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
  perf record -q -N -e cpu-clock -c 1000000 -o "$samples" -p $server -- \
    ringside-lab load --port 9100 --protocol "${pair#*/}" --duration-s 2 --warmup-s 0 |
    grep requests
  perf report -q -n -i "$samples" --stdio --sort dso --percent-limit 1 | grep .
  kill $server; wait $server
done
rm -f "$samples" "$samples.old"
