# Puts the labs' seccomp profiles on the nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ringside-nodes
resources:
  - delivery.yaml
  - profiles
