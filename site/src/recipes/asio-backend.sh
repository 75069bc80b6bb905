#!/usr/bin/env bash
# Title: Which backend is Asio on?
# Tools: strace ss pgrep
# Note: The server is strace's child, which `pgrep -P` finds. strace prints its table when the server exits.

strace -f -c -U calls,errors,name -S calls -e trace=%net,/epoll,/io_uring \
  ringside-lab serve --server asio --port 9100 &
until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
ringside-lab load --port 9100 --duration-s 1 --warmup-s 0 | grep requests
kill "$(pgrep -P $!)"; wait $!
