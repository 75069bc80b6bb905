# Ringside on a cluster. docs/kubernetes.md has the overlay that names your images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/part-of: ringside
resources:
  - labs
  - nodes
  - site
