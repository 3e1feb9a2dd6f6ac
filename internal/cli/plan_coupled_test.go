package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPlanBoundsHoldsAmongCoupledSets(t *testing.T) {
	const without = "holds are predicted without ApplicationSet all"
	flat := set{
		goTemplate: true, generator: "{clusters: {flatList: true}}", appName: "all", destination: "name: in-cluster",
		path: "{{range .clusters}}{{.metadata.labels.env}}{{end}}",
	}
	both := set{}.String() + strings.Replace(flat.String(), "name: dns}", "name: all}", 1)
	fleet := func(changed int, labels string) string {
		var manifests strings.Builder
		for i := range 201 {
			if i == changed {
				labels = `dns: "on", env: dev`
			}
			manifests.WriteString(labelled(fmt.Sprint("c", i), labels))
		}
		return manifests.String()
	}
	for name, c := range map[string]struct {
		after         string
		isHeld, notes bool
	}{
		"another set holds them all":  {after: fleet(201, "env: dev"), isHeld: true},
		"only that set could hold":    {after: fleet(201, `dns: "on"`), notes: true},
		"few enough clusters to tell": {after: fleet(25, `dns: "on"`), isHeld: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got := run(t, both+c.after, "plan", "--base", fileWith(t, both+fleet(0, "")), "-f", "-", "-o", "json")
			g.Expect(strings.Contains(got.stdout, "--removal-budget=")).To(Equal(c.isHeld), got.stderr)
			g.Expect(strings.Contains(got.stdout, without)).To(Equal(c.notes))
		})
	}
}
