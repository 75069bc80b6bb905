# Written by `ringside export profiles`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: seccomp-profiles
    files:
      - d03e3f6cee9e94f9.json # most labs
      - ab971c21c7ea03c4.json # poll-matrix
