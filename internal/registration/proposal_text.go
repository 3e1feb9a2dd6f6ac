package registration

import (
	"fmt"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// The CRD's limits for the lists in status.removal.
const (
	maxListed     = 64
	maxListedText = 1024
	maxKeptLabels = 1024
)

// openings are how status.removal.changes begins to tell of each kind of change.
var openings = map[v1alpha1.RemovalKind]string{
	v1alpha1.RemovalKindCluster:    "the connection leads to another cluster",
	v1alpha1.RemovalKindDrain:      "the cluster is drained",
	v1alpha1.RemovalKindRegister:   "the cluster is registered",
	v1alpha1.RemovalKindUnregister: "the cluster is unregistered",
	v1alpha1.RemovalKindServer:     "the server",
	v1alpha1.RemovalKindProject:    "the project",
	v1alpha1.RemovalKindLabel:      "label",
	v1alpha1.RemovalKindAnnotation: "annotation",
}

// kindsInSentences reads a removal that 0.2.0 stored, which has no kinds.
func kindsInSentences(changes []string) []v1alpha1.RemovalKind {
	var kinds []v1alpha1.RemovalKind
	for kind, opening := range openings {
		if slices.ContainsFunc(changes, func(change string) bool { return strings.HasPrefix(change, opening) }) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// describe returns a proposal as status shows it, but for its ID, its time and its state.
func (p proposal) describe(redactor *strings.Replacer) v1alpha1.Removal {
	var changes []string
	for _, kind := range p.kinds() {
		switch kind {
		case v1alpha1.RemovalKindCluster, v1alpha1.RemovalKindDrain, v1alpha1.RemovalKindRegister, v1alpha1.RemovalKindUnregister:
			changes = append(changes, openings[kind])
		default: // The diff tells of it.
		}
	}
	for _, change := range p.diff {
		changes = append(changes, describeChange(change))
	}
	var applications []string
	for _, application := range describeCost(p.cost) {
		applications = append(applications, redactor.Replace(application))
	}
	return v1alpha1.Removal{
		Kinds:        p.kinds(),
		Changes:      cut(changes),
		Applications: cut(applications),
		KeptLabels:   labelsLost(p.diff),
		Unrestorable: p.unrestorable,
	}
}

func describeChange(change clustersecret.Change) string {
	isLabel := change.Field == clustersecret.FieldLabels
	switch {
	case change.Field == clustersecret.FieldServer:
		return "the server becomes " + clustersecret.Printable(change.After)
	case change.Field == clustersecret.FieldProject:
		return fmt.Sprintf("the project becomes %q", change.After)
	case isLabel && change.Dropped:
		return "label " + change.Key + " is dropped"
	case isLabel:
		return fmt.Sprintf("label %s becomes %q", change.Key, change.After)
	case change.Dropped:
		return "annotation " + change.Key + " is dropped"
	default:
		return "annotation " + change.Key + " changes" // Its value can be too long for status.
	}
}

// describeCost names the Applications at stake, the worst off first.
func describeCost(cost removal.Cost) []string {
	var lost, left []string
	for _, change := range cost.Applications {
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
	for _, doubt := range cost.Doubts {
		lost = append(lost, fmt.Sprintf("perhaps those of ApplicationSet %s (%s)", doubt.ApplicationSet, doubt.Why))
	}
	if cost.Unseen != nil {
		lost = append(lost, describeUnseen(cost.Unseen))
	}
	for _, name := range cost.Stranded {
		left = append(left, name+" (it loses its cluster)")
	}
	return append(lost, left...)
}

func describeUnseen(why error) string {
	return fmt.Sprintf("perhaps some that cannot be seen (%v)", why)
}

func labelsLost(diff clustersecret.Diff) map[string]v1alpha1.LabelValue {
	lost := map[string]v1alpha1.LabelValue{}
	for _, change := range diff.Of(clustersecret.FieldLabels) {
		if !change.Added && len(lost) < maxKeptLabels {
			lost[change.Key] = v1alpha1.LabelValue(change.Before)
		}
	}
	return lost
}

// cut makes a list fit in status.
func cut(list []string) []string {
	if len(list) > maxListed {
		more := fmt.Sprintf("and %d more", len(list)-maxListed+1)
		list = append(slices.Clone(list[:maxListed-1]), more)
	}
	var fitting []string
	for _, text := range list {
		fitting = append(fitting, problem.Truncate(text, maxListedText))
	}
	return fitting
}

// summarise keeps a message short enough for what comes after it to fit.
func summarise(list []string) string {
	return problem.List(list, func(text string) string {
		if start := problem.Truncate(text, 180); start != text {
			return start + "..."
		}
		return text
	})
}
