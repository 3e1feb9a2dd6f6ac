# The cluster that Argo CD runs on has no Secret by default, and so no labels to opt in with.
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata:
  name: hub
  namespace: fleet
spec:
  inCluster: true
  inventoryRef: {name: hub}
