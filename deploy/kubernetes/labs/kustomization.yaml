# Where the labs run, and all that the backend may do there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - role.yaml
