package removal

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Cost is what makes a change a removal. The zero value is that of a harmless change.
type Cost struct {
	// Applications are those that lose something.
	Applications []impact.ApplicationChange
	// Doubts are the ApplicationSets whose Applications may.
	Doubts []Doubt
	// Stranded names the other Applications that lose their cluster.
	Stranded []string
	// Unseen is why some Applications may be missing from all those.
	Unseen error
	// OtherClusters names the Secrets of the other clusters that lose something, as by a matrix of clusters.
	OtherClusters sets.Set[string]
	// OtherProtected is whether one of those is protected.
	OtherProtected bool
}

// Doubt is an ApplicationSet that could not be evaluated, or that Argo CD would not apply in full.
type Doubt struct {
	ApplicationSet string
	Why            string
}

// IsHarmless reports whether it is proven that no Application loses anything.
func (c Cost) IsHarmless() bool {
	return c.Unseen == nil && len(c.Applications)+len(c.Doubts)+len(c.Stranded) == 0
}

func (c Change) costOf(fleet Fleet, effects []impact.SetEffect) Cost {
	cost := Cost{Unseen: fleet.Err, OtherClusters: sets.New[string]()}
	if !c.Expendable {
		cost.Unseen = cmp.Or(fleet.Err, fleet.Hidden)
	}
	for _, effect := range effects {
		for _, application := range effect.Applications {
			c.count(&cost, fleet, application)
		}
		if c.isInDoubt(effect) {
			cost.Doubts = append(cost.Doubts, Doubt{ApplicationSet: effect.Set.Name, Why: whyInDoubt(effect.Unknown[0])})
		} else if name, found := c.contestedName(effect); found {
			why := "it would generate " + name + " twice, so Argo CD would stop updating that, or point it at another cluster"
			cost.Doubts = append(cost.Doubts, Doubt{ApplicationSet: effect.Set.Name, Why: why})
		}
	}
	return cost
}

func whyInDoubt(unknown impact.Unknown) string {
	if !unknown.Fails {
		return unknown.Why
	}
	return "after the change, " + unknown.Why + "; Argo CD then leaves all its Applications as they are, until that is fixed"
}

// count goes by the cluster that an Application deploys to. One on the hub counts with the cluster that changes.
func (c Change) count(cost *Cost, fleet Fleet, application impact.ApplicationChange) {
	destination := application.DeploysTo.Secret
	if destination == "" || destination == cmp.Or(c.Before, c.After).Name {
		if !c.Expendable && application.IsRemoval(c.Protected) {
			cost.Applications = append(cost.Applications, application)
		}
		return
	}

	// A Secret that has gone since the sets were evaluated is taken for an ordinary one.
	other := fleet.Clusters.Get(destination)
	expendable := other != nil && clustersecret.IsExpendable(other)
	protected := other != nil && clustersecret.IsProtected(other)
	if !expendable && application.IsRemoval(protected) {
		cost.Applications = append(cost.Applications, application)
		cost.OtherClusters.Insert(destination)
		cost.OtherProtected = cost.OtherProtected || protected
	}
}

// isInDoubt holds for an expendable cluster too, if what it does to a set can reach other clusters.
func (c Change) isInDoubt(effect impact.SetEffect) bool {
	if len(effect.Unknown) == 0 {
		return false
	}
	stops := slices.ContainsFunc(effect.Unknown, func(unknown impact.Unknown) bool { return unknown.MayFail })
	return !c.Expendable || stops || effect.Set.CouplesClusters()
}

// contestedName returns an Application that a change makes a duplicate of. That reaches another cluster, so it counts
// for an expendable one too. An invalid name takes nothing, and a cluster that arrives is not held for either.
func (c Change) contestedName(effect impact.SetEffect) (name string, found bool) {
	for _, refusal := range effect.Refusals {
		if c.Before != nil && refusal.Reason == impact.DuplicateName {
			return refusal.Application, true
		}
	}
	return "", false
}

// Then returns the cost of this step and a later one. An Application that both take from is named once.
func (c Cost) Then(later Cost) Cost {
	both := Cost{
		Applications:   slices.Clone(c.Applications),
		Doubts:         slices.Clone(c.Doubts),
		Unseen:         cmp.Or(c.Unseen, later.Unseen),
		OtherClusters:  c.OtherClusters.Union(later.OtherClusters),
		OtherProtected: c.OtherProtected || later.OtherProtected,
	}
	named := c.names()
	for _, application := range later.Applications {
		if !named.Has(application.Name) {
			both.Applications = append(both.Applications, application)
		}
	}
	for _, doubt := range later.Doubts {
		if !slices.Contains(both.Doubts, doubt) {
			both.Doubts = append(both.Doubts, doubt)
		}
	}
	return both
}

// Stranding returns the cost if the named Applications also lose their cluster.
func (c Cost) Stranding(applications []string) Cost {
	c.Stranded = slices.DeleteFunc(slices.Clone(applications), c.names().Has)
	return c
}

func (c Cost) names() sets.Set[string] {
	names := sets.New[string]()
	for _, application := range c.Applications {
		names.Insert(application.Name)
	}
	return names
}
