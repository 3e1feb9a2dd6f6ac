package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// madeFrom returns the live Applications that a generated one stands for.
func (j *judgement) madeFrom(a *application) []*LiveApplication {
	if live := j.live.Get(a.Name); live != nil {
		return []*LiveApplication{live}
	}
	if !template.IsOpaque(a.Name) {
		return nil
	}
	var candidates []*LiveApplication
	if a.destination.isOpaque() {
		candidates = j.live.All()
	} else {
		candidates = j.live.at(a.destination.key())
	}
	j.steps.Charge(len(candidates) / 2)
	return slices.DeleteFunc(candidates, func(live *LiveApplication) bool { return !a.explains(live) })
}

// instancesOf is madeFrom, or else one nil, for an Application that is not seen on the hub.
func (j *judgement) instancesOf(a *application) []*LiveApplication {
	if lives := j.madeFrom(a); len(lives) > 0 {
		return lives
	}
	return []*LiveApplication{nil}
}

func (a *application) explains(live *LiveApplication) bool {
	return template.CouldBe(a.Name, live.Name) &&
		template.CouldBe(a.destination.Name, live.Destination.Name) &&
		template.CouldBe(strings.TrimRight(a.destination.Server, "/"), strings.TrimRight(live.Destination.Server, "/"))
}

// checkLive makes the set unknown for a stray: a live Application that we would not have generated. Our idea of the set
// is then wrong. It reports whether there is none.
func (j *judgement) checkLive(had []*application) bool {
	if !j.argoCD.Deletes(j.to.set) {
		return true // Such a set keeps whatever it once made.
	}
	// Only a checkout can show an edit in Git. Without one of the state before, the live Applications are all that does.
	checksAll := !j.from.set.Equal(j.to.set) || len(j.to.git.Repos) > 0 && j.reach == everyCluster
	var strays []*LiveApplication
	if checksAll {
		strays = unexplained(j.live.All(), had)
	} else {
		strays = unexplained(j.concerned(j.live), had)
	}
	if len(strays) > 0 && !j.generatesAll() {
		// It may have been generated for another cluster. If this fails, it stays unexplained.
		all, _ := j.evaluate(j.wholeInput(j.from))
		strays = unexplained(strays, all)
	}
	for _, live := range strays {
		unknown := Unknown{IsStray: true, Why: fmt.Sprintf("it owns the Application %s, which it would not generate as things are; "+
			"wait for Argo CD to catch up, or give the repository as Argo CD sees it with --base-repo", j.nameOf(live))}
		if clusters := j.before.at(live.Destination); len(clusters) > 0 && (checksAll || j.changes(clusters[0])) {
			unknown.Cluster = refTo(clusters[0])
		}
		j.addUnknown(unknown)
	}
	return len(strays) == 0
}

// nameOf returns what may be shown of a live Application's name.
func (j *judgement) nameOf(live *LiveApplication) string {
	if j.hidesNames {
		return template.HiddenText
	}
	return live.Name
}

// concernsLive reports whether a set has Applications to check for strays, though it reads nothing that changes.
func (c *Comparison) concernsLive(set LiveSet) bool {
	return set.Applications.Len() > 0 && set.ReadsClusters() && len(c.concerned(set.Applications)) > 0
}

// concerned returns the Applications that deploy to a cluster that changes, or to the hub and are named after one.
func (c *Comparison) concerned(live LiveApplications) []*LiveApplication {
	if live.Len() == 0 {
		return nil
	}
	var found []*LiveApplication
	for _, cluster := range c.changed {
		if c.before.has(cluster) {
			for _, key := range destinationsOf(cluster) {
				found = append(found, live.at(key)...)
			}
		}
		for _, application := range live.namedAfter(template.Normalize(cluster.Name)) {
			if isOn := c.before.at(application.Destination); len(isOn) > 0 && isOn[0].IsInCluster() {
				found = append(found, application)
			}
		}
	}
	slices.SortFunc(found, func(a, b *LiveApplication) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(found)
}

// unexplained leaves out those that are being deleted.
func unexplained(live []*LiveApplication, generated []*application) []*LiveApplication {
	if len(live) == 0 {
		return nil
	}
	names := make(map[string]bool, len(generated))
	opaque := map[Destination][]*application{}
	for _, a := range generated {
		names[a.Name] = true
		if template.IsOpaque(a.Name) {
			opaque[keyOrAny(a.destination)] = append(opaque[keyOrAny(a.destination)], a)
		}
	}
	return slices.DeleteFunc(live, func(live *LiveApplication) bool {
		explains := func(a *application) bool { return a.explains(live) }
		return live.Deleting || names[live.Name] ||
			slices.ContainsFunc(opaque[live.Destination.key()], explains) ||
			slices.ContainsFunc(opaque[anyDestination], explains)
	})
}
