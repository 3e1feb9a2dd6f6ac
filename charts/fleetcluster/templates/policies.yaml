{{- $policies := list }}
{{- if not .Values.watchNamespaces }}
  {{- if .Values.policies.sourceAccess }}{{ $policies = concat $policies (list "source-access" "set-source-access") }}{{ end }}
  {{- if .Values.policies.tenantLimits }}{{ $policies = concat $policies (list "tenant-limits" "set-tenant-limits" "tenant-approvals") }}{{ end }}
{{- else if .Values.policies.tenantLimits }}
  {{- fail "policies.tenantLimits is cluster-scoped, and watchNamespaces installs no such thing; have an administrator apply config/policy/tenant-limits" }}
{{- end }}

{{- range $policy := $policies }}
{{- $name := print (include "fleetcluster.name" $) "-" $policy }}
{{- range $.Files.Get (printf "files/generated/%s.yaml" $policy) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if $object.spec.policyName }}{{ $_ := set $object.spec "policyName" $name }}{{ end }}
---
apiVersion: {{ $object.apiVersion }}
kind: {{ $object.kind }}
metadata:
  name: {{ $name }}
  labels:
    {{- include "fleetcluster.labels" $ | nindent 4 }}
spec:
  {{- toYaml $object.spec | nindent 2 }}
{{- end }}
{{- end }}
