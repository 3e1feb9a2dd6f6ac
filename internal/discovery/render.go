package discovery

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// given returns all that the set gives a cluster's FleetCluster.
func (s *Set) given(c Cluster) (*v1alpha1.FleetCluster, error) {
	badName := len(validation.IsDNS1123Subdomain(c.FleetCluster.Name)) > 0
	badNamespace := len(validation.IsDNS1123Label(c.FleetCluster.Namespace)) > 0
	if badName || badNamespace {
		return nil, invalid("%s gives a name that no FleetCluster can have; rename it", c.Object)
	}
	// The producer's kubeconfig reaches the hub by an address that does not show it.
	if c.isHub && !slices.Contains(s.rules.AllowInCluster, c.FleetCluster.Namespace) {
		return nil, problem.New(v1alpha1.ReasonNotAllowed,
			"%s is the hub itself; leave it out with a selector, or start the operator with --allow-in-cluster=%s",
			c.Object, c.FleetCluster.Namespace)
	}
	filled, err := s.fillTemplate(c.FleetCluster.Name, c.FleetCluster.Namespace)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{}
	maps.Copy(labels, c.labels)
	for key, value := range c.fields {
		if isLabelValue(value) {
			labels[key] = value
		}
	}
	maps.Copy(labels, filled.Labels)
	filled.Namespace = c.FleetCluster.Namespace
	filled.Name = c.FleetCluster.Name
	filled.Labels = labels
	filled.Spec = c.complete(filled.Spec)
	return filled, nil
}

// render returns the FleetCluster that a cluster should have, starting from the one that it has, if any.
// The error is for a field that keeps its last value. The rest is rendered all the same.
func (s *Set) render(c Cluster, given, current *v1alpha1.FleetCluster) (Write, error) {
	fc := current.DeepCopy()
	if fc == nil {
		fc = &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: given.Namespace, Name: given.Name}}
	}
	m := &merge{have: fieldsOf(fc), give: fieldsOf(given)}
	m.gave = lastAppliedTo(fc).givenBy(s.Key(), fc, m.have, m.give)

	err := s.keepLastLabels(m, c)
	if current != nil {
		err = cmp.Or(err, s.keepName(m, given, current), s.keepArgoCD(m, given, current))
	}
	if lacksSecretName(given) { // Producers clear status fields for a while.
		m.leaveAllUnder("spec.secretRef")
		if s.Source.server != "" {
			m.leaveAllUnder("spec.connection", "spec.context")
		}
	}

	result := m.result()
	result.fields.storeOn(fc)
	dropNamelessReferences(&fc.Spec)
	fc.Labels[v1alpha1.SetLabel] = s.Name
	fc.Annotations[v1alpha1.SetAnnotation] = s.Key().String()
	delete(fc.Annotations, v1alpha1.ObjectGoneAnnotation)
	lastApplied{Set: s.Key().String(), Object: c.Object, Fields: result.gave, Outlives: c.outlives}.storeOn(fc)
	return Write{FleetCluster: fc, Current: current, Undone: result.undone}, err
}

// keepLastLabels is for the fields in labelsFrom that are not found, or whose value no label can hold.
func (s *Set) keepLastLabels(m *merge, c Cluster) error {
	var err error
	for _, key := range slices.Sorted(maps.Keys(s.Spec.LabelsFrom)) {
		value, found := c.fields[key]
		if found && isLabelValue(value) {
			continue
		}
		if found {
			err = invalid("spec.labelsFrom: no label can hold the value that %s has for %s; choose another field", c.Object, key)
		}
		_, inTemplate := s.Spec.Template.Metadata.Labels[key]
		name := "metadata.labels." + key
		if m.have.has(name) && !inTemplate {
			m.leave(name)
		}
	}
	return err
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
	if spec.InventoryRef != nil && spec.InventoryRef.Name == "" {
		spec.InventoryRef = nil
	}
}

func lacksSecretName(fc *v1alpha1.FleetCluster) bool {
	return fc.Spec.SecretRef != nil && fc.Spec.SecretRef.Name == ""
}

func isLabelValue(value string) bool { return len(validation.IsValidLabelValue(value)) == 0 }

// complete adds to a template's spec what the object says. The template wins.
func (c Cluster) complete(spec v1alpha1.FleetClusterSpec) v1alpha1.FleetClusterSpec {
	if c.Object.Key != "" {
		spec.InventoryRef = cmp.Or(spec.InventoryRef, &v1alpha1.InventoryReference{})
		spec.InventoryRef.Name = c.Object.Name
		spec.InventoryRef.Key = c.Object.Key
	} else if ref := cmp.Or(spec.SecretRef, &v1alpha1.SecretReference{}); ref.Name == "" {
		spec.SecretRef = &v1alpha1.SecretReference{Name: c.secretRef.Name, Key: cmp.Or(ref.Key, c.secretRef.Key)}
	}
	spec.Context = cmp.Or(spec.Context, c.context)
	if c.connection.Server != "" || len(c.connection.CAData) > 0 {
		spec.Connection = cmp.Or(spec.Connection, &v1alpha1.Connection{})
		spec.Connection.Server = cmp.Or(spec.Connection.Server, c.connection.Server)
		if len(spec.Connection.CAData) == 0 && spec.Connection.InsecureSkipTLSVerify == nil {
			spec.Connection.CAData = c.connection.CAData
		}
	}
	for key, value := range c.annotations {
		if spec.Annotations == nil {
			spec.Annotations = map[string]v1alpha1.AnnotationValue{}
		}
		if _, given := spec.Annotations[key]; !given {
			spec.Annotations[key] = v1alpha1.AnnotationValue(value)
		}
	}
	if c.drain {
		spec.Drain = cmp.Or(spec.Drain, &v1alpha1.Drain{})
		spec.Drain.Active = true
	}
	return spec
}
