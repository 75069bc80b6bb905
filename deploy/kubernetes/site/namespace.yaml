# The backend would pass "restricted", and the LGTM image runs as root.
apiVersion: v1
kind: Namespace
metadata:
  name: ringside
  labels:
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/warn: baseline
