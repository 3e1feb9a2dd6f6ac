apiVersion: v1
kind: Namespace
metadata:
  name: argocd
---
apiVersion: v1
kind: Namespace
metadata:
  name: fleetcluster-system
---
# FleetClusters, their inventories and their kubeconfigs. Whoever can write here can register the hub.
apiVersion: v1
kind: Namespace
metadata:
  name: fleet
