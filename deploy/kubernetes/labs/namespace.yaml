apiVersion: v1
kind: Namespace
metadata:
  name: ringside-labs
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# For 4 slots of 2 CPUs, and one more pod: a check of the cluster, or a run that is just leaving.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: labs
  namespace: ringside-labs
spec:
  hard:
    pods: "5"
    requests.cpu: "10"
    limits.cpu: "10"
    requests.memory: 5Gi
    limits.memory: 5Gi
    count/jobs.batch: "20"
---
# A lab talks only to itself. Its results leave through its log, which the kubelet reads.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: ringside-labs
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
