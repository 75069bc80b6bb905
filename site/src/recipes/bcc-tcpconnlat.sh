#!/usr/bin/env bash
# Title: Connects that took over 100 ms
# Tools: tcpconnlat
# Root: yes
# Not run: It hooks kernel functions and not tracepoints, and our machine's kernel does not allow that.

(sleep 2; exec ringside-lab run accept-backlog --set backlog=64 >/dev/null) & lab=$!
tcpconnlat -p $lab 100 & tracer=$!
wait $lab; kill -INT $tracer; wait $tracer
