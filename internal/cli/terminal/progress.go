package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// eraseLine returns to the start of the line, and clears it.
const eraseLine = "\r\x1b[K"

// Progress is one line that is written over. It prints nothing unless its output is a terminal.
type Progress struct{ Out io.Writer }

// Show replaces the line.
func (p Progress) Show(text string) {
	width, isTerminal := p.width()
	if isTerminal {
		// A line that wraps could not be erased.
		fmt.Fprintf(p.Out, "%s%.*s", eraseLine, width-1, Printable(text))
	}
}

// Clear erases the line.
func (p Progress) Clear() { p.Show("") }

func (p Progress) width() (width int, isTerminal bool) {
	const usualWidth = 80
	file, isFile := p.Out.(*os.File)
	if !isFile {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return cmp.Or(width, usualWidth), err == nil
}
