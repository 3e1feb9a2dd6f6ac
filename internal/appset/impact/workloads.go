package impact

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Argo CD deletes an Application's workloads if the Application is deleted, has a resources finalizer or delete hooks,
// and has a destination that is still known. It also prunes those that the Application no longer declares, if told to.

// remove reports an Application that is no longer generated, unless it is one of those that seem to be new.
func (j *judgement) remove(was *application, next successors) {
	name := j.show(was.Name)
	if live := j.live.Get(was.Name); live != nil && was.Manifest == nil { // Only the hub has it.
		name = j.nameOf(live)
	}
	undecided := func(is *application) {
		j.unknown(was, dependsOnOpaque("whether "+name+" stays as it is", is, was))
	}
	for _, live := range j.instancesOf(was) {
		j.steps.Charge(template.StepsPerMap)
		change := ApplicationChange{
			Name:      name,
			Cluster:   j.clusterOf(was),
			DeploysTo: j.deploysTo(was),
			Action:    Deleted,
			Goes:      j.argoCD.Deletes(j.to.set),
			AtLeast:   live == nil && was.isCountless(),
			IsMatched: live != nil && was.isCountless(),
		}
		if live != nil && !j.hidesNames {
			change.Name = live.Name
		}
		var doubt string
		change.Spared, doubt = j.spared(was, live)
		change.DeletesWorkloads = change.Spared == ""
		change.Note = j.whyLost(change, was, live)
		switch mover := j.mover(was, next); {
		case len(next.own) > 0 && change.DeletesWorkloads:
			undecided(next.own[0])
		case mover != nil && !change.DeletesWorkloads:
			undecided(mover)
		case len(next.own) > 0:
			change.Action = Updated
			change.Uncertain = true
			change.MayPrune = j.argoCD.Updates(j.to.set) && slices.ContainsFunc(next.own, func(is *application) bool {
				return is.mayPrune() || j.prunesAfter(was, is, live)
			})
			change.Note = "it may be replaced, but its workloads stay, as " + change.Spared
			change.Spared = ""
			change.Rolls = j.argoCD.Updates(j.to.set) && j.syncsAfter(was, next.own[0], live)
			j.record(was, next.own[0], change)
		case doubt != "":
			j.unknown(was, dependsOnOpaque(change.Name+" is deleted, and "+doubt, was))
		default:
			j.record(was, nil, change)
		}
	}
}

// whyLost says what a reader of the set alone would not expect.
func (j *judgement) whyLost(change ApplicationChange, was *application, live *LiveApplication) string {
	switch {
	case change.Goes && j.argoCD.PolicyUnseen && !(generate.ArgoCD{}).Deletes(j.to.set):
		return "Argo CD's policy cannot be seen in argocd-cmd-params-cm, so it is taken to outrank applicationsSync"
	case change.Goes && was.Manifest == nil:
		return "it is live, and the set does not generate it"
	case change.DeletesWorkloads && hasDeleteHooks(was, live):
		return "its delete hooks run"
	default:
		return ""
	}
}

func hasDeleteHooks(generated *application, live *LiveApplication) bool {
	return live != nil && live.DeleteHooks || slices.ContainsFunc(template.Finalizers(generated.Manifest), RunsDeleteHooks)
}

func (j *judgement) deploysTo(a *application) ClusterRef {
	if clusters := j.from.clusters.at(a.destination); len(clusters) > 0 && !clusters[0].IsInCluster() {
		return refTo(clusters[0])
	}
	return ClusterRef{}
}

// mover returns a successor that may move to another namespace and prune, or nil.
func (j *judgement) mover(was *application, next successors) *application {
	for _, is := range slices.Concat(next.own, next.others) {
		j.steps.Charge(1)
		// Under another premise, one placeholder can have another value. So can a cluster's name, under other overrides.
		moves := was.namespace != is.namespace || template.IsOpaque(is.namespace) ||
			was.Overrides != is.Overrides && j.to.set.TemplatesNamespace()
		if is.mayPrune() && moves && j.argoCD.Updates(j.to.set) && !j.changesCluster(was.destination, is.destination) {
			return is
		}
	}
	return nil
}

func dependsOnOpaque(what string, applications ...*application) string {
	return what + " depends on what is not evaluated: " + causesOf(applications...)
}

func causesOf(applications ...*application) string {
	for _, a := range applications {
		if len(a.Causes) > 0 {
			return strings.Join(a.Causes, ", and ")
		}
	}
	return "a template has a function that is random, reads the clock or is not known here; check by hand what it gives"
}

// spared returns why an Application's deletion deletes no workload, or else what is in doubt about that, if anything is.
// live is nil for one that is not on the hub, which is judged by its template.
func (j *judgement) spared(was *application, live *LiveApplication) (why, doubt string) {
	const reachable = "whether Argo CD can still reach its destination"
	finalizers := template.Finalizers(was.Manifest)
	destination := was.destination
	hooks := hasDeleteHooks(was, live)
	// The set gives a live Application its finalizer back.
	cascades := hooks || slices.ContainsFunc(finalizers, DeletesResources)
	if live != nil {
		cascades = cascades || live.Cascades
		destination = live.Destination
	}
	mayCascade := cascades || live == nil && slices.ContainsFunc(finalizers, template.IsOpaque)
	switch {
	case !j.argoCD.Deletes(j.to.set):
		return "applicationsSync: " + j.argoCD.PolicyFor(j.to.set) + " keeps the Applications", ""
	case !mayCascade:
		return j.whyNoFinalizer(was), ""
	case live == nil && destination == Destination{}:
		return "it has no destination", ""
	case j.losesDestination(destination):
		if was.Overrides != "" && j.live.Len() == 0 { // Nothing shows that the destination is the cluster's own.
			return "", reachable
		}
		return "Argo CD can no longer reach the cluster", ""
	case !hooks && j.deploysOnlySpared(live):
		return "it deploys only Applications, whose own workloads stay", ""
	case !cascades:
		return "", "whether it has a resources finalizer"
	case destination.isOpaque() && slices.ContainsFunc(was.Clusters, j.leaves):
		return "", reachable
	default:
		return "", ""
	}
}

func (j *judgement) whyNoFinalizer(was *application) string {
	switch {
	case j.from.set.PreservesResources():
		return "preserveResourcesOnDeletion is set"
	case was.Manifest == nil:
		return "it has no resources finalizer"
	default:
		return "the template has no resources finalizer"
	}
}

func (j *judgement) leaves(c *generate.Cluster) bool { return !j.to.clusters.has(c) }

func (j *judgement) deploysOnlySpared(live *LiveApplication) bool {
	return live != nil && live.OnlyChildren && !slices.ContainsFunc(live.Children, j.takesWorkloads)
}

func (j *judgement) takesWorkloads(child LiveApplication) bool {
	if j.losesDestination(child.Destination) {
		return false
	}
	return child.DeleteHooks || child.Cascades && !j.deploysOnlySpared(&child)
}

// losesDestination reports whether a destination that Argo CD knows now is unknown to it while it deletes.
// A new Secret of ours does not count, as it waits for that. But Argo CD always knows its own cluster.
func (j *judgement) losesDestination(destination Destination) bool {
	staysKnown := func(c *generate.Cluster) bool {
		return j.from.clusters.has(c) || c.IsInCluster() || c.Secret().Annotations[v1alpha1.OwnerAnnotation] == ""
	}
	return len(j.before.at(destination)) > 0 && !slices.ContainsFunc(j.to.clusters.at(destination), staysKnown)
}
