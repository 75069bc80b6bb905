#!/usr/bin/env bash
# Title: A listener whose queue has overflowed
# Tools: ss

ringside-lab run accept-backlog --set backlog=100 >/dev/null & lab=$!
waiting() { ss -tnp state syn-sent | grep -c "pid=$lab,"; }
until waiting >/dev/null; do kill -0 $! || break; sleep 0.02; done
ss -ltnp | grep -e Recv-Q -e "pid=$lab," | tr -s ' '
echo "in SYN-SENT: $(waiting)"
kill $lab
