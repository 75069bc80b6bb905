#!/usr/bin/env bash
# Title: A sender in the middle of a Nagle stall
# Tools: ss

ringside-lab run tcp-tuning >/dev/null & lab=$!
held() { ss -tinp --oneline | grep "pid=$lab,.*unacked:1.*notsent:100"; }
until socket=$(held); do kill -0 $! || break; sleep 0.02; done
grep -oE '\b(minrtt|ato|unacked|notsent):[0-9./]+' <<<"$socket"
kill $lab
