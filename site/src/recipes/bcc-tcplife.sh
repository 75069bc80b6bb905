#!/usr/bin/env bash
# Title: Each connection's bytes and lifetime
# Tools: tcplife
# Root: yes
# Note: This is the build from bcc's `libbpf-tools`, which needs BTF and no kernel headers. The lab waits two seconds for it to attach.

(sleep 2; exec ringside-lab run tcp-tuning --set experiment=buffers >/dev/null) & lab=$!
tcplife -p $lab & tracer=$!
wait $lab; sleep 0.5; kill -INT $tracer; wait $tracer
