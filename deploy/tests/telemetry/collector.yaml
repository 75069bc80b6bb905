# The LGTM image's pipelines, with a file where Tempo and Loki would be.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:OTLP_ADDRESS}

processors:
  batch:

exporters:
  otlp_http/metrics:
    endpoint: ${env:PROMETHEUS_URL}/api/v1/otlp
  file:
    path: ${env:RECEIVED_FILE}

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    metrics:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlp_http/metrics]
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [file]
    logs:
      receivers: [otlp]
      processors: [batch]
      exporters: [file]
