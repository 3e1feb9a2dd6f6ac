package plan

import (
	"fmt"
	"io"
	"strings"
)

var verdictLines = map[Verdict]string{
	VerdictNoChange:         "No change.",
	VerdictChanges:          "There are changes. No workload is deleted.",
	VerdictUnknown:          "Cannot tell whether workloads would be deleted: see the lines marked ?.",
	VerdictDeletesWorkloads: "WORKLOADS WOULD BE DELETED: see the lines marked !.",
	VerdictRefused:          "The operator would refuse part of this change: see the lines marked x.",
}

const notRendered = "Manifests are not rendered, so what an updated Application then deploys or prunes is not known."

func summaryOf(s Summary) string {
	clusters := "clusters"
	if s.ClustersChanged == 1 {
		clusters = "cluster"
	}
	return fmt.Sprintf("%d %s changed. Applications: %d added, %d updated, %d deleted.",
		s.ClustersChanged, clusters, s.ApplicationsAdded, s.ApplicationsUpdated, s.ApplicationsDeleted)
}

// WriteText writes a plan for people.
func (r Report) WriteText(out io.Writer) error {
	var paragraphs []string
	if r.Verdict != VerdictNoChange {
		paragraphs = append(paragraphs, summaryOf(r.Summary))
	}
	for _, section := range sectionsOf(r) {
		paragraphs = append(paragraphs, section.text("  "))
	}
	if r.Summary.ApplicationsUpdated > 0 {
		paragraphs = append(paragraphs, notRendered)
	}
	_, err := fmt.Fprintln(out, strings.Join(append(paragraphs, verdictLines[r.Verdict]), "\n\n"))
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

// WriteMarkdown writes a plan for a comment on a pull request.
// All that users wrote is inside one code block, where it is neither markup nor a mention.
func (r Report) WriteMarkdown(out io.Writer) error {
	paragraphs := []string{verdictLines[r.Verdict]}
	if r.Verdict != VerdictNoChange {
		paragraphs = []string{summaryOf(r.Summary), "**" + verdictLines[r.Verdict] + "**"}
	}
	var sections []string
	for _, section := range sectionsOf(r) {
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
	if r.Summary.ApplicationsUpdated > 0 {
		paragraphs = append(paragraphs, notRendered)
	}
	_, err := fmt.Fprintln(out, strings.Join(paragraphs, "\n\n"))
	return err
}
