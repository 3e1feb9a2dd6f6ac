package fleet

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Selected are the FleetClusters that a selector means.
type Selected struct {
	Matching []*v1alpha1.FleetCluster
	// Unknown may match or not, as some of their labels cannot be read.
	Unknown []*v1alpha1.FleetCluster
}

// Select goes by all of a cluster's labels, from any origin. The namespace "" is all.
// It needs the Secrets, and the ConfigMaps of the clusters that have none in sight.
func (f Fleet) Select(namespace string, selector labels.Selector) Selected {
	var selected Selected
	secrets := f.SecretsByManager()
	for _, fc := range f.In(namespace) {
		known, isAll := f.Labels(fc, secrets[fc.Key()])
		switch {
		case RulesOut(selector, known):
		case !isAll && !isDecidedBy(selector, known):
			selected.Unknown = append(selected.Unknown, fc)
		case selector.Matches(known):
			selected.Matching = append(selected.Matching, fc)
		}
	}
	return selected
}

// SelectWithCertainty is Select for a command that writes. Others can add labels to a Secret, so a cluster whose Secret
// is out of sight does not match merely because it seems to lack one, as it would for env!=prod.
func (f Fleet) SelectWithCertainty(namespace string, selector labels.Selector) Selected {
	likely := f.Select(namespace, selector)
	selected := Selected{Unknown: likely.Unknown}
	for _, fc := range likely.Matching {
		if f.ShowsSecretOf(fc) || isDecidedBy(selector, f.declaredLabels(fc)) {
			selected.Matching = append(selected.Matching, fc)
		} else {
			selected.Unknown = append(selected.Unknown, fc)
		}
	}
	return selected
}

func (f Fleet) declaredLabels(fc *v1alpha1.FleetCluster) labels.Set {
	declared, _ := f.Labels(fc, nil)
	return declared
}

// DescribeUnknown says why it is not known whether some FleetClusters match.
func DescribeUnknown(unknown []*v1alpha1.FleetCluster) string {
	var names []string
	for _, fc := range unknown {
		names = append(names, fc.Key().String())
	}
	return "it is not known whether --selector matches " + problem.Names(names) +
		", as some labels may be in an Argo CD Secret or an inventory that cannot be read"
}

// Labels has those that kubectl selects a FleetCluster by, and over them, those that ApplicationSets select its cluster by.
// Without a Secret, the inventory stands in. isAll is false if that cannot be read.
func (f Fleet) Labels(fc *v1alpha1.FleetCluster, secret *corev1.Secret) (known labels.Set, isAll bool) {
	known = labels.Set{}
	isAll = true
	if secret == nil && fc.Spec.InventoryRef != nil {
		declared, err := inventory.Read(fc, f.ConfigMaps[fc.Namespace])
		isAll = err == nil && f.ShowsConfigMapsOf(fc)
		maps.Copy(known, declared.Labels)
	}
	maps.Copy(known, fc.Labels)
	maps.Copy(known, clustersecret.Values(fc.Spec.Labels))
	if removal := fc.Status.Removal; removal.IsOutstanding() {
		maps.Copy(known, clustersecret.Values(removal.KeptLabels))
	}
	if secret != nil {
		maps.Copy(known, clustersecret.OriginsOf(secret).Labels()) // A drained cluster is still found.
		maps.Copy(known, secret.Labels)
	}
	return known, isAll
}

// RulesOut reports whether a selector fails on some labels, whichever others there are.
func RulesOut(selector labels.Selector, known labels.Set) bool {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if known.Has(requirement.Key()) && !requirement.Matches(known) {
			return true
		}
	}
	return false
}

// isDecidedBy reports whether a selector looks at no other labels.
func isDecidedBy(selector labels.Selector, known labels.Set) bool {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if !known.Has(requirement.Key()) {
			return false
		}
	}
	return true
}
