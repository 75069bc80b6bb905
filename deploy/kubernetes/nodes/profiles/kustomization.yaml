# Written by `ringside export profiles`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: seccomp-profiles
    files:
      - 442258487f7ed1d1.json # most labs
      - 0cc81330755ace7e.json # poll-matrix
