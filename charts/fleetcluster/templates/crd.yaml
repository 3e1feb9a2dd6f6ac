{{- /* A template, since Helm never upgrades what is in crds/. Deleting the CRD would unregister the whole fleet. */}}
{{- if .Values.crds.enabled }}
{{- $crd := .Files.Get "files/generated/crd.yaml" | fromYaml }}
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
metadata:
  name: {{ $crd.metadata.name }}
  labels:
    {{- include "fleetcluster.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
