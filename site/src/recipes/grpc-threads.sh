#!/usr/bin/env bash
# Title: Count each gRPC server's threads under load
# Tools: ps ss
# Note: The kernel keeps 15 characters of a thread's name. The load holds 64 calls in flight. The server is stopped for the count, because `ps` cuts its list short at a thread that ends while it reads.

for name in grpc-sync grpc-cq grpc; do
  ringside-lab serve --server $name --port 9100 & server=$!
  until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
  ringside-lab load --port 9100 --protocol grpc --duration-s 2 >/dev/null &
  sleep 1
  kill -STOP $server; sleep 0.1
  ps -L -o comm= -p $server | sort | uniq -c
  kill -CONT $server
  wait $!; kill $server; wait $server
done
