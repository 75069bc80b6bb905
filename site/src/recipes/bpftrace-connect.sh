#!/usr/bin/env bash
# Title: How long does each connect take?
# Tools: bpftrace
# Root: yes
# Note: State 2 is SYN-SENT and state 1 is ESTABLISHED. `cpid` is the process that `-c` starts. The kernel skips a probe that would interrupt another on the same CPU, so now and then a few connects are missing from the histogram and stay behind in `@began`. The complaint about RLIMIT_MEMLOCK is harmless.

bpftrace -c 'ringside-lab run accept-backlog --set backlog=64' -e '
  tracepoint:sock:inet_sock_set_state /args->newstate == 2 && pid == cpid/ {
    @began[args->skaddr] = nsecs;
  }
  tracepoint:tcp:tcp_retransmit_skb /@began[args->skaddr]/ {
    @syns_sent_again = count();
  }
  tracepoint:sock:inet_sock_set_state /args->newstate == 1 && @began[args->skaddr]/ {
    @connect_ms = lhist((nsecs - @began[args->skaddr]) / 1000000, 0, 4000, 500);
    delete(@began[args->skaddr]);
  }' | grep '^[@[]'
