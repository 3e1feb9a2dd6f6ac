# Crossplane may compose a provider's resources by default, and other kinds only when granted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: crossplane-compose-fleetclusters
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
- apiGroups: [fleetcluster.dev]
  resources: [fleetclusters]
  verbs: [get, list, watch, create, update, patch, delete]
