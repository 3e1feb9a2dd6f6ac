# Run 'fleetcluster release --all -A' before you delete this: it has the CRDs. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../manager
  - ../policy/source-access
patches:
  - target: {kind: CustomResourceDefinition|Namespace}
    patch: |
      kind: Any
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
