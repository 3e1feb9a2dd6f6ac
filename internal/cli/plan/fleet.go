package plan

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// guardedSets are an Argo CD's ApplicationSets as the operator sees them, before and after the manifests are applied.
type guardedSets struct {
	before, after applications.SetsView
	differ        bool
}

// fleetOf returns an Argo CD as the operator will see it once the manifests' ApplicationSets are applied.
func (r *run) fleetOf(ctx context.Context, argo *argoCD) (removal.Fleet, error) {
	guarded, err := r.guardedSetsOf(ctx, argo)
	if err != nil {
		return removal.Fleet{}, err
	}
	return argo.fleetWith(guarded.after), nil
}

// fleetWith returns what the guard judges by. Its stand-ins are opaque: as text, they would give invalid Applications,
// whose loss is no removal.
func (a *argoCD) fleetWith(sets applications.SetsView) removal.Fleet {
	return removal.Fleet{SetsView: sets, Clusters: plannedClusters{a}, AsGenerated: withOpaqueStandIns}
}

func withOpaqueStandIns(secret *corev1.Secret) *corev1.Secret { return withOpaqueValues(secret, nil) }

func allWithOpaqueStandIns(secrets []*corev1.Secret) []*corev1.Secret {
	opaque := make([]*corev1.Secret, len(secrets))
	for i, secret := range secrets {
		opaque[i] = withOpaqueStandIns(secret)
	}
	return opaque
}

// drainsAmongOtherSets reports whether a drain is under way while the sets change that decide which labels stay.
func (r *run) drainsAmongOtherSets(ctx context.Context, fc *v1alpha1.FleetCluster) (bool, error) {
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil || fc.Spec.Drain == nil || !fc.Spec.Drain.Active {
		return false, nil
	}
	argo, err := r.argoCD(ctx, ref.Namespace)
	if err != nil {
		return false, err
	}
	guarded, err := r.guardedSetsOf(ctx, argo)
	return err == nil && guarded.differ, err
}

func (r *run) guardedSetsOf(ctx context.Context, argo *argoCD) (*guardedSets, error) {
	if argo.sets != nil {
		return argo.sets, nil
	}
	settings, err := r.settingsOf(ctx, argo.namespace)
	if err != nil {
		return nil, err
	}
	existing, err := r.before.sets(ctx, settings)
	if err != nil {
		return nil, err
	}

	empty := applications.SetsView{ArgoCD: settings.ArgoCD}
	empty.ArgoCD.Version = nil // The operator is not told.
	guarded := &guardedSets{before: empty, after: empty}
	declaredIn := namespacesOf(maps.Keys(r.input.Sets))
	for _, key := range keysOf(existing.sets, r.input.Sets) {
		live, exists := existing.sets[key]
		if !exists && !settings.Serves(key.Namespace) {
			continue
		}
		planned, err := r.plannedSet(ctx, key, live.Set, declaredIn)
		if err != nil {
			return nil, err
		}
		guarded.add(live, planned)
	}
	argo.sets = guarded
	return guarded, nil
}

// add takes one set. live.Set or planned is nil where it does not exist.
func (g *guardedSets) add(live impact.LiveSet, planned *generate.Set) {
	if live.Equal(planned) {
		g.before.Sets = append(g.before.Sets, live)
		g.after.Sets = append(g.after.Sets, live)
		return
	}
	g.differ = true
	if live.Set != nil {
		g.before.Sets = append(g.before.Sets, live)
	}
	if planned != nil {
		// Its live Applications are those of the set as it was.
		g.after.Sets = append(g.after.Sets, impact.LiveSet{Set: planned})
	}
}

func (g guardedSets) without(costly []costlySet) guardedSets {
	isCostly := func(set impact.LiveSet) bool {
		return slices.ContainsFunc(costly, func(other costlySet) bool { return other.Set == set.Set })
	}
	g.before.Sets = slices.DeleteFunc(slices.Clone(g.before.Sets), isCostly)
	g.after.Sets = slices.DeleteFunc(slices.Clone(g.after.Sets), isCostly)
	return g
}

// plannedClusters are an Argo CD's cluster Secrets, with what is planned so far.
type plannedClusters struct{ *argoCD }

func (p plannedClusters) All() []*corev1.Secret {
	isOther := func(secret *corev1.Secret) bool { return !clustersecret.IsCluster(secret) }
	return allWithOpaqueStandIns(slices.DeleteFunc(slices.Collect(maps.Values(p.after)), isOther))
}

func (p plannedClusters) Get(secretName string) *corev1.Secret {
	if secret := p.after[secretName]; clustersecret.IsCluster(secret) {
		return withOpaqueStandIns(secret)
	}
	return nil
}

func (p plannedClusters) WithName(name string) []*corev1.Secret {
	return p.claiming(clustersecret.ClaimName, name)
}

func (p plannedClusters) WithNormalizedName(name string) []*corev1.Secret {
	return allWithOpaqueStandIns(p.byNormalizedName[name])
}

func normalizedNameOf(secret *corev1.Secret) []string {
	if !clustersecret.IsCluster(secret) {
		return nil
	}
	return []string{impact.NormalizedName(secret)}
}

func (p plannedClusters) WithServer(server string) []*corev1.Secret {
	return p.claiming(clustersecret.ClaimServer, server)
}

func (p plannedClusters) claiming(kind clustersecret.ClaimKind, value string) []*corev1.Secret {
	return allWithOpaqueStandIns(p.byClaim[clustersecret.Claim{Namespace: p.namespace, Kind: kind, Value: value}])
}
