apiVersion: v1
kind: ServiceAccount
metadata:
  name: fleetcluster
  namespace: fleetcluster-system
