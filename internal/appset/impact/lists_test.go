package impact_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"
)

func TestListItemsAreMatched(t *testing.T) {
	const (
		a, b, c = "{name: a, value: '1'}", "{name: b, value: '2'}", "{name: c, value: '3'}"
		chart   = "{repoURL: charts, chart: dns}"
		values  = "{repoURL: git, ref: values}"
	)
	parameters := func(items string) string { return "source: {helm: {parameters: [" + items + "]}}" }
	valueFiles := func(items string) string { return "source: {helm: {valueFiles: [" + items + "]}}" }
	sources := func(items string) string { return "source: null, sources: [" + items + "]" }
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"inserted": {parameters(b + "," + c), parameters(a + "," + b + "," + c),
			lines("spec.source.helm.parameters.0.value: - > 1")},
		"removed": {parameters(a + "," + b + "," + c), parameters(a + "," + c),
			lines("spec.source.helm.parameters.1.value: 2 > -")},
		"repeated":         {parameters(a + "," + a), parameters(a), lines("spec.source.helm.parameters.1.value: 1 > -")},
		"reordered":        {parameters(a + "," + b), parameters(b + "," + a), lines("spec.source.helm.parameters: a, b > b, a")},
		"text is inserted": {valueFiles("q"), valueFiles("p, q"), lines("spec.source.helm.valueFiles.0: - > p")},
		"text is reordered": {valueFiles("p, q"), valueFiles("q, p"),
			lines("spec.source.helm.valueFiles.0: p > q", "spec.source.helm.valueFiles.1: q > p")},
		"sources are reordered": {sources(values + "," + chart), sources(chart + "," + values),
			lines("spec.sources: git values, charts dns > charts dns, git values")},
		"a source moves to another repository": {sources(values + "," + chart), sources(values + ",{repoURL: oci, chart: dns}"),
			lines("spec.sources.1.repoURL: charts > oci")},
		"source becomes sources": {"source: {repoURL: git}", sources("{repoURL: git, path: app}"),
			lines("spec: source > sources")},
		"sources become source": {sources("{repoURL: git, path: app}"), "source: {repoURL: git}",
			lines("spec: sources > source")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			set := func(spec string) string { return prodSet + "template: {spec: {" + spec + "}}" }
			effect := scenario{set: set(tc.before), setAfter: set(tc.after), before: aLeft}.effect(t)
			g.Expect(effect.Applications).To(HaveLen(1))
			update := effect.Applications[0]
			var got []string
			for _, f := range update.Fields {
				got = append(got, fmt.Sprintf("%s: %s > %s", f.Path, ptr.Deref(f.Before, "-"), ptr.Deref(f.After, "-")))
			}
			g.Expect(got).To(Equal(tc.want))
			g.Expect(update.MayPrune).To(BeTrue())
			g.Expect(update.Uncertain).To(BeFalse())
		})
	}
}
