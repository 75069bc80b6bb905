# The site with its backend, and Grafana LGTM.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ringside
resources:
  - namespace.yaml
  - backend.yaml
  - lgtm.yaml
  - ../../grafana
configMapGenerator:
  - name: settings
    literals:
      - RINGSIDE_RUNNER=kubernetes
      - RINGSIDE_KUBERNETES_SLOTS=4
      - RINGSIDE_DATA_DIR=/data/ringside
      - RINGSIDE_OTLP_ENDPOINT=http://lgtm:4318
      - RINGSIDE_GRAFANA_URL=http://localhost:3000
      - RINGSIDE_GRAFANA_RETENTION_DAYS=7
