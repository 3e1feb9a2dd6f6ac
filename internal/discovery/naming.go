package discovery

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// named adds the name of the FleetCluster that a cluster should have. The last template that gives one decides.
func (c Cluster) named() Cluster {
	c.name = c.Object.clusterName()
	c.FleetCluster.Name = c.name
	for _, t := range c.templates {
		if t.name != "" {
			c.FleetCluster.Name = fill(t.name, c.name, c.FleetCluster.Namespace)
		}
	}
	return c
}

// standsFor returns the object that the set last wrote a FleetCluster for, or that the set which handed it over did.
func (s *Set) standsFor(fc *v1alpha1.FleetCluster) (ObjectRef, bool) {
	if fc == nil || !s.owns(fc) {
		return ObjectRef{}, false
	}
	object := lastAppliedTo(fc).Object
	return object, object.Kind == s.Kind()
}

// placement tells which FleetCluster each cluster has, whatever name the templates give now.
type placement struct {
	// objects has what each of the set's FleetClusters stands for.
	objects map[types.NamespacedName]ObjectRef
	// byCluster has those FleetClusters by their namespace and {{.name}}, which a file keeps when it changes ConfigMaps.
	byCluster map[types.NamespacedName][]types.NamespacedName
}

func (s *Set) placementOf(o Observation) placement {
	p := placement{
		objects:   map[types.NamespacedName]ObjectRef{},
		byCluster: map[types.NamespacedName][]types.NamespacedName{},
	}
	for key, fc := range o.FleetClusters {
		if object, known := s.standsFor(fc); known {
			cluster := types.NamespacedName{Namespace: key.Namespace, Name: object.clusterName()}
			p.objects[key] = object
			p.byCluster[cluster] = append(p.byCluster[cluster], key)
		}
	}
	return p
}

// of returns the FleetCluster that a cluster has, or else the one that it should have, unless that is another cluster's.
func (p placement) of(c Cluster) (types.NamespacedName, error) {
	own := p.byCluster[types.NamespacedName{Namespace: c.FleetCluster.Namespace, Name: c.name}]
	other, taken := p.objects[c.FleetCluster]
	switch {
	case slices.Contains(own, c.FleetCluster):
		return c.FleetCluster, nil
	case len(own) > 0:
		return slices.MinFunc(own, byName), nil
	case taken:
		return c.FleetCluster, problem.New(v1alpha1.ReasonConflict,
			"it stands for %s, so %s gets none; give that one another metadata.name in an override", other, c.Object)
	default:
		return c.FleetCluster, nil
	}
}

// checkName is for a cluster that has no FleetCluster yet.
func checkName(c Cluster) error {
	if isObjectName(c.FleetCluster.Name) {
		return nil
	}
	return invalid("the template's metadata.name gives %s a name that no FleetCluster can have; shorten it", c.Object)
}

// checkUnrenamed is for a cluster that has one. To make it again would unregister the cluster.
func checkUnrenamed(c Cluster, current *v1alpha1.FleetCluster) error {
	if current.Name == c.FleetCluster.Name {
		return nil
	}
	return invalid("the FleetCluster of %s cannot be renamed to %s, so it keeps its name and is kept up to date; "+
		"give it %s again in the metadata.name of the template or an override",
		c.Object, quote(c.FleetCluster.Name), quote(current.Name))
}

// defaultName returns the spec.name of a new FleetCluster, so that a cluster has one name in every Argo CD.
// It is empty where the FleetCluster's own name is that, or where an inventory file can give it.
func defaultName(c Cluster, fc *v1alpha1.FleetCluster) string {
	_, hasFile := fc.InventoryKey()
	if fc.Name == c.name || hasFile {
		return ""
	}
	return c.name
}
