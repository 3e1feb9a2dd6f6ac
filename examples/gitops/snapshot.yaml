# Written by 'fleetcluster snapshot', for 'fleetcluster plan --snapshot'. Do not edit it.
# +argocd:skip-file-rendering
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: default-limits
  namespace: argocd
spec:
  generators:
  - clusters:
      selector:
        matchLabels:
          workloads.default-limits: deployed
  goTemplate: true
  goTemplateOptions:
  - missingkey=error
  template:
    metadata:
      finalizers:
      - resources-finalizer.argocd.argoproj.io/background
      name: default-limits-{{ .nameNormalized }}
    spec:
      destination:
        name: '{{ .name }}'
        namespace: default
      project: default
      source:
        path: workloads/default-limits/manifests
        repoURL: https://git.example.com/platform.git
        targetRevision: '{{ index .metadata.annotations "config.revision" | default
          "HEAD" }}'
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: priority-classes
  namespace: argocd
spec:
  generators:
  - clusters:
      selector:
        matchLabels:
          workloads.priority-classes: deployed
  goTemplate: true
  goTemplateOptions:
  - missingkey=error
  template:
    metadata:
      finalizers:
      - resources-finalizer.argocd.argoproj.io/background
      name: priority-classes-{{ .nameNormalized }}
    spec:
      destination:
        name: '{{ .name }}'
        namespace: default
      project: default
      source:
        path: workloads/priority-classes/manifests
        repoURL: https://git.example.com/platform.git
        targetRevision: '{{ index .metadata.annotations "config.revision" | default
          "HEAD" }}'
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
---
apiVersion: v1
data:
  hub.yaml: |
    cluster:
      name: in-cluster
    themes:
      environment: management
    workloads:
      priority-classes: deployed
      # default-limits: deployed
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: hub
  namespace: fleet
---
apiVersion: v1
data:
  prod-eu.yaml: |
    cluster:
      name: prod-eu
    themes:
      environment: production
    workloads:
      priority-classes: deployed
      default-limits: deployed
    config:
      revision: HEAD # a tag or a commit holds this cluster's workloads back
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: prod-eu
  namespace: fleet
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: hub
  namespace: fleet
spec:
  inCluster: true
  inventoryRef:
    name: hub
status:
  argocdSecretRef:
    name: fleetcluster-hub-349e63d0b8
    namespace: argocd
  name: in-cluster
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  name: prod-eu
  namespace: fleet
spec:
  inventoryRef:
    name: prod-eu
  secretRef:
    name: prod-eu-kubeconfig
status:
  argocdSecretRef:
    name: fleetcluster-prod-eu-208bec6d49
    namespace: argocd
  name: prod-eu
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    cluster.name: in-cluster
    fleetcluster.dev/owner: fleet/hub
    fleetcluster.dev/record: '{"secret":"fleetcluster-hub-349e63d0b8","inventory":{"labels":{"themes.environment":"management","workloads.priority-classes":"deployed"},"annotations":["cluster.name"]}}'
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  labels:
    argocd.argoproj.io/secret-type: cluster
    themes.environment: management
    workloads.priority-classes: deployed
  name: fleetcluster-hub-349e63d0b8
  namespace: argocd
stringData:
  name: in-cluster
  server: https://kubernetes.default.svc
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    cluster.name: prod-eu
    config.revision: HEAD
    fleetcluster.dev/owner: fleet/prod-eu
    fleetcluster.dev/record: '{"secret":"fleetcluster-prod-eu-208bec6d49","inventory":{"labels":{"themes.environment":"production","workloads.default-limits":"deployed","workloads.priority-classes":"deployed"},"annotations":["cluster.name","config.revision"]}}'
  finalizers:
  - snapshot.fleetcluster.dev/do not apply
  labels:
    argocd.argoproj.io/secret-type: cluster
    themes.environment: production
    workloads.default-limits: deployed
    workloads.priority-classes: deployed
  name: fleetcluster-prod-eu-208bec6d49
  namespace: argocd
stringData:
  name: prod-eu
  server: https://ac7e4c07a5df.unknown.invalid
---
apiVersion: snapshot.fleetcluster.dev/v1alpha1
argoCDs:
- applicationSets:
  - argocd/default-limits
  - argocd/priority-classes
  namespace: argocd
kind: Snapshot
metadata:
  name: hub
operators:
- flags:
  - --allow-in-cluster=fleet
whole: true
