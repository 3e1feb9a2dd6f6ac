# Pages for production only. The operator needs --metrics-label=env, which is metricsLabels: [env] in the chart.
groups:
  - name: fleetcluster-production
    rules:
      - alert: ProductionClusterDown
        expr: |-
          max by (namespace, name, set, argocd) (fleetcluster_info{label_env="prod"})
          and on (namespace, name) (
            fleetcluster_registered == 0
            or fleetcluster_reachable == 0
            or fleetcluster_credential_expiry_timestamp_seconds <= time()
          )
        for: 10m
        labels: {severity: page}
        annotations:
          summary: The Argo CD in {{ $labels.argocd }} may be unable to deploy to {{ $labels.namespace }}/{{ $labels.name }}.
          description: Run 'fleetcluster status -n {{ $labels.namespace }}' for the cause and the fix.
