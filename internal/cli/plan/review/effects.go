package review

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// clusterlessSections has what concerns no cluster that Argo CD knows.
func clusterlessSections(effects []report.SetEffect) []section {
	var stopped, others section
	for _, effect := range effects {
		if effect.Stops != "" {
			stopped.lines = append(stopped.lines, stopLine(effect))
		}
		effect.Stops = ""
		others.lines = append(others.lines, effectLines([]report.SetEffect{effect})...)
	}
	if len(others.lines) > 0 {
		others.headings = []string{"other Applications: on no known cluster"}
	}
	return []section{stopped, others}
}

// wording is a line without its names.
type wording struct {
	mark       mark
	text, rest string
}

// effectLines puts on one line the Applications of a set that fare alike.
func effectLines(effects []report.SetEffect) []line {
	var lines []line
	for _, effect := range effects {
		var alike group.Ordered[wording, string]
		for _, application := range effect.Applications {
			if application.RenamedFrom == "" && !isPlainUpdate(application) {
				alike.Add(wordingOf(effect.Name, application), shownName(application))
			}
		}
		for _, invalid := range effect.Invalid {
			alike.Add(invalidWording(effect.Name, invalid.Reason), invalid.Name)
		}
		for w, names := range alike.All() {
			lines = append(lines, line{mark: w.mark, text: w.text, names: names, rest: w.rest})
		}
		lines = append(lines, droppedKeyLines(effect)...)
		if effect.Stops != "" {
			lines = append(lines, stopLine(effect))
		}
		if effect.Unknown != "" {
			text := "cannot evaluate ApplicationSet " + effect.Name + ": " + effect.Unknown
			lines = append(lines, line{mark: markUnknown, text: text})
		}
	}
	return lines
}

// isPlainUpdate reports whether its values say all that there is to say.
func isPlainUpdate(application report.ApplicationChange) bool {
	return len(application.Values) > 0 && !application.DeletesWorkloads
}

func shownName(application report.ApplicationChange) string {
	if application.RenamedTo != "" {
		return arrow(application.Name, application.RenamedTo)
	}
	return application.Name
}

func wordingOf(set string, application report.ApplicationChange) wording {
	w := wording{mark: markRemoves}
	switch {
	case application.Action == impact.Added:
		w = wording{mark: markJoins, text: "joins ApplicationSet " + set}
	case application.Action == impact.Updated && application.Uncertain:
		w = wording{mark: markChanged, text: "may be updated by ApplicationSet " + set}
	case application.Action == impact.Updated:
		w = wording{mark: markChanged, text: "is updated by ApplicationSet " + set}
	case application.RenamedTo != "":
		w.text = "is renamed by ApplicationSet " + set
	default:
		w.text = "leaves ApplicationSet " + set
	}
	switch {
	case application.DeletesWorkloads:
		w.mark = markDeletes
		w.rest = ", which DELETES its workloads"
	case application.MayBeDeleted:
		w.mark = markRemoves
	case application.Action == report.ApplicationKept:
		w.mark = markChanged
	}
	if application.Spared != "" && !application.DeletesWorkloads {
		w.rest += "; workloads stay, as " + application.Spared
	}
	if application.MayPrune && !application.DeletesWorkloads {
		w.rest += ", and may prune"
	}
	if application.Note != "" {
		w.rest += "; " + application.Note
	}
	return w
}

func invalidWording(set string, reason impact.RefusalReason) wording {
	if reason == report.NameOfAnotherSet {
		return wording{
			mark: markRemoves,
			text: "ApplicationSet " + set + " reports a duplicate name",
			rest: ", as another ApplicationSet owns that Application; give it another name",
		}
	}
	if reason == impact.DuplicateName {
		return wording{
			mark: markRemoves,
			text: "ApplicationSet " + set + " reports a duplicate name",
			rest: ", and adds nothing; put the cluster's name in the Application's",
		}
	}
	return wording{
		mark: markRemoves,
		text: "ApplicationSet " + set + " reports an invalid name",
		rest: ", and does not create it; use at most 253 lower-case letters, digits, dots and hyphens",
	}
}

func droppedKeyLines(effect report.SetEffect) []line {
	var lines []line
	for _, key := range effect.DroppedKeys {
		lines = append(lines, line{mark: markRemoves, text: "loses " + key + ", which ApplicationSet " + effect.Name + " reads"})
	}
	isEmptied := func(application report.ApplicationChange) bool { return application.Emptied }
	if len(lines) == 0 && slices.ContainsFunc(effect.Applications, isEmptied) {
		text := "ApplicationSet " + effect.Name + " reads a key that is not there, and leaves a value empty or unresolved"
		lines = append(lines, line{mark: markRemoves, text: text})
	}
	return lines
}

func stopLine(effect report.SetEffect) line {
	return line{
		mark: markRemoves,
		text: "ApplicationSet " + effect.Name + " stops generating, for all clusters: " + effect.Stops,
		rest: "; Argo CD leaves its Applications as they are until that is fixed",
	}
}
