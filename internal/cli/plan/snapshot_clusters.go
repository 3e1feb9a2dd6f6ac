package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// startFromSnapshot gives the baseline the snapshot's clusters. What that leaves out of their Secrets is taken to be
// as it is declared.
func (r *run) startFromSnapshot() error {
	r.tree.onlySnapshot = r.Base == nil
	hub, err := r.layOverSnapshot()
	if err != nil {
		return err
	}
	r.reportNote("%s", r.Snapshot.Age)
	if !r.Snapshot.Whole {
		r.Snapshot = nil // Its manifests are in both trees now, and what they lack is still out of sight.
		return nil
	}
	r.tree.snapshot = hub
	r.tree.onHub = hub.FleetClusters
	r.tree.argoCDs = r.Snapshot.ArgoCDs
	r.tree.hiddenLabels = hiddenLabelsIn(hub)

	servers := declaredServers(hub, r.Base, r.input)
	for _, key := range keysOf(hub.Secrets, hub.Secrets) {
		secret := hub.Secrets[key]
		if !clustersecret.IsCluster(secret) {
			continue
		}
		secret.UID = types.UID("Secret " + key.String())
		if server, isDeclared := servers[clustersecret.Server(secret)]; isDeclared {
			secret.Data[string(clustersecret.FieldServer)] = []byte(server)
		}
		r.fillInFromManifest(secret)
		r.tree.secrets[key.Namespace] = append(r.tree.secrets[key.Namespace], secret)
	}
	for key, fc := range hub.FleetClusters {
		r.tree.settled[key] = fc
		r.tree.stored.Add(fc)
		if ref := fc.Status.ArgoCDSecretRef; ref != nil {
			r.fillInFromSpec(fc, hub.Secrets[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}])
		}
	}
	return nil
}

func hiddenLabelsIn(snapshot *tree.Manifests) map[string]bool {
	keys := map[string]bool{}
	for _, secret := range snapshot.Secrets {
		for key, value := range secret.Labels {
			if value == redact.Hidden {
				keys[key] = true
			}
		}
	}
	return keys
}

// declaredServers returns the addresses that manifests spell out, by their stand-ins.
func declaredServers(trees ...*tree.Manifests) map[string]string {
	servers := map[string]string{}
	for _, manifests := range trees {
		for _, secret := range manifests.Secrets {
			if clustersecret.IsCluster(secret) && !isFromSnapshot(secret) {
				servers[StandInServer(clustersecret.Server(secret))] = string(secret.Data[string(clustersecret.FieldServer)])
			}
		}
		for _, fc := range manifests.FleetClusters {
			if connection := fc.Spec.Connection; connection != nil && connection.Server != "" {
				servers[StandInServer(connection.Server)] = strings.TrimRight(connection.Server, "/")
			}
		}
	}
	return servers
}

// fillInFromManifest is for a cluster Secret that only the changed manifests declare. No generator reads what it adds.
func (r *run) fillInFromManifest(secret *corev1.Secret) {
	key := client.ObjectKeyFromObject(secret)
	isDeclared := func(m *tree.Manifests) bool { return m.Secrets[key] != nil && !isFromSnapshot(m.Secrets[key]) }
	if isDeclared(r.input) && !isDeclared(r.Base) {
		for field := range r.input.Secrets[key].Data {
			if field != string(clustersecret.FieldProject) {
				keep(secret.Data, r.input.Secrets[key].Data, field)
			}
		}
		r.reportNote("of a cluster Secret's data, a snapshot has only the name, the server and " +
			"the project, so a change to the rest shows only against --base")
	}
	for _, manifests := range []*tree.Manifests{r.Base, r.input} {
		if manifests.Secrets[key] != nil && !isDeclared(manifests) {
			manifests.Secrets[key].Data = secret.Data
		}
	}
}

// fillInFromSpec links a FleetCluster to its Secret, which may be nil.
func (r *run) fillInFromSpec(fc *v1alpha1.FleetCluster, secret *corev1.Secret) {
	operator, watched := r.operatorOf(fc)
	if secret == nil || !watched {
		return
	}
	server := clustersecret.Server(secret)
	fc.Status.ArgoCDSecretRef.UID = secret.UID
	fc.Status.Server = server
	if fc.Spec.Connection == nil || fc.Spec.Connection.Server == "" {
		r.tree.servers[sourceOf(fc)] = server
	}
	connection := standInConnection(fc, server, operator)
	connection.Server = server
	clustersecret.SetConnection(secret, connection)
	clustersecret.SetShard(secret, fc.Spec.Shard)
	clustersecret.SetScope(secret, clustersecret.Scope{
		Project:          clustersecret.ScopeOf(secret).Project,
		Namespaces:       fc.Spec.Namespaces,
		ClusterResources: fc.Spec.ClusterResources,
	})
}

// snapshotShows reports whether the snapshot has a FleetCluster's Secret as the base tree leaves it.
// That Secret can differ from all declarations, because of a held removal, a suspension or a fault.
func (r *run) snapshotShows(live, fc *v1alpha1.FleetCluster) bool {
	if live == nil {
		return false
	}
	inventory := r.Base.ConfigMaps[inventoryKey(fc)]
	if live.Status.ArgoCDSecretRef == nil {
		// Its source may have come since. If the base tree has a part in it, it counts as registered, as without a snapshot.
		inBaseTree := !isFromSnapshot(fc) || inventory != nil && !isFromSnapshot(inventory)
		return !inBaseTree
	}
	if live.Spec.Suspend && fc.Spec.Suspend {
		return true
	}
	operator, _ := r.operatorOf(fc)
	return !hasSecretOf(r.Base, fc) &&
		equality.Semantic.DeepEqual(live.Spec, fc.Spec) &&
		maps.Equal(operator.Rules.CopiedLabels(live.Labels), operator.Rules.CopiedLabels(fc.Labels)) &&
		r.snapshotHasConfigMapsOf(fc)
}

// completeWaves gives a snapshot's Secret the labels that its waves held back. They come by themselves, so a change
// that drops one may well find it there.
func (r *run) completeWaves(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	operator, watched := r.operatorOf(fc)
	if !watched || len(heldBackIn(fc)) == 0 {
		return nil
	}
	o, err := r.observe(ctx, operator, r.before, fc, true)
	if err != nil || o.Own() == nil {
		return err
	}
	desired := o.preview(operator).Secret
	if desired == nil {
		return nil
	}
	isOff := func(key string) bool { return !metav1.HasLabel(desired.ObjectMeta, key) }
	secret := o.Current.DeepCopy()
	clustersecret.CopyKeys(secret, desired, slices.DeleteFunc(slices.Clone(heldBackIn(fc)), isOff))
	o.argo.put(secret.Name, secret)
	return nil
}

// snapshotHasConfigMapsOf reports whether the base tree changes nothing that a FleetCluster reads of them.
func (r *run) snapshotHasConfigMapsOf(fc *v1alpha1.FleetCluster) bool {
	read := KeysRead{}
	read.Add(fc)
	for key, keys := range read {
		if !sameData(r.tree.snapshot.ConfigMaps[key], r.Base.ConfigMaps[key], keys) {
			return false
		}
	}
	return true
}

// snapshotCovers reports whether the snapshot has all that a FleetClusterSet could read on the hub.
func (r *run) snapshotCovers(stored *v1alpha1.FleetClusterSet) bool {
	set := r.usable(stored)
	if set == nil {
		return true // It reads nothing.
	}
	for _, seen := range r.tree.snapshot.FleetClusterSets {
		if other := r.usable(seen); other != nil && other.Covers(set) {
			return true
		}
	}
	return false
}

// usable is nil for a set that no operator would use.
func (r *run) usable(stored *v1alpha1.FleetClusterSet) *discovery.Set {
	operator, watched := r.operatorOf(stored)
	if !watched {
		return nil
	}
	set, _ := operator.CheckSet(stored) // It is reported where the set is expanded.
	return set
}
