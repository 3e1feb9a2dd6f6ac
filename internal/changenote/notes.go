package changenote

import (
	"fmt"
	"strings"
)

const (
	// MaxBytes is the API server's limit for an event's text.
	MaxBytes = 1024
	// maxNotes keeps a commit that changes many keys of many clusters from flooding the hub with events.
	maxNotes = 8
	// endRoom is kept free for the end of the last note.
	endRoom = len("; and 1000000 more, which the operator's log has")
)

// Notes spreads clauses over the texts of as few events as they need. Each begins with the headline.
func Notes(headline string, clauses []string) []string {
	if len(clauses) == 0 {
		return []string{headline}
	}
	var notes []string
	for len(clauses) > 0 && len(notes) < maxNotes {
		count := 1
		for count < len(clauses) && len(Join(headline, clauses[:count+1])) <= MaxBytes-endRoom {
			count++
		}
		notes = append(notes, Fit(Join(headline, clauses[:count]), MaxBytes-endRoom))
		clauses = clauses[count:]
	}
	if len(clauses) > 0 {
		notes[maxNotes-1] += fmt.Sprintf("; and %d more, which the operator's log has", len(clauses))
	}
	return notes
}

// Join returns a headline with all its clauses.
func Join(headline string, clauses []string) string {
	if len(clauses) == 0 {
		return headline
	}
	return headline + ": " + strings.Join(clauses, "; ")
}

// Fit cuts a text to a number of bytes, between two characters.
func Fit(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
