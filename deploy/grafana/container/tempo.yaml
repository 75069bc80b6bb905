# Replaces the image's file, as the search cutoff has no flag. The ports are those that the image's
# collector and data source use. No metrics are derived from spans: they are sampled.
server:
  http_listen_port: 3200
  grpc_listen_port: 9096

distributor:
  receivers:
    otlp:
      protocols:
        http:
          endpoint: 127.0.0.1:4418

# Off the default port, which other services in the container may take.
memberlist:
  bind_addr: [127.0.0.1]
  bind_port: 7947

querier:
  frontend_worker:
    frontend_address: 127.0.0.1:9096

# By default a search leaves out the last 30 s, which is the whole of a run, and fails.
query_frontend:
  query_end_cutoff: 1s

# The newest traces are here, and by default outside the volume.
live_store:
  wal:
    path: /data/tempo/live-store

storage:
  trace:
    backend: local
    wal:
      path: /data/tempo/wal
    local:
      path: /data/tempo/blocks

overrides:
  defaults:
    compaction:
      block_retention: ${RETENTION}

usage_report:
  reporting_enabled: false
