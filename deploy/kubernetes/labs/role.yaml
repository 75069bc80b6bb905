apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: run-labs
  namespace: ringside-labs
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, deletecollection]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To say why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # The rest is to check this namespace's own guards.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: run-labs
  namespace: ringside-labs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: run-labs
subjects:
  - kind: ServiceAccount
    name: ringside
    namespace: ringside
