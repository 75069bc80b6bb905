#!/usr/bin/env bash
# Title: Which flows retransmit?
# Tools: tcpretrans-bpfcc
# Root: yes
# Not run: It compiles its program against the kernel's headers, and our machine has none.

timeout --signal=INT 12 tcpretrans-bpfcc -c & tracer=$!
sleep 5; ringside-lab run accept-backlog --set backlog=64 >/dev/null
wait $tracer
