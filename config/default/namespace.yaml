apiVersion: v1
kind: Namespace
metadata:
  name: fleetcluster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
