#!/bin/bash
# Bounds the three stores, stops the reports that Loki and Pyroscope send to their makers, and rules
# out the image's default password. Then it runs its arguments.
set -eu

days=${RETENTION_DAYS:-7}
if [[ ! $days =~ ^[1-9][0-9]{0,3}$ ]]; then
  echo "RETENTION_DAYS is \"$days\", but it should be a whole number of days, such as 7." >&2
  exit 2
fi
export RETENTION="$((days * 24))h"
export PROMETHEUS_EXTRA_ARGS="--storage.tsdb.retention.time=$RETENTION"
export LOKI_EXTRA_ARGS="-store.retention=$RETENTION -compactor.retention-enabled=true \
-compactor.delete-request-store=filesystem -reporting.enabled=false"
export PYROSCOPE_EXTRA_ARGS="-usage-stats.enabled=false"
# tempo.yaml names RETENTION.
export TEMPO_EXTRA_ARGS="-config.expand-env=true"

# Grafana takes the password only as it creates its database, so the two are kept together.
if [[ -z ${GF_SECURITY_ADMIN_PASSWORD:-} ]]; then
  kept=${ADMIN_PASSWORD_FILE:-/data/admin-password}
  if [[ ! -s $kept ]]; then
    read -r random </proc/sys/kernel/random/uuid
    (umask 077 && echo "$random" >"$kept")
  fi
  GF_SECURITY_ADMIN_PASSWORD=$(<"$kept")
  export GF_SECURITY_ADMIN_PASSWORD
fi

exec "$@"
