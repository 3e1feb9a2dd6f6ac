apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fleetcluster.metadata" . | nindent 2 }}
