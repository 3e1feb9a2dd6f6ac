// What lives on the hub: the fleet's members, and the ApplicationSet that deploys to them.
local fleetcluster = import 'fleetcluster.libsonnet';

local member(name, labels) =
  fleetcluster.new('fleet', name, secret=name + '-kubeconfig')
  + fleetcluster.withLabels(labels { 'workloads.cluster-info': 'deployed' });

[
  member('prod-us', { env: 'prod', region: 'us' }),
  member('staging', { env: 'staging' }),
  import 'applicationset.libsonnet',
]
