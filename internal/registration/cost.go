package registration

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset"
)

// cost is what makes a change to our Secret a removal. The zero value is that of a harmless one.
type cost struct {
	// changes are those that take something from a cluster, and doubts name the sets that may.
	changes []appset.ApplicationChange
	doubts  []string
	// stranded are the other Applications that lose their cluster.
	stranded []string
	// unseen is why some Applications may be missing from those.
	unseen error
	// others are the Secrets of the other clusters that lose something, as by a matrix of clusters.
	others sets.Set[string]
	// otherProtected is whether one of those is protected.
	otherProtected bool
}

// costOf judges the change between two versions of our Secret, of which one can be nil.
func (d *decider) costOf(before, after *corev1.Secret) cost {
	if !d.guarded() {
		return cost{}
	}
	p := d.predict(before, after)
	c := cost{others: sets.New[string]()}
	for _, e := range p.effects {
		for _, change := range e.Applications {
			if other := change.DeploysTo.Secret; other != "" && other != cmp.Or(before, after).Name {
				c.addElsewhere(change, d.fleet.isProtected(other))
			} else if !d.Expendable && change.IsRemoval(d.Protected()) {
				c.changes = append(c.changes, change)
			}
		}
		if len(e.Unknown) > 0 && (!d.Expendable || e.set.CouplesClusters()) {
			c.doubts = append(c.doubts, fmt.Sprintf("perhaps those of ApplicationSet %s (%s)", e.set.Name, e.Unknown[0].Why))
		}
	}
	if !d.Expendable {
		c.unseen = p.unseen
	}
	return c
}

func (c *cost) addElsewhere(change appset.ApplicationChange, protected bool) {
	if change.IsRemoval(protected) {
		c.changes = append(c.changes, change)
		c.others.Insert(change.DeploysTo.Secret)
		c.otherProtected = c.otherProtected || protected
	}
}

// costOfLosingCluster adds to a cost the Applications that no set removes, and that are left without their cluster.
func (d *decider) costOfLosingCluster(c cost) cost {
	if !d.guarded() || d.Expendable {
		return c
	}
	c.unseen = cmp.Or(c.unseen, d.Applications.Err, d.Applications.Hidden)
	for _, app := range d.targeting(d.leaving()) {
		if !slices.ContainsFunc(c.changes, func(change appset.ApplicationChange) bool { return change.Name == app.Name }) {
			c.stranded = append(c.stranded, app.Name)
		}
	}
	return c
}

// harmless reports whether it is proven that no Application loses anything.
func (c cost) harmless() bool {
	return c.unseen == nil && len(c.changes)+len(c.doubts)+len(c.stranded) == 0
}

// atStake names the Applications, the worst off first.
func (c cost) atStake() []string {
	var lost, left []string
	for _, change := range c.changes {
		switch {
		case change.DeletesWorkloads:
			lost = append(lost, change.Name+" (its workloads are deleted)")
		case change.Goes:
			left = append(left, change.Name+" (it is deleted, and its workloads stay)")
		case change.Emptied:
			lost = append(lost, change.Name+" (it is left with an empty value)")
		default:
			lost = append(lost, change.Name+" (it is updated, and prunes what it no longer renders)")
		}
	}
	lost = append(lost, c.doubts...)
	if c.unseen != nil {
		lost = append(lost, fmt.Sprintf("perhaps some that cannot be seen (%v)", c.unseen))
	}
	for _, name := range c.stranded {
		left = append(left, name+" (it loses its cluster)")
	}
	return append(lost, left...)
}

// isProtected goes by the annotation, which is all that another cluster's Secret says.
func (f *Fleet) isProtected(secret string) bool {
	if f.protected == nil {
		f.protected = sets.New[string]()
		for _, cluster := range f.Clusters {
			if cluster.Annotations[v1alpha1.ProtectedAnnotation] != "" {
				f.protected.Insert(cluster.Name)
			}
		}
	}
	return f.protected.Has(secret)
}
