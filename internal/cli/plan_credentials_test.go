package cli

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlanHidesCredentialsWhereverTheyTurnUp(t *testing.T) {
	cluster := handMade("a", "env: dev")
	annotated := func(annotations string) string { return withMetadata(cluster, "annotations: {"+annotations+"}") }
	withValue := func(source string) string {
		return strings.Replace(addOn(source, ""), "{clusters: {", "{clusters: {values: {apiToken: never-shown-1}, ", 1)
	}
	ownToken := strings.ReplaceAll(cluster, "never-shown", "another-token")
	for name, c := range map[string]change{
		"in a server": {
			both:   addOn(`path: "{{.server}}"`, ""),
			before: ownToken, after: strings.Replace(ownToken, "https://", "https://never-shown@", 1),
		},
		"another cluster's": {
			both:   handMade("b", "") + addOn(`path: "{{.metadata.annotations.note | upper | lower}}"`, ""),
			before: withMetadata(ownToken, "annotations: {note: a}"), after: withMetadata(ownToken, "annotations: {note: never-shown}"),
		},
		"in a label": {before: cluster, after: handMade("a", "env: dev, note: never-shown")},
		"a generator's value": {
			both: ownToken, before: withValue("path: a"), after: withValue(`path: "{{.values.apiToken}}"`),
		},
		"after a flag": {
			both:   ownToken,
			before: addOn("path: a", ""), after: addOn("path: a, helm: {valuesObject: {args: [--api-token, never-shown-1]}}", ""),
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(t.TempDir(), "new")
			c.code = changes
			c.expect(t)
			c.flags = []string{"-o", "json", "--emit", folder}
			c.expect(t)
			g := NewWithT(t)
			g.Expect(filesIn(g, folder)).To(HaveEach(Not(ContainSubstring("never-shown"))))
		})
	}

	t.Run("an empty value has nothing to hide", func(t *testing.T) {
		emptied := change{
			both:   addOn(`path: "{{.metadata.annotations.api_token}}"`, pruning),
			before: annotated("api_token: never-shown-1"), after: annotated(`api_token: ""`),
			code: removes, says: "api_token",
		}
		emptied.expect(t)
	})
}
