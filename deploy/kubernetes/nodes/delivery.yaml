# Only this level admits a host's folder. The backend has no rights here.
apiVersion: v1
kind: Namespace
metadata:
  name: ringside-nodes
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: seccomp-profiles
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: seccomp-profiles
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      nodeSelector:
        kubernetes.io/os: linux
      # The labs' own nodes may be tainted.
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: deliver
          image: busybox:1.37.0
          # A profile is named by its content, so an upgrade adds files and changes none.
          command:
            - sh
            - -ec
            - |
              for profile in /profiles/*.json; do
                cp "$profile" /node/.new
                mv /node/.new "/node/${profile##*/}"
              done
              exec sleep 2147483647
          # It then sleeps. A request for CPU would cost a small node one of its labs.
          resources:
            requests:
              memory: 8Mi
            limits:
              memory: 32Mi
          # User 0 owns the folder, and needs no capability to write to it.
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: profiles
              mountPath: /profiles
              readOnly: true
            - name: node
              mountPath: /node
      volumes:
        - name: profiles
          configMap:
            name: seccomp-profiles
        # Under the kubelet's --root-dir.
        - name: node
          hostPath:
            path: /var/lib/kubelet/seccomp/ringside
            type: DirectoryOrCreate
