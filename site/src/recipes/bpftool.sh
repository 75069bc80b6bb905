#!/usr/bin/env bash
# Title: What is attached, and by whom?
# Tools: bpftool tcplife
# Root: yes

ringside-lab run tcp-tuning >/dev/null & lab=$!
tcplife -p $lab >/dev/null & tracer=$!
until found=$(bpftool perf show | grep "^pid $tracer "); do kill -0 $! || break; sleep 0.1; done
echo "$found"
bpftool prog show id "$(awk '{print $6}' <<<"$found")" | sed -n 1p
bpftool net show | grep .
kill $lab $tracer
