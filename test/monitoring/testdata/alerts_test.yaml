# One sample a minute, from time 0. '900x9' is 900, ten times.
rule_files: [../../../charts/fleetcluster/files/alerts.yaml]
evaluation_interval: 30s
tests:
  - name: healthy tokens raise nothing, not even a pending alert
    interval: 1m
    input_series:
      # EKS: 15 minutes, renewed every 10.
      - series: fleetcluster_credential_issued_timestamp_seconds{namespace="fleet", name="eks"}
        values: 0x9 600x9 1200x9 1800x9 2400x9 3000x9
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="eks"}
        values: 900x9 1500x9 2100x9 2700x9 3300x9 3900x9
      # A service account: 10 minutes, renewed at half of that.
      - series: fleetcluster_credential_issued_timestamp_seconds{namespace="fleet", name="account"}
        values: 0x4 300x4 600x4 900x4 1200x4 1500x4 1800x4 2100x4 2400x4 2700x4 3000x4 3300x4
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="account"}
        values: 600x4 900x4 1200x4 1500x4 1800x4 2100x4 2400x4 2700x4 3000x4 3300x4 3600x4 3900x4
      - series: fleetcluster_ready{namespace="fleet", name="eks", reason="Reconciled"}
        values: 1x59
      - series: fleetcluster_reachable{namespace="fleet", name="eks", reason="Authenticated"}
        values: 1x59
      - series: controller_runtime_max_concurrent_reconciles{controller="fleetcluster"}
        values: 8x59
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[1h])', eval_time: 59m, exp_samples: []}

  - name: a token that stops being renewed warns before it ends, and is critical after
    interval: 1m
    input_series:
      - series: fleetcluster_credential_issued_timestamp_seconds{namespace="fleet", name="prod", pod="a"}
        values: 0x9 600x30
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="prod", pod="a"}
        values: 900x9 1500x30
    alert_rule_test:
      - {alertname: FleetClusterCredentialExpiring, eval_time: 22m}
      - alertname: FleetClusterCredentialExpiring
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: prod}
            exp_annotations:
              summary: The credential for fleet/prod expires in 1m 0s.
              description: It should have been renewed by now. Check whatever writes its source Secret.
      - {alertname: FleetClusterCredentialExpired, eval_time: 24m}
      - {alertname: FleetClusterCredentialExpiring, eval_time: 26m}
      - alertname: FleetClusterCredentialExpired
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fleet, name: prod}
            exp_annotations:
              summary: Argo CD is locked out of fleet/prod.
              description: Its credential has expired. Put a new one in the source Secret.

  - name: a certificate of a year warns with 29 days left, and not with 31
    interval: 1m
    input_series:
      - series: fleetcluster_credential_issued_timestamp_seconds{namespace="fleet", name="29-days"}
        values: '-29030400x5'
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="29-days"}
        values: 2505600x5
      - series: fleetcluster_credential_issued_timestamp_seconds{namespace="fleet", name="31-days"}
        values: '-28857600x5'
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="31-days"}
        values: 2678400x5
    promql_expr_test:
      - expr: count by (name, alertstate) (ALERTS{alertname="FleetClusterCredentialExpiring"})
        eval_time: 5m
        exp_samples: [{labels: '{name="29-days", alertstate="firing"}', value: 1}]

  - name: a fault is timed across a change of reason and of leader, and suspension is none
    interval: 1m
    input_series:
      - series: fleetcluster_ready{namespace="fleet", name="prod", pod="a", reason="SourceNotFound"}
        values: 0x7 stale
      - series: fleetcluster_ready{namespace="fleet", name="prod", pod="b", reason="SourceInvalid"}
        values: _x8 0x10
      - series: fleetcluster_ready{namespace="fleet", name="paused", reason="Suspended"}
        values: 0x18
      - series: fleetcluster_reachable{namespace="fleet", name="prod", pod="a", reason="Timeout"}
        values: 0x12 stale
    alert_rule_test:
      - {alertname: FleetClusterNotReady, eval_time: 14m}
      - alertname: FleetClusterNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: prod}
            exp_annotations:
              summary: Argo CD's Secret for fleet/prod is not as declared.
              description: Run 'fleetcluster status -n fleet' for the cause and the fix.
      - {alertname: FleetClusterUnreachable, eval_time: 9m}
      - alertname: FleetClusterUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: prod}
            exp_annotations:
              summary: Probes of fleet/prod fail.
              description: Run 'fleetcluster status -n fleet' for the cause and the fix.
      - {alertname: FleetClusterUnreachable, eval_time: 14m}

  - name: a held removal raises one alert, across a change of leader, until it ends
    interval: 1m
    input_series:
      - series: fleetcluster_removal_held{namespace="fleet", name="prod", pod="a"}
        values: 0 1x6 stale
      - series: fleetcluster_removal_held{namespace="fleet", name="prod", pod="b"}
        values: _x8 1x11 0x2
      - series: fleetcluster_ready{namespace="fleet", name="prod", reason="RemovalHeld"}
        values: 0x19 stale
      - series: fleetcluster_removal_held{namespace="fleet", name="untouched", pod="a"}
        values: 0x22
    alert_rule_test:
      - {alertname: FleetClusterRemovalHeld, eval_time: 1m}
      - alertname: FleetClusterRemovalHeld
        eval_time: 2m
        exp_alerts: &held
          - exp_labels: {severity: warning, namespace: fleet, name: prod}
            exp_annotations:
              summary: A removal from fleet/prod waits for approval.
              description: Run 'fleetcluster status -n fleet' to see what is at stake, then approve it or revert the change.
      - {alertname: FleetClusterRemovalHeld, eval_time: 8m, exp_alerts: *held}
      - {alertname: FleetClusterNotReady, eval_time: 18m}
      - {alertname: FleetClusterRemovalHeld, eval_time: 20m}

  - name: a rollout that is under way raises nothing
    interval: 1m
    input_series:
      - series: fleetcluster_ready{namespace="fleet", name="prod", reason="UpdatePending"}
        values: 0x59
      - series: fleetcluster_update{namespace="fleet", name="prod", application_set="argocd/web", state="Waiting"}
        values: 1x59
      - series: fleetcluster_update{namespace="fleet", name="dev", application_set="argocd/web", state="InFlight"}
        values: 1x59
      - series: controller_runtime_max_concurrent_reconciles{controller="fleetcluster"}
        values: 8x59
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[1h])', eval_time: 59m, exp_samples: []}

  - name: a change that cannot be judged is no wait for a turn
    interval: 1m
    input_series:
      - series: fleetcluster_ready{namespace="fleet", name="prod", reason="UpdatePending"}
        values: 0x15
      - series: fleetcluster_update{namespace="fleet", name="prod", application_set="argocd/web", state="Done"}
        values: 1x15
      - series: fleetcluster_update{namespace="fleet", name="dev", application_set="argocd/web", state="Waiting"}
        values: 1x15
    alert_rule_test:
      - alertname: FleetClusterNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: prod}
            exp_annotations:
              summary: Argo CD's Secret for fleet/prod is not as declared.
              description: Run 'fleetcluster status -n fleet' for the cause and the fix.

  - name: a held rollout raises one alert for its set, across a change of leader, until it ends
    interval: 1m
    input_series:
      - series: fleetcluster_update_held{namespace="eu", name="prod", pod="a", application_set="argocd/web", failed_cluster="eu/dev", cause="Degraded"}
        values: _ 1x7 stale
      - series: fleetcluster_update_held{namespace="eu", name="prod", pod="b", application_set="argocd/web", failed_cluster="eu/dev", cause="Degraded"}
        values: _x8 1x11 stale
      - series: fleetcluster_update_held{namespace="us", name="prod", pod="a", application_set="argocd/web", failed_cluster="eu/dev", cause="Degraded"}
        values: _ 1x7 stale
      - series: fleetcluster_update_held{namespace="us", name="prod", pod="b", application_set="argocd/web", failed_cluster="eu/dev", cause="Degraded"}
        values: _x8 1x11 stale
      - series: fleetcluster_update_held{namespace="us", name="prod", pod="b", application_set="argocd/db", failed_cluster="us/dev", cause="Pruned"}
        values: _x10 1x9 stale
      - series: fleetcluster_ready{namespace="eu", name="prod", reason="UpdateHeld"}
        values: 0x19 stale
    alert_rule_test:
      - {alertname: FleetClusterUpdateHeld, eval_time: 1m}
      - alertname: FleetClusterUpdateHeld
        eval_time: 2m
        exp_alerts:
          - &web
            exp_labels: {severity: warning, application_set: argocd/web, failed_cluster: eu/dev, cause: Degraded}
            exp_annotations:
              summary: The rollout of argocd/web is held, as it went wrong on eu/dev (Degraded).
              description: Run 'fleetcluster status -A' to see what went wrong, then revert the change or approve it. It holds 2 of the fleet's clusters.
      - {alertname: FleetClusterUpdateHeld, eval_time: 8m, exp_alerts: [*web]}
      - alertname: FleetClusterUpdateHeld
        eval_time: 11m
        exp_alerts:
          - *web
          - exp_labels: {severity: warning, application_set: argocd/db, failed_cluster: us/dev, cause: Pruned}
            exp_annotations:
              summary: The rollout of argocd/db is held, as it went wrong on us/dev (Pruned).
              description: Run 'fleetcluster status -A' to see what went wrong, then revert the change or approve it. It holds 1 of the fleet's clusters.
      - {alertname: FleetClusterNotReady, eval_time: 18m}
      - {alertname: FleetClusterUpdateHeld, eval_time: 20m}

  - name: a failed update raises an alert of its own once it holds no other cluster
    interval: 1m
    input_series:
      - series: fleetcluster_update{namespace="eu", name="dev", pod="a", application_set="argocd/web", state="Failed"}
        values: 1x10 stale
      - series: fleetcluster_update{namespace="us", name="dev", pod="a", application_set="argocd/web", state="Done"}
        values: 1x10 stale
      - series: fleetcluster_update_held{namespace="eu", name="prod", pod="a", application_set="argocd/web", failed_cluster="eu/dev", cause="Degraded"}
        values: 1x4 stale
    alert_rule_test:
      - {alertname: FleetClusterUpdateFailed, eval_time: 4m}
      - alertname: FleetClusterUpdateFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: eu, name: dev, application_set: argocd/web}
            exp_annotations:
              summary: The update of argocd/web went wrong on eu/dev.
              description: Run 'fleetcluster status -A' to see what went wrong, then revert the change or approve it.
      - {alertname: FleetClusterUpdateFailed, eval_time: 11m}

  - name: waves warn once they have taken an hour, and a drain does not
    interval: 1m
    input_series:
      - series: fleetcluster_workloads_ready{namespace="fleet", name="stuck", reason="WaitingForWave"}
        values: 0x60
      - series: fleetcluster_workloads_ready{namespace="fleet", name="drained", reason="Draining"}
        values: 0x60
      - series: fleetcluster_workloads_ready{namespace="fleet", name="up", reason="WavesComplete"}
        values: 1x60
    alert_rule_test:
      - {alertname: FleetClusterWorkloadsNotReady, eval_time: 59m}
      - alertname: FleetClusterWorkloadsNotReady
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: stuck}
            exp_annotations:
              summary: A wave of fleet/stuck has not come up.
              description: Its condition WorkloadsReady names the Applications that are waited for.

  - name: a rejected credential is a lockout and no outage, and one that has expired raises one alert
    interval: 1m
    input_series:
      - series: fleetcluster_reachable{namespace="fleet", name="revoked", pod="a", reason="Unauthorized"}
        values: 0x2 stale
      - series: fleetcluster_reachable{namespace="fleet", name="revoked", pod="b", reason="Forbidden"}
        values: _x3 0x12
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="revoked", pod="b"}
        values: 9000x15
      - series: fleetcluster_reachable{namespace="fleet", name="expired", pod="b", reason="Unauthorized"}
        values: 0x15
      - series: fleetcluster_credential_expiry_timestamp_seconds{namespace="fleet", name="expired", pod="b"}
        values: 0x15
    alert_rule_test:
      - {alertname: FleetClusterCredentialRejected, eval_time: 4m}
      - alertname: FleetClusterCredentialRejected
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: fleet, name: revoked}
            exp_annotations:
              summary: Argo CD is locked out of fleet/revoked.
              description: The cluster rejects its credential. Run 'fleetcluster status -n fleet' for the cause and the fix.
      - {alertname: FleetClusterUnreachable, eval_time: 15m}

  - name: a set that cannot see its kind and then fails for a cluster raises one alert, and a held or suspended cluster none
    interval: 1m
    input_series:
      - series: fleetcluster_set_ready{namespace="fleet", name="capi", pod="a", reason="KindNotFound"}
        values: 0x7 stale
      - series: fleetcluster_set_ready{namespace="fleet", name="capi", pod="b", reason="ClustersFailing"}
        values: _x8 0x8 stale
      - series: fleetcluster_set_problems{namespace="fleet", name="capi", pod="b", reason="ValueMissing"}
        values: _x8 2x8 stale
      - series: fleetcluster_set_ready{namespace="fleet", name="held", reason="ClustersFailing"}
        values: 0x18
      - series: fleetcluster_set_problems{namespace="fleet", name="held", reason="UpdateHeld"}
        values: 9x18
      - series: fleetcluster_set_problems{namespace="fleet", name="held", reason="Suspended"}
        values: 1x18
      - series: fleetcluster_set_ready{namespace="fleet", name="well", reason="Reconciled"}
        values: 1x18
    alert_rule_test:
      - {alertname: FleetClusterSetNotReady, eval_time: 14m}
      - alertname: FleetClusterSetNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: fleet, name: capi}
            exp_annotations:
              summary: FleetClusterSet fleet/capi is failing, so new clusters may not be registered.
              description: Run 'fleetcluster status -n fleet' for the cause and the fix.
      - {alertname: FleetClusterSetNotReady, eval_time: 18m}

  - name: an operator that is gone is noticed
    interval: 1m
    input_series:
      - series: controller_runtime_max_concurrent_reconciles{controller="fleetcluster"}
        values: 8x4 stale
    alert_rule_test:
      - {alertname: FleetClusterOperatorAbsent, eval_time: 9m}
      - alertname: FleetClusterOperatorAbsent
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, controller: fleetcluster}
            exp_annotations:
              summary: No FleetCluster operator is at work.
              description: Nothing is rotated, and the other alerts are blind. Check its pods, its lease, and that it is scraped.
