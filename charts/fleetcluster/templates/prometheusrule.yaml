{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (dict "labels" (deepCopy .labels)) (include "fleetcluster.metadata" $ | fromYaml) | toYaml | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
