#!/usr/bin/env bash
# Title: Two servers on one port
# Tools: ss

ringside-lab serve --server epoll --port 9100 & first=$!
ringside-lab serve --server epoll --port 9100 & second=$!
until [ "$(ss -ltn | grep -c :9100)" = 2 ]; do kill -0 $! || break; sleep 0.1; done
ss -Hltnp 'sport = :9100' | tr -s ' '
ringside-lab load --port 9100 --conns 200 --duration-s 2 >/dev/null &
sleep 1
ss -tnp state established 'sport = :9100' | grep -o 'pid=[0-9]*' | sort | uniq -c
wait $!; kill $first $second; wait $first $second
