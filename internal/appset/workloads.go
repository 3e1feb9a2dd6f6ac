package appset

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Argo CD deletes an Application's workloads if the Application is deleted, has a resources finalizer or delete hooks, and has a
// destination that is still known. It also prunes those that the Application no longer declares, if told to.

// remove reports an Application that is no longer generated, unless it is one of those that seem to be new.
func (p *prediction) remove(was *application, next successors) {
	name := p.show(was.name)
	undecided := func(is *application) {
		p.unknown(was, fmt.Sprintf("whether %s stays as it is depends on what is not evaluated: %s", name, causesOf(is, was)))
	}
	lives := p.live.madeFrom(was, &p.budget)
	if len(lives) == 0 {
		lives = []*LiveApplication{nil}
	}
	for _, live := range lives {
		p.budget.charge(stepsPerMap)
		change := ApplicationChange{Name: name, Cluster: p.clusterOf(was), DeploysTo: p.deploysTo(was), Action: Deleted, Goes: p.argoCD.Deletes(p.to.set)}
		if live != nil {
			change.Name = live.Name
		}
		var doubt string
		change.Spared, doubt = p.spared(was, live)
		change.DeletesWorkloads = change.Spared == ""
		change.Note = p.whyLost(change, was, live)
		switch mover := p.mover(was, next); {
		case len(next.own) > 0 && change.DeletesWorkloads:
			undecided(next.own[0])
		case mover != nil && !change.DeletesWorkloads:
			undecided(mover)
		case len(next.own) > 0:
			change.Action, change.Note, change.Spared = Updated, "it may be replaced, but its workloads stay, as "+change.Spared, ""
			p.effect.Applications = append(p.effect.Applications, change)
		case doubt != "":
			p.unknown(was, fmt.Sprintf("%s is deleted, and %s depends on what is not evaluated: %s", change.Name, doubt, causesOf(was)))
		default:
			p.effect.Applications = append(p.effect.Applications, change)
		}
	}
}

// whyLost says what a reader of the set alone would not expect.
func (p *prediction) whyLost(change ApplicationChange, was *application, live *LiveApplication) string {
	switch {
	case change.Goes && p.argoCD.PolicyUnseen && !(ArgoCD{}).Deletes(p.to.set):
		return "Argo CD's policy cannot be seen in argocd-cmd-params-cm, so it is taken to outrank applicationsSync"
	case change.DeletesWorkloads && hasDeleteHooks(was, live):
		return "its delete hooks run"
	default:
		return ""
	}
}

func hasDeleteHooks(generated *application, live *LiveApplication) bool {
	return live != nil && live.DeleteHooks || slices.ContainsFunc(finalizersOf(generated.manifest), RunsDeleteHooks)
}

func (p *prediction) deploysTo(a *application) ClusterRef {
	if clusters := p.from.fleet.at(a.destination); len(clusters) > 0 && clusters[0].server != connection.InClusterServer {
		return clusters[0].ref()
	}
	return ClusterRef{}
}

// mover returns a successor that may move to another namespace and prune, or nil.
func (p *prediction) mover(was *application, next successors) *application {
	for _, is := range slices.Concat(next.own, next.others) {
		p.budget.charge(1)
		// Under another premise, one placeholder can have another value. So can a cluster's name, under other overrides.
		moves := was.namespace != is.namespace || isOpaque(is.namespace) || was.overrides != is.overrides && p.templatesNamespace()
		if _, mayPrune := is.prunes(); mayPrune && moves && p.argoCD.updates(p.to.set) && !p.changesCluster(was.destination, is.destination) {
			return is
		}
	}
	return nil
}

func (p *prediction) templatesNamespace() bool {
	return strings.Contains(textAt(p.to.set.spec.Template, "spec", "destination", "namespace"), "{{") ||
		strings.Contains(p.to.set.spec.TemplatePatch, "destination") || p.to.set.has(func(g *generator) bool { return len(g.template) > 0 })
}

func causesOf(applications ...*application) string {
	for _, a := range applications {
		if len(a.causes) > 0 {
			return strings.Join(a.causes, ", and ")
		}
	}
	return "a template has a function that is random, reads the clock or is not known here; check by hand what it gives"
}

// spared returns why an Application's deletion deletes no workload, or else what is in doubt about that, if anything is.
// live is nil for one that is not on the hub, which is judged by its template.
func (p *prediction) spared(was *application, live *LiveApplication) (why, doubt string) {
	const reach = "whether Argo CD can still reach its destination"
	finalizers, destination := finalizersOf(was.manifest), was.destination
	hooks := hasDeleteHooks(was, live)
	cascades := hooks || slices.ContainsFunc(finalizers, DeletesResources) // The set gives a live Application its finalizer back.
	if live != nil {
		cascades, destination = cascades || live.Cascades, live.Destination
	}
	switch mayCascade := cascades || live == nil && slices.ContainsFunc(finalizers, isOpaque); {
	case !p.argoCD.Deletes(p.to.set):
		return "applicationsSync: " + p.argoCD.policyFor(p.to.set) + " keeps the Applications", ""
	case !mayCascade && p.from.set.spec.SyncPolicy.PreserveResourcesOnDeletion:
		return "preserveResourcesOnDeletion is set", ""
	case !mayCascade:
		return "the template has no resources finalizer", ""
	case live == nil && destination == Destination{}:
		return "it has no destination", ""
	case p.losesDestination(destination):
		if was.overrides != "" && len(p.live.all) == 0 { // Nothing shows that the destination is the cluster's own.
			return "", reach
		}
		return "Argo CD can no longer reach the cluster", ""
	case !hooks && p.deploysOnlySpared(live):
		return "it deploys only Applications, whose own workloads stay", ""
	case !cascades:
		return "", "whether it has a resources finalizer"
	case destination.isOpaque() && slices.ContainsFunc(was.clusters, func(c *cluster) bool { return p.to.fleet.byID[c.id()] == nil }):
		return "", reach
	default:
		return "", ""
	}
}

func (p *prediction) deploysOnlySpared(live *LiveApplication) bool {
	return live != nil && live.OnlyChildren && !slices.ContainsFunc(live.Children, p.takesWorkloads)
}

func (p *prediction) takesWorkloads(child LiveApplication) bool {
	if p.losesDestination(child.Destination) {
		return false
	}
	return child.DeleteHooks || child.Cascades && !p.deploysOnlySpared(&child)
}

// losesDestination reports whether a destination that Argo CD knows now is unknown to it while it deletes.
// A new Secret of ours does not count, as it waits for that. But Argo CD always knows its own cluster.
func (p *prediction) losesDestination(destination Destination) bool {
	return len(p.before.at(destination)) > 0 && !slices.ContainsFunc(p.to.fleet.at(destination), func(c *cluster) bool {
		return p.from.fleet.byID[c.id()] != nil || !c.isOurs() || c.server == connection.InClusterServer
	})
}

// update reports an Application that stays, and is generated differently.
func (p *prediction) update(was, is *application) {
	fields := changedFields(was.manifest, is.manifest)
	if len(fields) == 0 || !p.argoCD.updates(p.to.set) {
		return
	}
	change := ApplicationChange{
		Name: p.show(is.name), Cluster: p.clusterOf(is), DeploysTo: p.deploysTo(was), Action: Updated, Fields: fields,
		MayPrune: p.mayPrune(was, is, fields),
	}
	for i := range fields {
		fields[i] = p.show(fields[i])
	}
	const leavesCluster = "it is pointed at another cluster, and leaves its workloads behind"
	from, to := was.namespace, is.namespace
	switch prunes, mayPrune := is.prunes(); {
	case p.changesCluster(was.destination, is.destination):
		change.Note = leavesCluster
	case from == to:
		if p.leavesForUnregistered(was.destination, is.destination) {
			change.Note = leavesCluster
		}
	case prunes && !couldBe(from, to):
		change.DeletesWorkloads, change.Note = true, fmt.Sprintf("it moves from namespace %s to %s, and prunes what it leaves", p.show(from), p.show(to))
	case mayPrune:
		p.unknown(is, fmt.Sprintf("whether %s moves to another namespace and prunes depends on what is not evaluated: %s", change.Name, causesOf(is, was)))
		return
	case couldBe(from, to):
		change.Note = "it may move to another namespace, and leave its workloads behind until it is pruned"
	default:
		change.Note = fmt.Sprintf("it moves from namespace %s to %s, and leaves its workloads behind until it is pruned", p.show(from), p.show(to))
	}
	p.effect.Applications = append(p.effect.Applications, change)
}

// mayPrune reports whether an update can make an Application delete what it has deployed.
func (p *prediction) mayPrune(was, is *application, fields []string) bool {
	_, did := was.prunes()
	_, will := is.prunes()
	if will && !did {
		return true
	}
	// The live spec decides, as ignoreApplicationDifferences can keep it apart from the template.
	if lives := p.live.madeFrom(was, &p.budget); len(lives) > 0 {
		will = slices.ContainsFunc(lives, func(live *LiveApplication) bool { return live.Prunes })
	}
	return will && slices.ContainsFunc(fields, func(field string) bool {
		return strings.HasPrefix(field, "spec.source") || field == "spec.destination.namespace" || field == "spec" || isOpaque(field)
	})
}

// updateNamesakes is for a name that is generated more than once. Argo CD applies any one of them, or none.
func (p *prediction) updateNamesakes(were, are []*application) {
	if slices.EqualFunc(were, are, func(was, is *application) bool { return reflect.DeepEqual(was.manifest, is.manifest) }) {
		return
	}
	mayPrune := slices.ContainsFunc(are, func(is *application) bool { _, may := is.prunes(); return may })
	moves := slices.ContainsFunc(slices.Concat(were, are), func(a *application) bool { return a.namespace != were[0].namespace })
	if mayPrune && moves && p.argoCD.updates(p.to.set) {
		p.unknown(were[0], fmt.Sprintf("it generates %s more than once, in different namespaces, and prunes; give each its own name", p.show(were[0].name)))
		return
	}
	p.update(were[0], are[0])
}

// changesCluster is true only if both destinations are known, and are different clusters.
func (p *prediction) changesCluster(from, to Destination) bool {
	was, is := p.from.fleet.at(from), p.to.fleet.at(to)
	return len(was) > 0 && len(is) > 0 && was[0].id() != is[0].id() && was[0].server != is[0].server
}

// leavesForUnregistered reports whether two destinations differ, where we do not have both their Secrets.
func (p *prediction) leavesForUnregistered(from, to Destination) bool {
	from, to = from.key(), to.key()
	return len(p.from.fleet.at(from))*len(p.to.fleet.at(to)) == 0 && (from.Name == "") == (to.Name == "") && !couldBe(from.Name+from.Server, to.Name+to.Server)
}
