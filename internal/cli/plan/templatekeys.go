package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/nearmiss"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// explainClusters tells of each new or changed cluster where it falls short of what the sets look for.
func (r *run) explainClusters(argo *argoCD, sets []applicationSet) {
	lookups := make([]nearmiss.Set, len(sets))
	for i, set := range sets {
		lookups[i] = nearmiss.Set{Lookups: set.after.Lookups(), Name: set.name}
	}
	selectors := nearmiss.NewIndex(lookups)
	for name, cluster := range argo.reported {
		secret := argo.after[name]
		if secret == nil || cluster.Action == report.ActionNone || cluster.Action == report.ActionUnregister {
			continue
		}
		findMissingKeys(cluster, argo.before[name], secret, lookups)
		cluster.NearMisses = selectors.Of(r.credentials.Labels(secret.Labels))
	}
}

// findMissingKeys also finds which of them the change drops. before is nil for a new cluster.
func findMissingKeys(c *report.Cluster, before, after *corev1.Secret, sets []nearmiss.Set) {
	readers := map[string][]string{}
	for _, lookups := range sets {
		for _, key := range lookups.Missing(after) {
			if key.Name == clustersecret.KubernetesVersionLabel { // Argo CD writes it later.
				continue
			}
			readers[key.String()] = append(readers[key.String()], lookups.Name)
			if before != nil && key.IsOn(before) {
				noteDropped(c, lookups.Name, key.String())
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(readers)) {
		c.MissingKeys = append(c.MissingKeys, report.MissingKey{Field: field, ApplicationSets: readers[field]})
	}
	blameEmptiedValues(c)
}

// noteDropped counts a key only if the set's Applications show its loss.
func noteDropped(c *report.Cluster, set, field string) {
	isUpdate := func(application report.ApplicationChange) bool { return application.Action == impact.Updated }
	for i, effect := range c.ApplicationSets {
		if effect.Name == set && slices.ContainsFunc(effect.Applications, isUpdate) {
			c.ApplicationSets[i].DroppedKeys = append(c.ApplicationSets[i].DroppedKeys, field)
		}
	}
}

// blameEmptiedValues is for a template that does not name the key, as when it loops over all, and for a key that
// stays with no value. Any that the cluster loses may be the one.
func blameEmptiedValues(c *report.Cluster) {
	isEmptied := func(application report.ApplicationChange) bool { return application.Emptied }
	for i, effect := range c.ApplicationSets {
		if len(effect.DroppedKeys) == 0 && slices.ContainsFunc(effect.Applications, isEmptied) {
			c.ApplicationSets[i].DroppedKeys = lostFields(c)
		}
	}
}

func lostFields(c *report.Cluster) []string {
	var lost []string
	for _, field := range c.Fields {
		if ptr.Deref(field.After, "") == "" && !strings.HasPrefix(field.Field, "spec.") {
			lost = append(lost, field.Field)
		}
	}
	return lost
}

var (
	// unresolvedKey is what either dialect leaves of a key that is not there.
	unresolvedKey = regexp.MustCompile(`<no value>|\{\{\s*(metadata|values)\.[\w./-]+\s*\}\}`)
	// unresolvedTag counts only in a value of one line. Helm's values hold other programs' templates.
	unresolvedTag = regexp.MustCompile(`\{\{\s*[A-Za-z][\w./\[\]-]*\s*\}\}`)
)

// becomesUnresolved finds the loss of a key that is no cluster's, as of a list's element or of a file in Git.
func becomesUnresolved(field impact.FieldChange) bool {
	before := ptr.Deref(field.Before, "")
	after := ptr.Deref(field.After, "")
	gains := func(pattern *regexp.Regexp) bool {
		return len(pattern.FindAllStringIndex(after, -1)) > len(pattern.FindAllStringIndex(before, -1))
	}
	isPlain := !strings.Contains(after, "\n") && !strings.Contains(field.Path, ".valuesObject.")
	return strings.ContainsAny(after, "<{") && (gains(unresolvedKey) || isPlain && gains(unresolvedTag))
}
