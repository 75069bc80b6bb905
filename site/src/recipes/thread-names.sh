#!/usr/bin/env bash
# Title: Does a ring have a thread?
# Tools: ps ss

for name in uring uring-sqpoll; do
  ringside-lab serve --server $name --port 9100 & server=$!
  until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
  ringside-lab load --port 9100 --duration-s 0.5 | grep requests
  ps -L -o pid,tid,cls,ni,comm -p $server
  kill $server; wait $server
done
