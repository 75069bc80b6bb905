#!/usr/bin/env bash
# Title: Has any CPU's backlog dropped a packet?
# Note: There is a line for each CPU, and the counts cover the whole host since it started.

while read -r processed dropped squeezed _; do
  printf 'processed %d  dropped %d  out of budget %d\n' "0x$processed" "0x$dropped" "0x$squeezed"
done </proc/net/softnet_stat
