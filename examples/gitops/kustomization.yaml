# All that the root Application manages.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# A line lost in a merge must not unregister a cluster, or take a workload off the whole fleet. This holds for
# a manual sync with pruning too, and for deleting the root Application.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false

resources:
- apps/root.yaml
- apps/argocd.yaml
- apps/fleetcluster.yaml
- workloads/default-limits/applicationset.yaml
- workloads/priority-classes/applicationset.yaml
- registrations/hub.yaml
- registrations/prod-eu.yaml

generatorOptions:
  disableNameSuffixHash: true # a FleetCluster names its inventory
configMapGenerator:
- {name: hub, namespace: fleet, files: [clusters/hub.yaml]}
- {name: prod-eu, namespace: fleet, files: [clusters/prod-eu.yaml]}
