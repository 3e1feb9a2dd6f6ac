package review

import (
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// waveLines has the order in which a cluster's labels come or go.
func waveLines(cluster *report.Cluster) []line {
	var lines []line
	for i, wave := range cluster.Waves {
		name := fmt.Sprintf("wave %d of %d", i+1, len(cluster.Waves))
		lines = append(lines, waveLine(name, wave))
		if len(wave.Early) > 0 {
			text := labelsText(wave.Early) + " cannot be held back, and will come with " + name
			lines = append(lines, line{mark: markNote, text: text})
		}
	}
	for i, step := range cluster.Drain {
		lines = append(lines, drainLine(step, i == 0))
	}
	for _, miss := range cluster.WaveNearMisses {
		text := fmt.Sprintf("label %s nearly matches %s of wave %d, which matches no label", miss.Label, miss.Glob, miss.Wave)
		lines = append(lines, line{mark: markNote, text: text})
	}
	return lines
}

// waveLine does not name the labels that a cluster has already, as those would keep it apart from the others.
func waveLine(name string, wave report.Wave) line {
	if len(wave.Added) == 0 {
		return withApplications(name+" adds no label", wave.WaveApplications)
	}
	return withApplications(name+" adds "+labelsText(wave.Added), wave.WaveApplications)
}

func drainLine(step report.DrainStep, isFirst bool) line {
	text := "then it takes off "
	if isFirst {
		text = "the drain first takes off "
	}
	if step.Wave > 0 {
		text += fmt.Sprintf("wave %d: ", step.Wave)
	} else {
		text += "what is in no wave: "
	}
	return withApplications(text+labelsText(step.Labels), step.WaveApplications)
}

func withApplications(text string, of report.WaveApplications) line {
	l := line{mark: markNote, text: text, names: slices.Clone(of.Applications)}
	if len(of.UnevaluatedSets) > 0 {
		l.rest = "; the Applications of " + setsText(of.UnevaluatedSets) + " cannot be named"
	}
	return l
}

func labelsText(keys []string) string {
	if len(keys) == 1 {
		return "label " + keys[0]
	}
	return "labels " + group.SomeOf(keys)
}
