apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fleetcluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetcluster
subjects:
  - kind: ServiceAccount
    name: fleetcluster
    namespace: fleetcluster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetcluster-argocd
  namespace: argocd
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetcluster-argocd
subjects:
  - kind: ServiceAccount
    name: fleetcluster
    namespace: fleetcluster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetcluster-leader-election
  namespace: fleetcluster-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetcluster-leader-election
subjects:
  - kind: ServiceAccount
    name: fleetcluster
    namespace: fleetcluster-system
