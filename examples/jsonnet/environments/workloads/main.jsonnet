// One environment for every cluster. It returns a flat list, which is all that Argo CD's own Jsonnet accepts.
function(name, labels) [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cluster-info' },
    data: {
      cluster: name,
      region: std.get(labels, 'region', 'unknown'),
      logLevel: if labels.env == 'prod' then 'warn' else 'debug',
    },
  },
]
