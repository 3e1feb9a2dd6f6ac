{{- /* The rules are controller-gen's. This file only decides where each set applies. */}}
{{- $rules := dict }}
{{- range .Files.Get "files/generated/role.yaml" | splitList "\n---\n" }}
  {{- $role := fromYaml . }}
  {{- $_ := set $rules $role.metadata.name $role.rules }}
{{- end }}

{{- $name := include "fleetcluster.name" . }}
{{- $grants := list (dict "name" (print $name "-leader-election") "namespace" .Release.Namespace "rules" (get $rules "fleetcluster-leader-election")) }}
{{- range .Values.argocdNamespaces }}
  {{- $grants = append $grants (dict "name" (print $name "-argocd") "namespace" . "rules" (get $rules "fleetcluster-argocd")) }}
{{- end }}
{{- range .Values.watchNamespaces }}
  {{- /* A namespace-scoped operator reads no Namespace, and whoever installs it may be unable to grant that. */}}
  {{- $scoped := list }}
  {{- range get $rules "fleetcluster" }}
    {{- $rule := set (deepCopy .) "resources" (without .resources "namespaces") }}
    {{- if $rule.resources }}{{ $scoped = append $scoped $rule }}{{ end }}
  {{- end }}
  {{- $grants = append $grants (dict "name" $name "namespace" . "rules" $scoped) }}
{{- else }}
  {{- $grants = append $grants (dict "name" $name "rules" (get $rules "fleetcluster")) }}
{{- end }}

{{- range $grants }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- pick . "name" "namespace" | toYaml | nindent 2 }}
  labels:
    {{- include "fleetcluster.labels" $ | nindent 4 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- pick . "name" "namespace" | toYaml | nindent 2 }}
  labels:
    {{- include "fleetcluster.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
