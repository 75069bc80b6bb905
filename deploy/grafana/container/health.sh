#!/bin/bash
# Asks each service that a run needs. The image's own check passes even on a closed port.
set -eu

for service in Grafana=3000/api/health Collector=13133/ready Prometheus=9090/-/ready \
  Tempo=3200/ready Loki=3100/ready; do
  if ! curl --fail --silent --noproxy '*' --max-time 2 --output /dev/null \
    "http://127.0.0.1:${service#*=}"; then
    echo "${service%%=*} is not ready" >&2
    exit 1
  fi
done
