image:
  # No image is published: `make dist push IMAGE=...` puts one in your registry.
  repository: fleetcluster
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., to pin the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # The CRDs are upgraded with the release, and stay when it is uninstalled. Only one release can own them.
  enabled: true

# Where Argo CD runs; the first is the default. The operator may write Secrets only here.
argocdNamespaces: [argocd]
# Where FleetClusters and their inputs are. Empty is everywhere; with a list, there is no ClusterRole and no policy.
watchNamespaces: []
# With watchNamespaces: the other namespaces that Argo CD serves, where the operator may then list and watch Applications.
applicationNamespaces: []

# What FleetClusterSets may find. The operator can list and watch only these kinds, and Secrets and ConfigMaps.
producers:
  # Any of ClusterAPI, Kamaji, VCluster, Rancher, Hive, HyperShift, K0smotron, K3k and ClusterProfile.
  presets: []
  # For the preset Crossplane, or a source with no preset. Each is like {apiGroups: [example.com], resources: [clusters]}.
  resources: []

# Each of these allows something that is refused by default. Read docs/security.md first.
allow:
  # Namespaces that may register Argo CD's own cluster.
  inCluster: []
  # Namespaces whose FleetClusterSets may look in other namespaces, and at cluster-scoped kinds.
  discovery: []
  # Globs of the hosts and EKS ARNs that may receive Argo CD's own identity, by a cloud login or under auth.none.
  cloudAuth: []
  # Credential plugins that a source may have Argo CD run.
  exec: []
  loopbackServers: false
  insecureTLS: false

# Admission policies, for a cluster-wide install.
policies:
  # Whoever writes a FleetCluster must be able to read its source Secret, and whoever writes a set all that it reaches.
  sourceAccess: true
  # Namespaces labelled fleetcluster.dev/tenant are held to the limits in their annotations.
  tenantLimits: false

# How often each cluster is probed. 0 turns off probes and checked rotation.
probeInterval: 3m
# How long a wait for Applications lasts before it is reported as Stalled. It goes on until they go, or it is approved.
applicationWait: 5m
# How long a cluster must be silent before it counts as destroyed.
goneAfter: 5m
# How many clusters of one Argo CD may have a removal within removalWindow, such as 3 or 10%. Beyond that, all wait
# for approval. 0 holds every removal, and off turns the budget off. See docs/removals.md.
removalBudget: 10%
removalWindow: 1h
# How long each removal first waits under a budget, and how long spec.expendable or the lifting of spec.protected takes.
removalDelay: 30s
# How many clusters of one Argo CD may have an update of the same ApplicationSet in flight, such as 3 or 10%.
# off writes every update at once. See docs/rollouts.md.
updateBudget: 10%
# How long an update may take to settle, before the others of its ApplicationSet are held.
updateTimeout: 15m
# How many FleetClusters are reconciled at once.
concurrency: 8
# Globs of metadata.labels keys not to copy to Argo CD.
ignoreLabels: []
# Keys of the clusters' labels to put on the metric fleetcluster_info, such as env.
metricsLabels: []
# Further arguments, such as --zap-log-level=debug.
extraArgs: []
# Further variables, as in a container's env.
extraEnv: []

monitoring:
  # These two need the Prometheus Operator's CRDs, and the labels that your Prometheus selects by.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# One replica leads and the others stand by.
replicas: 1
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    # A limit in Mi or Gi also sets GOMEMLIMIT, to 90% of it.
    memory: 512Mi

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
topologySpreadConstraints: []
