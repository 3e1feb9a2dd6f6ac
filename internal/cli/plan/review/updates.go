package review

import (
	"cmp"
	"slices"
	"strings"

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
func updateSections(r report.Report, groups *groupNamer) []section {
	var sections []section
	for set, applications := range updatedBySet(r).all() {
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

func updatedBySet(r report.Report) *grouping[string, updated] {
	bySet := &grouping[string, updated]{}
	add := func(cluster *report.Cluster, effects []report.SetEffect) {
		for _, effect := range effects {
			for i, application := range effect.Applications {
				if len(application.Values) > 0 {
					bySet.add(effect.Name, updated{&effect.Applications[i], cluster})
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
func groupByChange(applications []updated) *grouping[string, updated] {
	var equal grouping[string, updated]
	var last report.FieldChange
	var changes []string
	for _, application := range applications {
		for _, value := range application.Values {
			if !value.Equal(last) { // Most are the same as the one before.
				last = value
				changes = slices.Compact(describeValue(value))
			}
			for _, change := range changes {
				equal.add(change, application)
			}
		}
	}
	var alike grouping[string, updated]
	for change, sharing := range equal.all() {
		if cluster := sharing[0].cluster; cluster == sharing[len(sharing)-1].cluster { // They are in the order of their clusters.
			change = withoutOwnName(change, cluster)
		}
		alike.add(change, sharing...)
	}
	return &alike
}

// updatesOf groups the changes that have the same Applications.
func updatesOf(applications []updated) []update {
	byChange := groupByChange(applications)
	var byApplications grouping[string, string]
	for change, sharing := range byChange.all() {
		byApplications.add(strings.Join(applicationNames(sharing), "\x00"), change)
	}
	var updates []update
	for _, changes := range byApplications.all() {
		updates = append(updates, update{changes: changes, applications: withoutRepeats(byChange.members[changes[0]])})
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
	change := "has other values in " + someOf(withoutRepeats(fields)) + "; -o yaml shows them"
	return update{changes: []string{change}, applications: withoutRepeats(applications)}
}

func (u update) section(set string, groups *groupNamer) section {
	var clusters []*report.Cluster
	var byOutcome grouping[outcome, updated]
	for _, application := range u.applications {
		if application.cluster != nil {
			clusters = append(clusters, application.cluster)
		}
		byOutcome.add(outcomeOf(application.ApplicationChange), application)
	}

	var s section
	clusters = withoutRepeats(clusters)
	group, _ := groups.name(clusters)
	for _, change := range u.changes {
		s.headings = append(s.headings, group+": "+set+" "+withOwnName(change, clusters))
	}
	for o, applications := range byOutcome.all() {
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
