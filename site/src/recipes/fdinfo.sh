#!/usr/bin/env bash
# Title: Read a live ring's state
# Tools: ss
# Note: The shell itself is the client: it sends one line and keeps the connection open.

ringside-lab serve --server uring --port 9100 & server=$!
until ss -ltn | grep -q :9100; do kill -0 $! || break; sleep 0.1; done
exec 3<>/dev/tcp/127.0.0.1/9100; echo hello >&3; head -n 1 <&3
fd=$(find /proc/$server/fd -lname '*io_uring*' -printf %f -quit)
cat "/proc/$server/fdinfo/$fd"
exec 3>&-; kill $server; wait $server
