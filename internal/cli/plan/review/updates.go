package review

import (
	"cmp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// maxUpdatesPerSet is how many groups of one set's Applications have their values shown. A value that differs on each
// cluster would otherwise fill the page.
const maxUpdatesPerSet = 10

// updated is one Application that is updated. cluster is nil if it has none.
type updated struct {
	*report.ApplicationChange
	cluster *report.Cluster
}

// update is some Applications of one set, with the changes that all of them share.
type update struct {
	changes      []string
	applications []updated
}

// updateSections shows each new value once, with the clusters that get it.
func updateSections(r report.Report, groups *group.Namer) []section {
	var sections []section
	for set, applications := range updatedBySet(r).All() {
		updates := updatesOf(applications)
		slices.SortStableFunc(updates, func(a, b update) int { return cmp.Compare(len(b.applications), len(a.applications)) })
		if len(updates) > maxUpdatesPerSet+1 {
			updates = append(updates[:maxUpdatesPerSet:maxUpdatesPerSet], otherUpdates(updates[maxUpdatesPerSet:]))
		}
		for _, u := range updates {
			sections = append(sections, u.section(set, groups))
		}
	}
	return sections
}

func updatedBySet(r report.Report) *group.Ordered[string, updated] {
	bySet := &group.Ordered[string, updated]{}
	add := func(cluster *report.Cluster, effects []report.SetEffect) {
		for _, effect := range effects {
			for i, application := range effect.Applications {
				if len(application.Values) > 0 {
					bySet.Add(effect.Name, updated{&effect.Applications[i], cluster})
				}
			}
		}
	}
	for i, cluster := range r.Clusters {
		add(&r.Clusters[i], cluster.ApplicationSets)
	}
	add(nil, r.ApplicationSets)
	return bySet
}

// groupByChange has an Application once for each of its changes.
func groupByChange(applications []updated) *group.Ordered[string, updated] {
	var equal group.Ordered[string, updated]
	var last report.FieldChange
	var changes []string
	for _, application := range applications {
		for _, value := range application.Values {
			if !value.Equal(last) { // Most are the same as the one before.
				last = value
				changes = slices.Compact(describeValue(value))
			}
			for _, change := range changes {
				equal.Add(change, application)
			}
		}
	}
	var alike group.Ordered[string, updated]
	for change, sharing := range equal.All() {
		cluster := sharing[0].cluster
		if cluster != nil && cluster == sharing[len(sharing)-1].cluster { // They are in the order of their clusters.
			change = group.WithoutOwnName(change, cluster.Name)
		}
		alike.Add(change, sharing...)
	}
	return &alike
}

// updatesOf groups the changes that have the same Applications.
func updatesOf(applications []updated) []update {
	byChange := groupByChange(applications)
	var byApplications group.Ordered[string, string]
	for change, sharing := range byChange.All() {
		byApplications.Add(strings.Join(applicationNames(sharing), "\x00"), change)
	}
	var updates []update
	for _, changes := range byApplications.All() {
		updates = append(updates, update{changes: changes, applications: group.WithoutRepeats(byChange.Of(changes[0]))})
	}
	return updates
}

// otherUpdates sums up those that are not shown.
func otherUpdates(updates []update) update {
	var applications []updated
	var fields []string
	for _, u := range updates {
		applications = append(applications, u.applications...)
		for _, change := range u.changes {
			field, _, _ := strings.Cut(change, " ")
			fields = append(fields, field)
		}
	}
	change := "has other values in " + group.SomeOf(group.WithoutRepeats(fields)) + "; -o yaml shows them"
	return update{changes: []string{change}, applications: group.WithoutRepeats(applications)}
}

func (u update) section(set string, groups *group.Namer) section {
	var clusters []*report.Cluster
	var byOutcome group.Ordered[outcome, updated]
	for _, application := range u.applications {
		if application.cluster != nil {
			clusters = append(clusters, application.cluster)
		}
		byOutcome.Add(outcomeOf(application.ApplicationChange), application)
	}

	var s section
	var members []group.Cluster
	for _, cluster := range group.WithoutRepeats(clusters) {
		members = append(members, memberOf(cluster))
	}
	who, _ := groups.Name(members)
	for _, change := range u.changes {
		s.headings = append(s.headings, who+": "+set+" "+group.WithOwnName(change, members))
	}
	for o, applications := range byOutcome.All() {
		s.lines = append(s.lines, o.line(set, applicationNames(applications)))
	}
	return s
}

// outcome is what follows from an update.
type outcome struct {
	uncertain, mayPrune bool
	note                string
}

func outcomeOf(application *report.ApplicationChange) outcome {
	o := outcome{uncertain: application.Uncertain, mayPrune: application.MayPrune}
	if !application.DeletesWorkloads { // That is told with the cluster.
		o.note = application.Note
	}
	return o
}

func (o outcome) line(set string, applications []string) line {
	l := line{mark: markChanged, text: "is updated by ApplicationSet " + set, names: applications}
	if o.uncertain {
		l.text = "may be updated by ApplicationSet " + set
	}
	if o.mayPrune {
		l.rest = ", and may prune"
	}
	if o.note != "" {
		l.rest += "; " + o.note
	}
	return l
}

func applicationNames(applications []updated) []string {
	names := make([]string, len(applications))
	for i, application := range applications {
		names[i] = application.Name
	}
	return names
}
