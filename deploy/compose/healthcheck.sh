#!/bin/bash
# Passes once the backend accepts runs, and otherwise prints its reason.
#
# It may fire in the middle of a measurement, so it is Bash alone and starts no other program.
set -euo pipefail

IFS=/ read -ra segments <<<"${RINGSIDE_BASE_PATH:-}"
base=
for segment in "${segments[@]}"; do
  base+=${segment:+/$segment}
done

exec 3<>"/dev/tcp/127.0.0.1/${RINGSIDE_PORT:-8080}"
printf 'GET %s/api/v1/health HTTP/1.0\r\nHost: localhost\r\n\r\n' "$base" >&3
mapfile -t response <&3
printf '%s\n' "${response[-1]}"
[[ ${response[0]} == 'HTTP/1.'?' 200 '* ]]
