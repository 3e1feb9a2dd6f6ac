package plan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// namedLookups are those of an ApplicationSet as it is after the change, under its name in the report.
type namedLookups struct {
	generate.Lookups
	set string
}

// explainClusters tells of each new or changed cluster where it falls short of what the sets look for.
func explainClusters(argo *argoCD, sets []applicationSet) {
	lookups := make([]namedLookups, len(sets))
	for i, set := range sets {
		lookups[i] = namedLookups{Lookups: set.after.Lookups(), set: set.name}
	}
	selectors := newSelectorIndex(lookups)
	for name, cluster := range argo.reported {
		secret := argo.after[name]
		if secret == nil || cluster.Action == ActionNone || cluster.Action == ActionUnregister {
			continue
		}
		cluster.findMissingKeys(argo.before[name], secret, lookups)
		cluster.NearMisses = selectors.nearMisses(secret.Labels)
	}
}

// findMissingKeys also finds which of them the change drops. before is nil for a new cluster.
func (c *Cluster) findMissingKeys(before, after *corev1.Secret, sets []namedLookups) {
	readers := map[string][]string{}
	for _, lookups := range sets {
		for _, key := range lookups.Missing(after) {
			if key.Name == clustersecret.KubernetesVersionLabel { // Argo CD writes it later.
				continue
			}
			readers[key.String()] = append(readers[key.String()], lookups.set)
			if before != nil && key.IsOn(before) {
				c.noteDropped(lookups.set, key.String())
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(readers)) {
		c.MissingKeys = append(c.MissingKeys, MissingKey{Field: field, ApplicationSets: readers[field]})
	}
	c.blameEmptiedValues()
}

// noteDropped counts a key only if the set's Applications show its loss.
func (c *Cluster) noteDropped(set, field string) {
	isUpdate := func(application ApplicationChange) bool { return application.Action == impact.Updated }
	for i, effect := range c.ApplicationSets {
		if effect.Name == set && slices.ContainsFunc(effect.Applications, isUpdate) {
			c.ApplicationSets[i].DroppedKeys = append(c.ApplicationSets[i].DroppedKeys, field)
		}
	}
}

// blameEmptiedValues is for a template that does not name the key, as when it loops over all, and for a key that
// stays with no value. Any that the cluster loses may be the one.
func (c *Cluster) blameEmptiedValues() {
	isEmptied := func(application ApplicationChange) bool { return application.Emptied }
	for i, effect := range c.ApplicationSets {
		if len(effect.DroppedKeys) == 0 && slices.ContainsFunc(effect.Applications, isEmptied) {
			c.ApplicationSets[i].DroppedKeys = c.lostFields()
		}
	}
}

func (c *Cluster) lostFields() []string {
	var lost []string
	for _, field := range c.Fields {
		if *cmp.Or(field.After, new("")) == "" {
			lost = append(lost, field.Field)
		}
	}
	return lost
}
