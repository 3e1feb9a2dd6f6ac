package impact_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

var costlyTemplates = map[string]string{
	"a long loop":             `{{range 1000000000000}}{{end}}`,
	"nested loops":            `{{range until 1000}}{{range until 1000}}{{range until 1000}}{{end}}{{end}}{{end}}`,
	"a loop with a long body": `{{range 1000000}}` + strings.Repeat(`{{$_ := 1}}`, 5000) + `{{end}}`,
	"a loop that sorts":       `{{$m := split "," (repeat 20000 ",")}}{{range 1000000}}{{range $m}}{{break}}{{end}}{{end}}`,
	"long output":             `{{range 100000}}` + strings.Repeat("x", 1000) + `{{end}}`,
	"a doubling string":       `{{$s := "x"}}{{range 64}}{{$s = print $s $s}}{{end}}`,
	"a doubling list":         `{{$l := list}}{{range 64}}{{$l = list $l $l}}{{end}}{{$l}}`,
	"doubling from the top":   `{{$top := dict}}{{$m := $top}}{{range 64}}{{$n := dict}}{{$_ := set $m "a" $n}}{{$_ := set $m "b" $n}}{{$m = $n}}{{end}}{{$top}}`,
	"a map that holds itself": `{{$m := dict}}{{set $m "m" $m}}`,
	"recursion":               `{{define "r"}}{{template "r"}}{{template "r"}}{{end}}{{template "r"}}`,
	"recursion of the whole":  strings.Repeat(`{{if 1}}`, 500) + `{{template "base"}}` + strings.Repeat(`{{end}}`, 500),
	"tpl in a loop":           `{{range 1000000}}{{tpl "{{1}}" $}}{{end}}`,
	"repeat":                  `{{repeat 9000000000000000000 "xx"}}`,
	"until":                   `{{until -9223372036854775808}}`,
	"seq":                     `{{seq 9000000000}}`,
	"indent":                  `{{indent 100000 (repeat 100000 "\n")}}`,
	"replace":                 `{{$s := repeat 100000 "x"}}{{replace "" $s $s}}`,
	"join":                    `{{join (repeat 100000 "x") (until 50000)}}`,
	"uniq":                    `{{uniq (until 100000)}}`,
	"a wide verb":             `{{printf "%999999v" (until 10000)}}`,
	"a repeated verb":         `{{printf (repeat 50000 "%[1]s") (repeat 400000 "x")}}`,
	"a large pattern":         `{{regexMatch (repeat 100 "a{1000}") (repeat 900000 "a")}}`,
	"a quadratic search":      `{{regexFindAll "a*b|a" (repeat 900000 "a") -1}}`,
	"aliases":                 `{{fromYaml (print "a: &a " (repeat 400000 "x") "\nb: [" (repeat 50000 "*a,") "]")}}`,
	"deep indentation":        `{{print (repeat 9000 "[") (repeat 9000 "]") | fromJson | toPrettyJson}}`,
	"a huge template":         strings.Repeat(`{{if 1}}`, 100000),
}

func TestCostlySetsAreUnknownAndCheap(t *testing.T) {
	many := `{list: {elementsYaml: '[` + strings.Repeat("{x: z},", 300) + `]'}}`
	specs := map[string]string{
		"too many rows":   generators(matrix(matrix(many, many), many)),
		"many generators": generators(slices.Repeat([]string{matrix(many, many)}, 50)...),
		"large rows":      generators(matrix(matrix(many, many), `{list: {elements: [{big: `+strings.Repeat("x", 100000)+`}]}}`)) + deploys("{{big}}{{big}}", "app"),
		"costly rows":     goTemplate + generators(matrix(many, many)) + deploys("{{range 100000}}{{end}}", "app"),
	}
	for name, template := range costlyTemplates {
		specs[name] = goTemplate + prodSet + deploys(template, "app")
	}
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			was, is := parse(t, prodSet), parse(t, spec)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			effect := impact.Compare(impact.Change{Before: generate.State{Clusters: inProd}, After: generate.State{Clusters: inProd}}).Of(impact.LiveSet{Set: was}, is)
			runtime.ReadMemStats(&after)

			g := NewWithT(t)
			g.Expect(describe(effect)).To(ConsistOf(MatchRegexp(`(?s)^Unknown.*(too many steps|more than \d+|larger than)`)))
			g.Expect(after.TotalAlloc-before.TotalAlloc).To(BeNumerically("<", 400<<20), "bytes allocated, garbage included")
		})
	}
}

func TestALargeFleetFitsTheSteps(t *testing.T) {
	apps := `{list: {elementsYaml: '[{{ range until 20 }}{app: app{{ . }}},{{ end }}]'}}`
	set := parse(t, goTemplate+generators(matrix(prodClusters, apps))+deploys("{{.name}}-{{.app | lower}}", "{{.app}}")+
		patch("spec:\n  source:\n    helm:\n      valuesObject: {{ toJson .metadata }}\n"))
	g := NewWithT(t)
	g.Expect(generate.Applications(set, generate.State{Clusters: thousandClusters()}, generate.ArgoCD{})).To(HaveLen(20_000))
}

func FuzzCompare(f *testing.F) {
	for seed := range uint64(40) {
		c := drawChange(seed)
		f.Add(toJSON(c.SetBefore), toJSON(asPlugins(c.SetAfter)), "app: web", seed)
	}
	f.Fuzz(func(t *testing.T, before, after []byte, file string, seed uint64) {
		c := drawChange(seed)
		c.Repo["apps/web/config.yaml"], c.Edits = file, []generate.InventoryEdit{{Before: "app: old", After: file, Key: "config.yaml"}}
		was, is, live := generate.Parse(before), generate.Parse(after), []impact.LiveApplication{liveOn("alpha-web", "alpha")}
		g := NewWithT(t)
		for _, withRepo := range []bool{true, false} {
			effect := c.compare(withRepo).Of(impact.NewLiveSet(was, live), is)
			g.Expect(c.compare(withRepo).Of(impact.NewLiveSet(was, live), is)).To(Equal(effect), "the answer is the same each time")
			g.Expect(c.compare(withRepo).Of(impact.LiveSet{}, is).DeletesWorkloads()).To(BeFalse(), "a new set deletes nothing")
		}
	})
}

// FuzzTemplate gives the fuzzer a template as text. Within FuzzCompare's JSON, few of its edits would reach one.
func FuzzTemplate(f *testing.F) {
	for _, template := range []string{
		"{{name}}-{{metadata.labels.env}}", `{{index .metadata.labels "env" | default "a" | upper}}`, `{{dig "a" "b" .values | printf "%5s"}}`,
		`{{range $k, $v := .metadata.labels}}{{if hasPrefix "e" $k}}{{$v}}{{else}}{{tpl "{{.name}}" $}}{{end}}{{end}}`,
		`spec: {source: {helm: {valuesObject: {{ toJson (fromYaml "a: [1]") }}}}}`, `{{define "a"}}{{regexReplaceAll "a+" . "b"}}{{end}}{{template "a" .name}}`,
	} {
		f.Add(template, true)
		f.Add(template, false)
	}
	f.Fuzz(func(t *testing.T, template string, isGoTemplate bool) {
		g := NewWithT(t)
		name := "{{name}}"
		if isGoTemplate {
			name = "{{.name}}"
		}
		for _, texts := range [][2]string{{template, "{}"}, {"app", template}} {
			set := generate.Parse(fmt.Appendf(nil, `{"metadata": {"name": "a"}, "spec": {"goTemplate": %t, "generators": [{"clusters": {}}],
				"template": {"metadata": {"name": %q}, "spec": {"source": {"path": %s}}}, "templatePatch": %s}}`,
				isGoTemplate, name, toJSON(texts[0]), toJSON(texts[1])))
			state := generate.State{Clusters: inProd}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			effect := impact.Compare(impact.Change{Before: state, After: state}).Of(impact.LiveSet{Set: set}, set)
			generated, err := generate.Applications(set, state, generate.ArgoCD{})
			runtime.ReadMemStats(&after)

			g.Expect(effect.DeletesWorkloads()).To(BeFalse(), "nothing goes if nothing changes")
			g.Expect(err != nil || len(generated) == len(inProd)+1).To(BeTrue(), "each cluster and Argo CD's own get an Application, or the set says why not")
			g.Expect(after.TotalAlloc-before.TotalAlloc).To(BeNumerically("<", 1<<30), "bytes allocated, garbage included")
		}
	})
}
