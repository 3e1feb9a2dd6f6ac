# A cluster made elsewhere, whose kubeconfig is in a secret store.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: edge
  namespace: fleet
spec:
  refreshInterval: 5m # Argo CD's Secret is written only when the kubeconfig has changed
  secretStoreRef: {kind: ClusterSecretStore, name: platform}
  target: {name: edge-kubeconfig}
  data:
  - secretKey: kubeconfig
    remoteRef: {key: clusters/edge/kubeconfig}
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata:
  name: edge
  namespace: fleet
  labels:
    themes.environment: production
spec:
  secretRef: {name: edge-kubeconfig, key: kubeconfig}
