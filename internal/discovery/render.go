package discovery

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// renderNew returns the FleetCluster of a cluster that has none.
func (s *Set) renderNew(c Cluster, g given) Write {
	fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: c.FleetCluster.Namespace, Name: c.FleetCluster.Name}}
	write := s.apply(&merge{have: fields{}, give: fieldsOf(g.FleetCluster)}, c, g, fc)
	fc.Spec.Name = cmp.Or(fc.Spec.Name, defaultName(c, fc))
	return write
}

// render returns a cluster's FleetCluster as it should be.
// The error is for the fields that keep their last value. The rest is rendered all the same.
func (s *Set) render(c Cluster, g given, current *v1alpha1.FleetCluster) (Write, error) {
	m := &merge{have: fieldsOf(current), give: fieldsOf(g.FleetCluster)}
	m.gave = lastAppliedTo(current).givenBy(s.Key(), current, m.have, m.give)

	err := errors.Join(
		s.keepSource(m, c, g),
		m.keepLastValues(c.Object, g, current),
		checkUnrenamed(c, current),
		s.keepName(m, g.FleetCluster, current),
		s.keepArgoCD(m, g.FleetCluster, current),
	)
	write := s.apply(m, c, g, current.DeepCopy())
	write.Current = current
	return write, err
}

// apply stores a merge on a FleetCluster, with the set's record of it.
func (s *Set) apply(m *merge, c Cluster, g given, fc *v1alpha1.FleetCluster) Write {
	last := lastAppliedTo(fc)
	result := m.result()
	record := lastApplied{
		Set: s.Key().String(), Object: c.Object, Fields: result.gave, Origins: map[string]SetField{}, Outlives: c.outlives,
	}
	for name := range result.gave {
		origin := last.Origins[name]
		if m.give.has(name) {
			origin = g.origins[name]
		} else if origin != "" && !origin.isValue() {
			origin = LastValue
		}
		if origin != "" {
			record.Origins[name] = origin
		}
	}

	result.fields.storeOn(fc)
	dropNamelessReferences(&fc.Spec)
	fc.Labels[v1alpha1.SetLabel] = s.Name
	fc.Annotations[v1alpha1.SetAnnotation] = s.Key().String()
	delete(fc.Annotations, v1alpha1.ObjectGoneAnnotation)
	record.storeOn(fc)

	isNew := func(v value) bool { return result.fields.digest(v.field()) != m.have.digest(v.field()) }
	return Write{FleetCluster: fc, Undone: result.undone, HasNewValues: slices.ContainsFunc(c.values, isNew)}
}

// keepSource is for producers that clear status fields for a while, and for a spec.source that no longer finds them.
func (s *Set) keepSource(m *merge, c Cluster, g given) error {
	kept := g.lacksSecretName()
	if kept {
		m.leaveAllUnder("spec.secretRef")
	}
	if s.Source.accessProvider != "" && (c.lacksProvider || kept) {
		for _, name := range providerFields {
			if !m.give.has(name) {
				m.leave(name)
				kept = kept || m.gave[name] != ""
			}
		}
	}

	const fix = "fix the object or the set's spec.source; the FleetCluster keeps the source that it has"
	switch {
	case kept && c.lacksProvider:
		return problem.New(v1alpha1.ReasonSourceNotFound, "%s lacks the access provider %s, and has %s; %s",
			c.Object, quote(s.Source.accessProvider), cmp.Or(excerpt(problem.List(c.otherProviders, quote)), "none"), fix)
	case kept && c.ready:
		return problem.New(v1alpha1.ReasonSourceNotFound, "%s no longer names a Secret; %s", c.Object, fix)
	default:
		return nil
	}
}

// keepName leaves the name of a registered cluster, which the CRD does not let change. One that a person gave is no fault.
func (s *Set) keepName(m *merge, given, current *v1alpha1.FleetCluster) error {
	const field = "spec.name"
	inForce := current.Status.Name
	if inForce == "" || given.Spec.Name == inForce {
		return nil
	}
	m.leave(field)
	if given.Spec.Name == "" || m.isOthers(field) {
		return nil
	}
	return invalid("spec.template: the cluster keeps the name %s, as a rename can make Argo CD delete workloads; "+
		"give it that name, or none", quote(inForce))
}

// keepArgoCD leaves argocdNamespace, which the CRD does not let change. To leave it out is to spell out the default.
func (s *Set) keepArgoCD(m *merge, given, current *v1alpha1.FleetCluster) error {
	m.leave("spec.argocdNamespace")
	inForce := cmp.Or(current.Spec.ArgoCDNamespace, s.rules.ArgoCDNamespaces[0])
	if given.Spec.ArgoCDNamespace == "" || given.Spec.ArgoCDNamespace == inForce {
		return nil
	}
	return invalid("spec.template: the cluster stays with the Argo CD in %s, as argocdNamespace cannot change; "+
		"give it that one, or delete the FleetCluster for the set to make it again", inForce)
}

// dropNamelessReferences is for a reference whose name the set has taken back, and of which a person gave the rest.
func dropNamelessReferences(spec *v1alpha1.FleetClusterSpec) {
	if spec.SecretRef != nil && spec.SecretRef.Name == "" {
		spec.SecretRef = nil
	}
	if spec.InventoryRef == nil || spec.InventoryRef.Name != "" {
		return
	}
	spec.InventoryRef.Key = ""
	if len(spec.InventoryRef.Layers()) == 0 {
		spec.InventoryRef = nil
	}
}
