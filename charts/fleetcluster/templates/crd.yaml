{{- /* A template, since Helm never upgrades what is in crds/. Deleting the FleetCluster CRD would delete every FleetCluster. */}}
{{- if .Values.crds.enabled }}
{{- range list "crd" "set-crd" }}
{{- $crd := $.Files.Get (printf "files/generated/%s.yaml" .) | fromYaml }}
---
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
metadata:
  name: {{ $crd.metadata.name }}
  labels:
    {{- include "fleetcluster.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
{{- end }}
