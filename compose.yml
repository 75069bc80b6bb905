# The site with its backend, and Grafana LGTM. docs/compose.md has the commands and the settings.
name: ringside

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options:
      max-size: 10m
      max-file: "3"

services:
  # It does not depend on lgtm: labs run whether that is up, slow or absent.
  site:
    <<: *service
    build:
      context: .
      dockerfile: deploy/compose/Containerfile
      args:
        BASE_IMAGE: ${RINGSIDE_BASE_IMAGE:-debian:13.7-slim}
        RINGSIDE_BASE_PATH:
        RINGSIDE_ENABLE_BPF:
        RINGSIDE_REPOSITORY_URL:
        RINGSIDE_SITE_URL:
        http_proxy:
        https_proxy:
        no_proxy:
    # Every `up` builds, mostly from the cache, so the image never lags the checkout or the sub-path.
    pull_policy: build
    ports:
      - host_ip: ${RINGSIDE_HOST:-127.0.0.1}
        published: "${RINGSIDE_PORT:-8080}"
        target: ${RINGSIDE_PORT:-8080}
    environment:
      # The path names the installation, so two projects on one engine leave each other's labs alone.
      RINGSIDE_DATA_DIR: &data /data/${COMPOSE_PROJECT_NAME}
      RINGSIDE_PORT: ${RINGSIDE_PORT:-8080}
      # Set these two to nothing to do without Grafana.
      RINGSIDE_OTLP_ENDPOINT: ${RINGSIDE_OTLP_ENDPOINT-http://lgtm:4318}
      RINGSIDE_GRAFANA_URL: ${RINGSIDE_GRAFANA_URL-http://localhost:${RINGSIDE_GRAFANA_PORT:-3000}}
      RINGSIDE_GRAFANA_RETENTION_DAYS: &days ${RINGSIDE_GRAFANA_RETENTION_DAYS:-7}
      RINGSIDE_ALLOW_HOST_NETWORK:
      RINGSIDE_ENABLE_BPF:
      RINGSIDE_ALLOWED_HOSTS:
      RINGSIDE_ALLOWED_ORIGINS:
      RINGSIDE_CLASS_CODE:
      RINGSIDE_CONFIG: ${RINGSIDE_CONFIG:+/etc/ringside.toml}
      RINGSIDE_DEADLINE_GRACE_S:
      RINGSIDE_ENGINE_WAIT_S:
      RINGSIDE_KEEPALIVE_S:
      RINGSIDE_LOG_FORMAT:
      RINGSIDE_MAX_QUEUED:
      RINGSIDE_PUBLIC_URL:
      RINGSIDE_READER_CODE:
      RINGSIDE_ROSTER_ONLY:
      RINGSIDE_TRUSTED_PROXIES:
      RINGSIDE_USER_HEADER:
    volumes:
      - type: volume
        source: runs
        target: *data
      # A mount cannot be optional, so without a course file this one is a placeholder.
      - type: bind
        source: ${RINGSIDE_CONFIG:-/dev/null}
        target: /etc/ringside.toml
        read_only: true
        bind:
          create_host_path: false
      # Whoever holds this socket commands the engine. See "What the socket grants" in the docs.
      - type: bind
        source: ${RINGSIDE_ENGINE_SOCKET:-/var/run/docker.sock}
        target: /run/engine.sock
        bind:
          create_host_path: false
    # The backend divides the CPUs that it may use among the labs.
    cpuset: ${RINGSIDE_LAB_CPUS:-}
    # User 0 owns the socket, under a rootless engine too, and needs no capability to open it.
    user: "0:0"
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges
      # SELinux lets no confined container connect to the engine.
      - label=disable
    read_only: true
    tmpfs:
      - /tmp:size=64m
    mem_limit: 2g
    pids_limit: 2048
    healthcheck:
      test: [CMD, ringside-healthcheck]
      interval: 10s
      timeout: 5s
      retries: 3
      start_period: 2m
    # Time to end the runs under way and remove their containers.
    stop_grace_period: 45s

  lgtm:
    <<: *service
    # The image, its settings, its mounts and its health check.
    extends:
      file: deploy/grafana/lgtm.json
      service: lgtm
    # Only Grafana: the collector and the three stores ask nobody for a password.
    ports:
      - host_ip: ${RINGSIDE_HOST:-127.0.0.1}
        published: "${RINGSIDE_GRAFANA_PORT:-3000}"
        target: 3000
    environment:
      RETENTION_DAYS: *days
      GF_SERVER_ROOT_URL: ${RINGSIDE_GRAFANA_URL:-http://localhost:${RINGSIDE_GRAFANA_PORT:-3000}}
      # If this is empty, a random one is made and kept in the volume.
      GF_SECURITY_ADMIN_PASSWORD: ${RINGSIDE_GRAFANA_ADMIN_PASSWORD:-}
    volumes:
      - type: volume
        source: telemetry
        target: /data
    cpuset: ${RINGSIDE_LGTM_CPUS:-}
    stop_grace_period: 30s

volumes:
  runs:
  telemetry:
