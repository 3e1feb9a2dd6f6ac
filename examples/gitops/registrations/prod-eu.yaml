apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata:
  name: prod-eu
  namespace: fleet
spec:
  secretRef: {name: prod-eu-kubeconfig} # from whatever made the cluster, never from Git
  inventoryRef: {name: prod-eu}
