{{/* The start of every name, so that releases can share a hub. */}}
{{- define "fleetcluster.name" -}}
{{- if contains "fleetcluster" .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ printf "fleetcluster-%s" .Release.Name | trunc 63 | trimSuffix "-" }}
{{- end -}}
{{- end }}

{{- define "fleetcluster.selector" -}}
app.kubernetes.io/name: fleetcluster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "fleetcluster.labels" -}}
{{ include "fleetcluster.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "fleetcluster.metadata" -}}
name: {{ include "fleetcluster.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "fleetcluster.labels" . | nindent 2 }}
{{- end }}

{{- define "fleetcluster.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* 90% of the memory limit: the Go runtime does not count all that the kernel does. */}}
{{- define "fleetcluster.goMemoryLimit" -}}
{{- $limit := dig "limits" "memory" "" (.Values.resources | default dict) | toString -}}
{{- if regexMatch "^[0-9]+[MG]i$" $limit -}}
{{- $mebibytes := mul (regexFind "[0-9]+" $limit | atoi) (hasSuffix "Gi" $limit | ternary 1024 1) -}}
{{ div (mul $mebibytes 9) 10 }}MiB
{{- end -}}
{{- end }}

{{/* YAML reads a bare off as false. 0 is a budget, so Helm's default would not do. */}}
{{- define "fleetcluster.removalBudget" -}}
{{- $budget := ternary (toString .Values.removalBudget) "" (not (kindIs "invalid" .Values.removalBudget)) -}}
{{ eq $budget "false" | ternary "off" $budget | default "10%" }}
{{- end }}
