package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// planSets finds what each Argo CD that the change concerns does to its Applications.
func (r *run) planSets(ctx context.Context) error {
	namespaces := slices.Concat(slices.Collect(maps.Keys(r.argoCDs)), configuredArgoCDs(r.input))
	// Only their settings tell which Argo CDs serve the sets of another namespace, and any may read Git.
	setsIn := namespacesOf(maps.Keys(r.input.Sets))
	own := r.operatorsArgoCDs()
	elsewhere := slices.ContainsFunc(setsIn, func(namespace string) bool { return !slices.Contains(own, namespace) })
	for _, namespace := range own {
		if elsewhere || r.Base != nil || len(r.Repos) > 0 || slices.Contains(setsIn, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	served := map[types.NamespacedName]bool{}
	for _, namespace := range distinct(namespaces) {
		if err := r.planSetsOf(ctx, namespace, served); err != nil {
			return err
		}
	}

	// An Argo CD that no operator writes to is known by its clusters.
	for _, namespace := range unserved(r.input, served) {
		argo, err := r.argoCD(ctx, namespace)
		if err == nil && len(argo.before) > 0 {
			err = r.planSetsOf(ctx, namespace, served)
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	r.reportUnevaluated(served)
	r.checkSightOfSets()
	return nil
}

// planSetsOf evaluates one Argo CD's sets, and adds them to served.
func (r *run) planSetsOf(ctx context.Context, namespace string, served map[types.NamespacedName]bool) error {
	argo, err := r.argoCD(ctx, namespace)
	if err != nil {
		return err
	}
	settings, err := r.settingsOf(ctx, namespace)
	if err != nil {
		return err
	}
	existing, err := r.before.sets(ctx, settings)
	if err != nil {
		return err
	}

	declaredIn := namespacesOf(maps.Keys(r.input.Sets))
	inUse := namespacesOf(maps.Keys(existing.sets))
	concerned := argo.changesClusters() || len(r.inventoryEdits)+len(r.Repos) > 0
	var sets []applicationSet
	for _, key := range keysOf(existing.sets, r.input.Sets) {
		if !settings.Serves(key.Namespace) && !slices.Contains(inUse, key.Namespace) {
			continue
		}
		served[key] = true
		if existing.listed != nil && !existing.listed[key.Namespace] {
			concerned = true
			continue
		}
		set := applicationSet{key: key, name: strings.TrimPrefix(key.String(), namespace+"/"), before: existing.sets[key].Set}
		set.after, err = r.plannedSet(ctx, key, set.before, declaredIn)
		if err != nil {
			return err
		}
		sets = append(sets, set)
	}
	r.evaluate(argo, settings, existing, sets)
	r.nameApplicationSets(sets)
	r.explainClusters(argo, sets)

	r.checkSightOfArgoCD(argo, len(sets) > 0)
	if concerned {
		r.report.Unknown = append(r.report.Unknown, existing.hidden...)
	}
	if settings.changes && len(existing.sets) > 0 {
		r.reportUnknown("ConfigMap %s/%s changes how Argo CD treats every ApplicationSet, from its next restart; "+
			"make that change on its own, and check it by hand", namespace, applications.SettingsConfigMap)
	}
	return nil
}

// evaluate reports what each set does to its Applications.
func (r *run) evaluate(argo *argoCD, settings settings, existing existingSets, sets []applicationSet) {
	evaluation := r.newEvaluation(argo, settings)
	unseenMakers := r.unseenClusterMakers()
	unseenKeys := argo.unseenKeys()
	effects := make([]impact.Effect, len(sets))
	for i, set := range sets {
		effects[i] = evaluation.of(existing.sets[set.key], set.after, existing.applicationsHidden[set.key.Namespace])
	}
	evaluation.refuseTakenNames(sets, effects)
	updates := newUpdateFinder(argo, evaluation.change, existing)
	for i, set := range sets {
		effect := effects[i]
		argo.noteEffect(set.before, set.after, effect)
		argo.updates = append(argo.updates, updates.of(set, effect))
		r.reportEffect(argo, set, effect, settings.ArgoCD.Deletes(set.after))
		r.keepForEmit(set, effect)
		r.checkSightOfClusters(argo, set, effect, unseenMakers)
		r.checkSightOfValues(argo, set, effect, unseenKeys)
	}
}

// plannedSet returns an ApplicationSet as it is after the change, or nil if it is pruned.
func (r *run) plannedSet(
	ctx context.Context, key types.NamespacedName, live *generate.Set, declaredIn []string,
) (*generate.Set, error) {
	if manifest := r.input.Sets[key]; manifest != nil {
		return manifest.Set, nil
	}
	if !r.mayPrune(key.Namespace, declaredIn) {
		return live, nil
	}
	metadata, err := r.before.setMetadata(ctx, key)
	if err != nil || r.prunes(metadata, declaredIn) {
		return nil, err
	}
	return live, nil
}

// unserved returns the namespaces in which manifests have a set that no Argo CD is known to serve.
func unserved(manifests *tree.Manifests, served map[types.NamespacedName]bool) []string {
	sets := maps.Clone(manifests.Sets)
	maps.DeleteFunc(sets, func(key types.NamespacedName, _ *tree.ApplicationSet) bool { return served[key] })
	return namespacesOf(maps.Keys(sets))
}

// reportUnevaluated names what the manifests hold, the change may bear on, and no Argo CD was asked about.
func (r *run) reportUnevaluated(served map[types.NamespacedName]bool) {
	doubtful := slices.Collect(maps.Keys(r.changes.Sets))
	if r.Base != nil {
		clustersChange := slices.ContainsFunc(slices.Collect(maps.Values(r.argoCDs)), (*argoCD).changesClusters)
		// Argo CD's defaults hold, unless the trees give reason to think that it is somewhere else.
		located := !r.Operators[0].Assumed || slices.ContainsFunc(r.operatorsArgoCDs(), r.treesShow)
		for key, set := range r.Base.Sets {
			switch {
			case served[key]:
			case r.input.Sets[key] == nil, clustersChange && (!located || set.NamespaceAssumed), r.mayServe(set.Set):
				doubtful = append(doubtful, key)
			case clustersChange:
				r.reportNote("the ApplicationSets in namespace %s are passed over, as the manifests have no %s that names it",
					key.Namespace, applications.SettingsConfigMap)
			}
		}
		r.reportBaseFaults()
	}
	for _, key := range doubtful {
		if !served[key] {
			r.reportUnknown("cannot evaluate ApplicationSet %s: no Argo CD is known in its namespace; give it Argo CD's "+
				"metadata.namespace, or name its own in %s or --argocd-namespace", key, applications.SettingsConfigMap)
		}
	}
}

// reportBaseFaults names the clusters on which an edited or removed set could not be evaluated.
func (r *run) reportBaseFaults() {
	edited := slices.ContainsFunc(keysOf(r.Base.Sets, r.input.Sets), func(key types.NamespacedName) bool {
		was := r.Base.Sets[key]
		is := r.input.Sets[key]
		return was != nil && was.ReadsClusters() && (is == nil || !was.Equal(is.Set))
	})
	for _, key := range keysOf(r.tree.faults, r.tree.faults) {
		if edited && !r.touches(r.tree.settled[key]) {
			r.add(report.Cluster{FleetCluster: key.String(), Unknown: unknownInTrees + r.tree.faults[key]})
		}
	}
}
