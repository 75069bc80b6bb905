#!/usr/bin/env bash
# Title: One stall, measured two ways
# Tools: ss

ringside-lab serve --server epoll --port 9100 & server=$!
until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
load_with_stall() {
  (sleep 1; kill -STOP $server; sleep 0.3; kill -CONT $server) &
  ringside-lab load --port 9100 --conns 4 --duration-s 3 "$@" | grep -E '_us|requests'
}
echo 'closed loop'; load_with_stall
echo 'open loop'; load_with_stall --rate-per-s 5000
kill $server; wait $server
