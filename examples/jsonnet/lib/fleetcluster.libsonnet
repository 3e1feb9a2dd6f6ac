// Makes FleetClusters. Start with new or inCluster, and add mixins with +.
{
  local base(namespace, name) = {
    apiVersion: 'fleetcluster.dev/v1alpha1',
    kind: 'FleetCluster',
    metadata: { namespace: namespace, name: name },
  },

  // A cluster whose kubeconfig is in a Secret of the same namespace. The key is detected when left out.
  new(namespace, name, secret, key=null):: base(namespace, name) {
    spec: { secretRef: { name: secret, [if key != null then 'key']: key } },
  },

  // The cluster that Argo CD runs on. The operator needs --allow-in-cluster for the namespace.
  inCluster(namespace, name):: base(namespace, name) { spec: { inCluster: true } },

  // Labels go in metadata, so that kubectl and an ApplicationSet select the same clusters.
  withLabels(labels):: { metadata+: { labels+: labels } },

  withInventory(configMap):: { spec+: { inventoryRef: { name: configMap } } },

  withProject(project):: { spec+: { project: project } },

  withNamespaces(namespaces, clusterResources=false):: {
    spec+: { namespaces: std.set(namespaces), [if clusterResources then 'clusterResources']: true },
  },

  // Takes the fields of spec.connection, such as server and tlsServerName.
  withConnection(connection):: { spec+: { connection+: connection } },

  withDeletionPolicy(policy):: { spec+: { deletionPolicy: policy } },
}
