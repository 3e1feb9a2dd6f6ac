package review

import (
	"fmt"
	"io"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

const (
	// maxOpenLines is how many lines show before the rest is folded.
	maxOpenLines = 40
	// maxCommentBytes leaves room within GitHub's limit for a comment, which is 65,536 characters.
	maxCommentBytes = 60_000
	// fence is longer than any run of backticks in a block.
	fence = "````"
)

// WriteMarkdown writes a plan for a comment on a pull request.
// All that users wrote is inside code blocks, where it is neither markup nor a mention.
func WriteMarkdown(out io.Writer, r report.Report) error {
	c := comment{room: maxCommentBytes}
	if r.Verdict == report.VerdictNoChange {
		c.addText(headline(r))
	} else {
		c.addText("**" + headline(r) + "**")
		c.addText(counts(r.Summary))
	}

	sections := sectionsOf(r)
	open, folded := fold(sections)
	c.addBlock(open)
	c.addFolded(count(len(folded), "more line"), folded)
	c.addFolded("The long lists in full", fullLists(sections))
	if c.isCut {
		c.addText("The rest is too long for a comment. Run `fleetcluster plan` with `-o yaml` to see it all.")
	}
	_, err := fmt.Fprintln(out, strings.Join(c.paragraphs, "\n\n"))
	return err
}

// fold cuts between two sections, unless the first is too long by itself.
func fold(sections []section) (open, folded []string) {
	var lines []string
	cut := 0
	for i, s := range sections {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, s.render("")...)
		if i == 0 || len(lines) <= maxOpenLines {
			cut = min(len(lines), maxOpenLines)
		}
	}
	open = lines[:cut]
	folded = lines[cut:]
	if len(folded) > 0 && folded[0] == "" {
		folded = folded[1:]
	}
	return open, folded
}

// fullLists repeats the lines that name only some, with all the names.
func fullLists(sections []section) []string {
	var lines []string
	size := 0
	for _, s := range sections {
		for _, l := range s.lines {
			if len(l.names) > group.MaxNames && size <= maxCommentBytes {
				names := strings.Join(l.names, ", ")
				size += len(names)
				lines = append(lines, l.render("", names)...)
			}
		}
	}
	return lines
}

// comment takes lines for as long as they fit.
type comment struct {
	paragraphs []string
	room       int
	isCut      bool
}

// addText is for our own words.
func (c *comment) addText(text string) {
	c.paragraphs = append(c.paragraphs, strings.Join(wrap(text, "", ""), "\n"))
}

func (c *comment) addFolded(summary string, lines []string) {
	if len(lines) == 0 || c.isCut {
		return
	}
	c.addText("<details><summary>" + summary + "</summary>")
	c.addBlock(lines)
	c.addText("</details>")
}

func (c *comment) addBlock(lines []string) {
	if len(lines) == 0 {
		return
	}
	block := []string{fence + "diff"}
	for _, l := range lines {
		c.room -= len(l) + 1
		if c.room < 0 {
			c.isCut = true
			break
		}
		// No line can then close the block, and none gets longer.
		block = append(block, strings.ReplaceAll(l, "```", "'''"))
	}
	c.paragraphs = append(c.paragraphs, strings.Join(append(block, fence), "\n"))
}
