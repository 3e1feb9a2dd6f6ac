package registration

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// cost is what makes a change to our Secret a removal. The zero value is that of a harmless one.
type cost struct {
	// changes are those that take something from a cluster, and doubts name the sets that may.
	changes []impact.ApplicationChange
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
			d.addChange(&c, change, cmp.Or(before, after).Name)
		}
		// What an expendable cluster does to a set as a whole reaches other clusters.
		stops := slices.ContainsFunc(e.Unknown, func(unknown impact.Unknown) bool { return unknown.Fails })
		if len(e.Unknown) > 0 && (!d.Expendable() || stops || e.Set.CouplesClusters()) {
			c.doubts = append(c.doubts, fmt.Sprintf("perhaps those of ApplicationSet %s (%s)", e.Set.Name, e.Unknown[0].Why))
		}
	}
	c.unseen = d.fleet.Err
	if !d.Expendable() {
		c.unseen = p.unseen
	}
	return c
}

// addChange judges a change by the cluster that it takes from. An Application on the hub counts with the cluster that changes.
func (d *decider) addChange(c *cost, change impact.ApplicationChange, ownSecret string) {
	if change.DeploysTo.Secret == "" || change.DeploysTo.Secret == ownSecret {
		if !d.Expendable() && change.IsRemoval(d.Protected()) {
			c.changes = append(c.changes, change)
		}
		return
	}
	other := d.fleet.secret(change.DeploysTo.Secret)
	if !clustersecret.IsExpendable(other) && change.IsRemoval(clustersecret.IsProtected(other)) {
		c.changes = append(c.changes, change)
		c.others.Insert(other.Name)
		c.otherProtected = c.otherProtected || clustersecret.IsProtected(other)
	}
}

// and adds a later step's cost. An Application that both take from is named once.
func (c cost) and(later cost) cost {
	named := c.names()
	for _, change := range later.changes {
		if !named.Has(change.Name) {
			c.changes = append(c.changes, change)
		}
	}
	for _, doubt := range later.doubts {
		if !slices.Contains(c.doubts, doubt) {
			c.doubts = append(c.doubts, doubt)
		}
	}
	c.unseen = cmp.Or(c.unseen, later.unseen)
	c.others = c.others.Union(later.others)
	c.otherProtected = c.otherProtected || later.otherProtected
	return c
}

func (c cost) names() sets.Set[string] {
	names := sets.New[string]()
	for _, change := range c.changes {
		names.Insert(change.Name)
	}
	return names
}

// costOfDeletion is that of the drain, unless drained is nil, and then of the Secret's going.
func (d *decider) costOfDeletion(drained *corev1.Secret) cost {
	c := d.costOf(d.Own(), nil)
	if drained != nil {
		c = d.costOf(d.Own(), drained).and(c)
	}
	if d.Expendable() {
		return c
	}
	c.unseen = cmp.Or(c.unseen, d.Applications.Err, d.Applications.Hidden)
	named := c.names()
	for _, app := range d.targeting(d.leaving()) {
		if !named.Has(app.Name) {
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

// secret returns one of Clusters.
func (f *Fleet) secret(name string) *corev1.Secret {
	if f.byName == nil {
		f.byName = make(map[string]*corev1.Secret, len(f.Clusters))
		for _, cluster := range f.Clusters {
			f.byName[cluster.Name] = cluster
		}
	}
	return f.byName[name]
}
