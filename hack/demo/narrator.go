package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// narrator tells the story on the terminal.
type narrator struct {
	out   *os.File
	color bool
}

func newNarrator(out *os.File) narrator {
	info, err := out.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return narrator{out: out, color: terminal && os.Getenv("NO_COLOR") == ""}
}

func (n narrator) chapter(title string) { fmt.Fprintf(n.out, "\n%s\n", n.styled(bold, "== "+title)) }

func (n narrator) say(format string, args ...any) { fmt.Fprintf(n.out, "   "+format+"\n", args...) }

// show prints a command and its output, as a shell session would.
func (n narrator) show(command, output string) {
	fmt.Fprintln(n.out)
	n.say("%s", n.styled(cyan, "$ "+command))
	for line := range strings.Lines(output) {
		n.say("%s", strings.TrimRight(line, " \n"))
	}
}

// during runs work, with a sign of life for as long as it takes.
func (n narrator) during(what string, work func() error) error {
	n.say("%s ...", what)
	started, done := time.Now(), make(chan error)
	go func() { done <- work() }()
	ticker := time.NewTicker(15 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			n.say("  still at it, after %s", time.Since(started).Round(time.Second))
		}
	}
}

// style is an ANSI graphics code.
type style int

const (
	bold style = 1
	cyan style = 36
)

func (n narrator) styled(s style, text string) string {
	if !n.color {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", s, text)
}
