apiVersion: platform.example.com/v1alpha1
kind: ManagedCluster
metadata:
  name: prod-eu
spec:
  environment: production
  version: 1.30.5-k3s1 # see `civo kubernetes versions`
  nodes: 3
  nodeSize: g4s.kube.medium # see `civo kubernetes size`
  workloads: [priority-classes, default-limits]
