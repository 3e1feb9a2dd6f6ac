package appset

import (
	"fmt"
	"reflect"
	"slices"
)

// moment is all that Argo CD reads at one time.
type moment struct {
	set   *Set
	fleet *fleet
	git   gitState
}

// prediction compares one set at two moments, under one version.
type prediction struct {
	*Comparison
	*evaluator
	from, to moment
	live     *liveIndex
	// edited is whether the set itself changes. everyCluster is whether clusters that do not change can be affected.
	// coupled is whether one cluster's Applications can depend on another cluster.
	edited, everyCluster, coupled bool

	effect   Effect
	reported map[Unknown]bool
	// blamed is whether each changed cluster has an unknown already.
	blamed bool
}

// predict reports whether this version can be the one that runs.
func (p *prediction) predict() (plausible bool) {
	whole := p.everyCluster || p.coupled
	had, err := p.generateAt(p.from, whole)
	if err != nil {
		p.addUnknown(Unknown{Why: err.Error()})
		return isNotEvaluated(err)
	}
	has, err := p.generateAt(p.to, whole)
	if err == nil {
		err = p.compare(had, has)
	}
	switch {
	case isNotEvaluated(err):
		p.addUnknown(Unknown{Why: "after the change, " + err.Error()})
	case err != nil:
		p.addUnknown(Unknown{Fails: true, Why: fmt.Sprintf("after the change, %v; Argo CD then leaves all its Applications as they are, until that is fixed", err)})
	case p.everyCluster && len(p.changed) > 0 && len(p.effect.Unknown) == 0:
		p.checkOrder(had)
	}
	p.markEmptied(has, whole)
	sortByName(p.effect.Applications)
	return p.checkLive(had, whole)
}

func (p *prediction) generateAt(at moment, whole bool) ([]*application, error) {
	from := input{set: at.set, clusters: at.fleet.changed, git: at.git, clustersChanged: at.fleet == p.after && len(p.changed) > 0}
	if whole {
		from.clusters = at.fleet.all
	}
	generated, err := p.generate(from)
	return slices.DeleteFunc(generated, func(a *application) bool { return a.name == "" }), err // Argo CD cannot make those.
}

// identity is the same for two applications if they are certain to be the same Applications.
type identity struct{ name, premise, overrides string }

func (a *application) identity() identity { return identity{a.name, a.premise, a.overrides} }

func byIdentity(applications []*application) map[identity][]*application {
	found := make(map[identity][]*application, len(applications))
	for _, a := range applications {
		found[a.identity()] = append(found[a.identity()], a)
	}
	return found
}

func (p *prediction) compare(had, has []*application) error {
	p.budget = budgetFor(len(p.to.fleet.all))
	before, after := byIdentity(had), byIdentity(has)
	added := newAdditions()
	for _, is := range has {
		if before[is.identity()] == nil && after[is.identity()][0] == is {
			added.add(is, p.clusterOf(is))
		}
	}
	for _, was := range had {
		switch were, are := before[was.identity()], after[was.identity()]; {
		case len(are) == 0:
			if was == were[0] || was.destination != were[0].destination {
				p.remove(was, added.mayBe(was, p.clusterOf(was), &p.budget))
			}
		case was != were[0]:
		case was.branch != are[0].branch && was.branch != "" && are[0].branch != "":
			p.unknown(was, "its Git generator reads another revision, and a checkout stands for only one; check by hand what it finds there")
		case len(were)+len(are) > 2:
			p.updateNamesakes(were, are)
		case !reflect.DeepEqual(was.manifest, are[0].manifest):
			p.update(was, are[0])
		}
		if err := p.budget.err(); err != nil {
			return err
		}
	}
	for _, is := range added.all {
		if !added.replacing[is] {
			p.effect.Applications = append(p.effect.Applications, ApplicationChange{Name: p.show(is.name), Cluster: p.clusterOf(is), Action: Added})
		}
	}
	return nil
}

// clusterOf prefers a cluster that changes.
func (p *prediction) clusterOf(a *application) ClusterRef {
	clusters := a.clusters
	if len(clusters) == 0 {
		clusters = slices.Concat(p.from.fleet.at(a.destination), p.to.fleet.at(a.destination))
	}
	for i, c := range clusters {
		if i == len(clusters)-1 || p.changes(c) {
			return c.ref()
		}
	}
	return ClusterRef{}
}

func (p *prediction) unknown(a *application, why string) {
	p.addUnknown(Unknown{Cluster: p.clusterOf(a), Why: why})
}

// addUnknown blames the clusters that change for the first that has none, unless something else may be the cause.
func (p *prediction) addUnknown(unknown Unknown) {
	if unknown.Cluster == (ClusterRef{}) && !p.everyCluster {
		for i := 0; i < len(p.changed) && !p.blamed; i++ {
			unknown.Cluster = p.changed[i].ref()
			p.report(unknown)
		}
		p.blamed = true
		return
	}
	p.report(unknown)
}

func (p *prediction) report(unknown Unknown) {
	if p.reported == nil {
		p.reported = map[Unknown]bool{}
	}
	if !p.reported[unknown] {
		p.effect.Unknown, p.reported[unknown] = append(p.effect.Unknown, unknown), true
	}
}
