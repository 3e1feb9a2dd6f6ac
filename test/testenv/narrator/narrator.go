// Package narrator tells the story of a demo on the terminal.
package narrator

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Narrator prints chapters, remarks and commands.
type Narrator struct {
	out   *os.File
	color bool
}

// New returns a Narrator that uses colour if out is a terminal.
func New(out *os.File) Narrator {
	info, err := out.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return Narrator{out: out, color: terminal && os.Getenv("NO_COLOR") == ""}
}

// Chapter prints a heading.
func (n Narrator) Chapter(title string) { fmt.Fprintf(n.out, "\n%s\n", n.styled(bold, "== "+title)) }

// Say prints one line.
func (n Narrator) Say(format string, args ...any) { fmt.Fprintf(n.out, "   "+format+"\n", args...) }

// Show prints a command and its output, as a shell session would.
func (n Narrator) Show(command, output string) {
	fmt.Fprintln(n.out)
	n.Say("%s", n.styled(cyan, "$ "+command))
	for line := range strings.Lines(output) {
		n.Say("%s", strings.TrimRight(line, " \n"))
	}
}

// During runs work, with a sign of life for as long as it takes.
func (n Narrator) During(what string, work func() error) error {
	n.Say("%s ...", what)
	started, done := time.Now(), make(chan error)
	go func() { done <- work() }()
	ticker := time.NewTicker(15 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			n.Say("  still at it, after %s", time.Since(started).Round(time.Second))
		}
	}
}

// style is an ANSI graphics code.
type style int

const (
	bold style = 1
	cyan style = 36
)

func (n Narrator) styled(s style, text string) string {
	if !n.color {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", s, text)
}
