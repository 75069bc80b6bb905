# The container's files, for deploy/kubernetes. Kustomize reads none from outside its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: lgtm-files
    files:
      - container/dashboards/run.json
      - container/health.sh
      - container/provider.yaml
      - container/start.sh
      - container/tempo.yaml
