{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
{{- $name := include "fleetcluster.name" $ }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" (print $name "-dashboard") "labels" (deepCopy .labels)) (include "fleetcluster.metadata" $ | fromYaml) | toYaml | nindent 2 }}
data:
  {{ $name }}.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
