package changenote

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

func TestValuesAreOneShortLineThatShowsTheDifference(t *testing.T) {
	long := strings.Repeat("é", 500)
	for name, test := range map[string]struct {
		before, after string
		hidesBefore   bool
		want          string
	}{
		"control characters": {"a\nb", "\x1b[2J\u202e\"", false, `"a\nb" "\x1b[2J\u202e\""`},
		"a late difference":  {long + "v1", long + "v2", false, `..."` + long[:20] + `v1" ..."` + long[:20] + `v2"`},
		"a long value":       {"", long, false, `"" "` + long[:128] + `"...`},
		"a hidden value":     {long + "v1", long + "v2", true, `(hidden) "` + long[:128] + `"...`},
	} {
		change := shownChange{Change: clustersecret.Change{Before: test.before, After: test.after}, hidesBefore: test.hidesBefore}
		before, after := change.values()
		NewWithT(t).Expect(before+" "+after).To(Equal(test.want), name)
	}
}

func TestNotesFitAndCountWhatTheyLeaveOut(t *testing.T) {
	g := NewWithT(t)
	clauses := make([]string, 20)
	for i := range clauses {
		clauses[i] = strings.Repeat("é", 1000)
	}
	notes := Notes("Updated", clauses)
	g.Expect(notes).To(HaveLen(maxNotes))
	g.Expect(notes).To(HaveEach(Satisfy(func(note string) bool { return len(note) <= MaxBytes })))
	g.Expect(notes[maxNotes-1]).To(HaveSuffix("é; and 12 more, which the operator's log has"))
}
