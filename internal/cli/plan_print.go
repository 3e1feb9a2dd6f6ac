package cli

import (
	"fmt"
	"io"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

var verdictLines = map[plan.Verdict]string{
	plan.VerdictNoChange:         "No change.",
	plan.VerdictChanges:          "There are changes. No workload is deleted.",
	plan.VerdictUnknown:          "Cannot tell whether workloads would be deleted: see the lines marked ?.",
	plan.VerdictDeletesWorkloads: "WORKLOADS WOULD BE DELETED: see the lines marked !.",
	plan.VerdictRefused:          "The operator would refuse part of this change: see the lines marked x.",
}

const notRendered = "Manifests are not rendered, so what an updated Application then deploys or prunes is not known."

func summaryOf(s plan.Summary) string {
	clusters := "clusters"
	if s.ClustersChanged == 1 {
		clusters = "cluster"
	}
	return fmt.Sprintf("%d %s changed. Applications: %d added, %d updated, %d deleted.",
		s.ClustersChanged, clusters, s.ApplicationsAdded, s.ApplicationsUpdated, s.ApplicationsDeleted)
}

func printPlan(out io.Writer, report plan.Report) error {
	var paragraphs []string
	if report.Verdict != plan.VerdictNoChange {
		paragraphs = append(paragraphs, summaryOf(report.Summary))
	}
	for _, section := range sectionsOf(report) {
		paragraphs = append(paragraphs, section.text("  "))
	}
	if report.Summary.ApplicationsUpdated > 0 {
		paragraphs = append(paragraphs, notRendered)
	}
	_, err := fmt.Fprintln(out, strings.Join(append(paragraphs, verdictLines[report.Verdict]), "\n\n"))
	return err
}

// text indents the lines under a heading.
func (s section) text(indent string) string {
	var lines []string
	if heading := s.heading(); heading != "" {
		lines = append(lines, heading)
	} else {
		indent = ""
	}
	for _, l := range s.lines {
		lines = append(lines, indent+l.String())
	}
	return strings.Join(lines, "\n")
}

// maxCommentBytes leaves room within GitHub's limit for a comment, which is 65,536 characters.
const maxCommentBytes = 60_000

// printPlanAsMarkdown has all that users wrote inside one code block, where it is neither markup nor a mention.
func printPlanAsMarkdown(out io.Writer, report plan.Report) error {
	paragraphs := []string{verdictLines[report.Verdict]}
	if report.Verdict != plan.VerdictNoChange {
		paragraphs = []string{summaryOf(report.Summary), "**" + verdictLines[report.Verdict] + "**"}
	}
	var sections []string
	for _, section := range sectionsOf(report) {
		sections = append(sections, section.text(""))
	}
	// No line can then close the block, however it starts.
	details := strings.ReplaceAll(strings.Join(sections, "\n\n"), "```", "`\\`\\`")
	shown := details
	if len(details) > maxCommentBytes {
		shown = strings.ToValidUTF8(details[:maxCommentBytes], "") + "..."
	}
	if shown != "" {
		paragraphs = append(paragraphs, "````diff\n"+shown+"\n````")
	}
	if shown != details {
		paragraphs = append(paragraphs, "The rest is too long for a comment. Run `fleetcluster plan` without `-o markdown` to see it.")
	}
	if report.Summary.ApplicationsUpdated > 0 {
		paragraphs = append(paragraphs, notRendered)
	}
	_, err := fmt.Fprintln(out, strings.Join(paragraphs, "\n\n"))
	return err
}
