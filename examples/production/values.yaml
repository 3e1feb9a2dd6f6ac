# The chart's values for a production hub. docs/install.md says what else to decide.

# A standby on another node takes over, so that tokens are still renewed while a node is down.
replicas: 2
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app.kubernetes.io/name: fleetcluster}

# Longer than your GitOps tool takes to apply one commit, so that the guard sees the whole commit at once.
removalDelay: 2m

# The first two need the Prometheus Operator. Give each the labels that your Prometheus selects by.
monitoring:
  serviceMonitor: {enabled: true}
  prometheusRule: {enabled: true}
  dashboard: {enabled: true}
# Your label for a cluster's environment, so that alerts can page for production only. See docs/monitoring.md.
metricsLabels: [env]
