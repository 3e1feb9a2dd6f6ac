{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (dict "labels" (deepCopy .labels)) (include "fleetcluster.metadata" $ | fromYaml) | toYaml | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "fleetcluster.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # A series' namespace is the FleetCluster's, not the operator's.
      honorLabels: true
{{- end }}
{{- end }}
