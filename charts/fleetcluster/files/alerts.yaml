# Each rule drops the labels of the operator's pod, and the reason, so that an alert outlasts a change of either.
groups:
  - name: fleetcluster
    rules:
      # A wait for a turn is ordinary. Outside a rollout, UpdatePending means that the operator cannot judge a change.
      - alert: FleetClusterNotReady
        expr: |-
          max without (instance, pod, reason) (
            fleetcluster_ready{reason!~"Suspended|RemovalHeld|UpdatePending|UpdateHeld"}
            or (fleetcluster_ready{reason="UpdatePending"} unless ignoring (reason, application_set, state) fleetcluster_update{state!="Done"})
          ) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Argo CD's Secret for {{ $labels.namespace }}/{{ $labels.name }} is not as declared.
          description: Run 'fleetcluster status -n {{ $labels.namespace }}' for the cause and the fix.

      - alert: FleetClusterRemovalHeld
        expr: max without (instance, pod) (fleetcluster_removal_held) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A removal from {{ $labels.namespace }}/{{ $labels.name }} waits for approval.
          description: Run 'fleetcluster status -n {{ $labels.namespace }}' to see what is at stake, then approve it or revert the change.

      # One alert stands for all the clusters that a failure holds, and its value is their number.
      - alert: FleetClusterUpdateHeld
        expr: count without (namespace, name) (max without (instance, pod) (fleetcluster_update_held))
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The rollout of {{ $labels.application_set }} is held, as it went wrong on {{ $labels.failed_cluster }} ({{ $labels.cause }}).
          description: Run 'fleetcluster status -A' to see what went wrong, then revert the change or approve it. It holds {{ $value }} of the fleet's clusters.

      # A cluster whose update has failed stays Ready. If others wait behind it, the alert above tells of it.
      - alert: FleetClusterUpdateFailed
        expr: |-
          max without (instance, pod, state) (fleetcluster_update{state="Failed"})
          unless on (application_set) fleetcluster_update_held
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The update of {{ $labels.application_set }} went wrong on {{ $labels.namespace }}/{{ $labels.name }}.
          description: Run 'fleetcluster status -A' to see what went wrong, then revert the change or approve it.

      # Ready does not wait for waves, and no time ends their wait.
      - alert: FleetClusterWorkloadsNotReady
        expr: max without (instance, pod, reason) (fleetcluster_workloads_ready{reason="WaitingForWave"}) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A wave of {{ $labels.namespace }}/{{ $labels.name }} has not come up.
          description: Its condition WorkloadsReady names the Applications that are waited for.

      - alert: FleetClusterUnreachable
        expr: max without (instance, pod, reason) (fleetcluster_reachable{reason!~"Unauthorized|Forbidden"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Probes of {{ $labels.namespace }}/{{ $labels.name }} fail.
          description: Run 'fleetcluster status -n {{ $labels.namespace }}' for the cause and the fix.

      # Less than a fifth of its life, and less than 30 days, is left. A fixed margin cannot suit both a token
      # of minutes and a certificate of a year.
      - alert: FleetClusterCredentialExpiring
        expr: |
          max without (instance, pod) (
            0 < (fleetcluster_credential_expiry_timestamp_seconds - time()) < clamp_max(
              (fleetcluster_credential_expiry_timestamp_seconds - fleetcluster_credential_issued_timestamp_seconds) / 5,
              30 * 86400
            )
          )
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The credential for {{ $labels.namespace }}/{{ $labels.name }} expires in {{ $value | humanizeDuration }}.
          description: It should have been renewed by now. Check whatever writes its source Secret.

      - alert: FleetClusterCredentialExpired
        expr: max without (instance, pod) (fleetcluster_credential_expiry_timestamp_seconds) <= time()
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Argo CD is locked out of {{ $labels.namespace }}/{{ $labels.name }}.
          description: Its credential has expired. Put a new one in the source Secret.

      # The wait spans two probes. A credential that has expired is rejected too, and has its own alert.
      - alert: FleetClusterCredentialRejected
        expr: |-
          max without (instance, pod, reason) (fleetcluster_reachable{reason=~"Unauthorized|Forbidden"}) == 0
          unless max without (instance, pod) (fleetcluster_credential_expiry_timestamp_seconds) <= time()
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Argo CD is locked out of {{ $labels.namespace }}/{{ $labels.name }}.
          description: The cluster rejects its credential. Run 'fleetcluster status -n {{ $labels.namespace }}' for the cause and the fix.

      # A held cluster has its own alert, and a suspended one needs none.
      - alert: FleetClusterSetNotReady
        expr: |-
          max without (instance, pod, reason) (
            fleetcluster_set_ready{reason!="ClustersFailing"} == 0
            or fleetcluster_set_problems{reason!~"Suspended|RemovalHeld|UpdateHeld"}
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: FleetClusterSet {{ $labels.namespace }}/{{ $labels.name }} is failing, so new clusters may not be registered.
          description: Run 'fleetcluster status -n {{ $labels.namespace }}' for the cause and the fix.

      # Only a leader exports this series, and it does so for an empty fleet too.
      - alert: FleetClusterOperatorAbsent
        expr: absent(controller_runtime_max_concurrent_reconciles{controller="fleetcluster"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No FleetCluster operator is at work.
          description: Nothing is rotated, and the other alerts are blind. Check its pods, its lease, and that it is scraped.
