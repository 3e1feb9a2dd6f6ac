apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: fleetcluster
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleetcluster.git
    targetRevision: main
    path: charts/fleetcluster
    helm:
      valuesObject:
        image:
          repository: registry.example.com/fleetcluster
          tag: 0.3.0
        crds:
          enabled: false # they are in bootstrap/
        argocdNamespaces: [argocd]
        allow:
          inCluster: [fleet] # for registrations/hub.yaml
  destination:
    server: https://kubernetes.default.svc
    namespace: fleetcluster-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
