rule_files: [../../../examples/monitoring/production-alerts.yaml]
tests:
  - name: only production pages, once for each cluster and across a change of leader
    interval: 1m
    input_series:
      - series: fleetcluster_info{namespace="fleet", name="revoked", pod="a", set="fleet/capi", argocd="argocd", label_env="prod"}
        values: 1x5 stale
      - series: fleetcluster_info{namespace="fleet", name="revoked", pod="b", set="fleet/capi", argocd="argocd", label_env="prod"}
        values: _x5 1x5
      - series: fleetcluster_reachable{namespace="fleet", name="revoked", pod="a", reason="Timeout"}
        values: 0x5 stale
      - series: fleetcluster_reachable{namespace="fleet", name="revoked", pod="b", reason="Unauthorized"}
        values: _x5 0x5
      - series: fleetcluster_info{namespace="shop", name="missing", argocd="argocd-teams", label_env="prod"}
        values: 1x10
      - series: fleetcluster_registered{namespace="shop", name="missing"}
        values: 0x10
      - series: fleetcluster_info{namespace="fleet", name="well", argocd="argocd", label_env="prod"}
        values: 1x10
      - series: fleetcluster_reachable{namespace="fleet", name="well", reason="Authenticated"}
        values: 1x10
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="well"}
        values: 9000x10
      # It has the name of a production cluster in another namespace.
      - series: fleetcluster_info{namespace="dev", name="well", argocd="argocd", label_env="dev"}
        values: 1x10
      - series: fleetcluster_reachable{namespace="dev", name="well", reason="Timeout"}
        values: 0x10
    alert_rule_test:
      - {alertname: ProductionClusterDown, eval_time: 9m}
      - alertname: ProductionClusterDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, namespace: fleet, name: revoked, set: fleet/capi, argocd: argocd}
            exp_annotations:
              summary: The Argo CD in argocd may be unable to deploy to fleet/revoked.
              description: Run 'fleetcluster status -n fleet' for the cause and the fix.
          - exp_labels: {severity: page, namespace: shop, name: missing, argocd: argocd-teams}
            exp_annotations:
              summary: The Argo CD in argocd-teams may be unable to deploy to shop/missing.
              description: Run 'fleetcluster status -n shop' for the cause and the fix.
