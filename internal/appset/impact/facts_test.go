package impact_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// perFolder has an Application for each cluster and each folder of a repository.
var perFolder = goTemplate + generators(matrix(prodClusters, gitFolders)) +
	`template: {metadata: {name: '{{.name}}-{{.path.basename}}'}, spec: {source: {path: '{{.path.path}}/v1/{{.path.basename}}'}}}`

func TestAnUpdateHasItsValues(t *testing.T) {
	g := NewWithT(t)
	s := scenario{set: perFolder, edit: []string{"v1/{{.path.basename}}'", "v2/{{.path.basename}}', chart: web"}, before: onlyA}
	g.Expect(s.effect(t).Applications).To(HaveExactElements(And(HaveField("Before", BeNil()), HaveField("Fields", []impact.FieldChange{
		{Path: "spec.source.chart", After: new("web")},
		{Path: "spec.source.path", Before: new("{{.path.path}}/v1/{{.path.basename}}"), After: new("{{.path.path}}/v2/{{.path.basename}}")},
	}))))

	s.keepManifests = true
	change := s.effect(t).Applications[0]
	g.Expect(template.TextAt(change.Before, "spec", "source", "path")).To(Equal("{{.path.path}}/v1/{{.path.basename}}"))
	g.Expect(template.TextAt(change.After, "spec", "source", "chart")).To(Equal("web"))
}

func TestWhatIsOpaqueIsNotTakenForCertain(t *testing.T) {
	type fact struct {
		name               string
		uncertain, atLeast bool
	}
	const pattern = "a-{{.path.basename}}"
	keepsDot := patch("{{- $all := . }}\nspec:\n  source:\n    targetRevision: '{{ $all.path.basename }}'")
	for name, test := range map[string]struct {
		scenario
		want []fact
	}{
		"an addition":       {scenario{set: perFolder, after: onlyA}, []fact{{pattern, false, true}}},
		"with a checkout":   {scenario{set: perFolder, after: onlyA, repo: files{"apps/db/x": ""}}, []fact{{"a-db", false, false}}},
		"a deletion":        {scenario{set: perFolder, before: onlyA, after: fleet(cluster("a"))}, []fact{{pattern, false, true}}},
		"a certain update":  {scenario{set: perFolder, edit: []string{"v1", "v2"}, before: onlyA}, []fact{{pattern, false, true}}},
		"a possible update": {scenario{set: perFolder + "\n" + keepsDot, before: onlyA, after: aLabelled[:1]}, []fact{{pattern, true, true}}},
		"live Applications give the number": {
			scenario{set: perFolder, edit: []string{"v1", "v2"}, before: onlyA, live: []impact.LiveApplication{liveOn("a-db", "a"), liveOn("a-web", "a")}},
			[]fact{{"a-db", false, false}, {"a-web", false, false}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []fact
			for _, change := range test.effect(t).Applications {
				got = append(got, fact{change.Name, change.Uncertain, change.AtLeast})
			}
			NewWithT(t).Expect(got).To(Equal(test.want))
		})
	}
}

func TestRenames(t *testing.T) {
	addOns := func(source string) string {
		return generators(matrix(prodClusters, `{list: {elements: [{app: dns}, {app: old}]}}`)) +
			`template: {metadata: {name: '{{name}}-{{app}}'}, spec: {source: ` + source + `}}`
	}
	oneChart := addOns(`{helm: {values: '{{app}}'}}`)
	named := prodSet + `template: {metadata: {name: '{{name}}-app'}, spec: {source: {path: 'clusters/{{name}}', targetRevision: v1}}}`
	eu := cluster("eu", "env=prod")
	for name, test := range map[string]struct {
		scenario
		want []string
	}{
		"the template's name":       {scenario{set: named, edit: []string{"-app", "-web"}, before: inProd}, lines("a-app a-web", "b-app b-web")},
		"and its revision":          {scenario{set: named, edit: []string{"-app", "-web", "v1", "v2"}, before: onlyA}, lines("a-app a-web")},
		"and its path":              {scenario{set: named, edit: []string{"-app", "-web", "clusters/", "web/"}, before: onlyA}, nil},
		"the cluster's name":        {scenario{set: named, before: fleet(eu), after: fleet(with(eu, "name", "eu-1"))}, lines("eu-app eu-1-app")},
		"and its Secret's":          {scenario{set: named, before: fleet(eu), after: fleet(with(cluster("west", "env=prod"), "server", "https://eu.example.com"))}, lines("eu-app west-app")},
		"another cluster":           {scenario{set: prodSet, before: onlyA, after: inProd[1:]}, nil},
		"another add-on":            {scenario{set: addOns(`{path: '{{app}}'}`), edit: []string{"old", "new"}, before: onlyA}, nil},
		"another of the same chart": {scenario{set: oneChart, edit: []string{"old", "new"}, before: onlyA}, nil},
		"all add-ons of that chart": {scenario{set: oneChart, edit: []string{"{{name}}-", "{{name}}."}, before: onlyA}, lines("a-dns a.dns", "a-old a.old")},
	} {
		t.Run(name, func(t *testing.T) {
			var to, from []string
			for _, change := range test.effect(t).Applications {
				if change.RenamedTo != "" {
					to = append(to, change.Name+" "+change.RenamedTo)
				}
				if change.RenamedFrom != "" {
					from = append(from, change.RenamedFrom+" "+change.Name)
				}
			}
			NewWithT(t).Expect([][]string{to, from}).To(HaveEach(Equal(test.want)))
		})
	}
}

func TestHasClusters(t *testing.T) {
	flat := goTemplate + generators(`{clusters: {flatList: true}}`) + deploys("all", "app")
	for name, test := range map[string]struct {
		scenario
		want bool
	}{
		"a deleted set":         {scenario{set: prodSet, setAfter: none, before: inProd}, true},
		"that selects none":     {scenario{set: prodSet, setAfter: none, before: fleet(cluster("a"))}, false},
		"or only Argo CD's own": {scenario{set: generators(`{clusters: {}}`), setAfter: none}, false},
		"a flatList":            {scenario{set: flat, setAfter: none, before: inProd}, true},
		"of no Secret":          {scenario{set: flat, setAfter: none}, false},
		"a new set that fails":  {scenario{set: none, setAfter: goTemplate + prodSet + deploys("{{", "app"), before: inProd}, true},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(test.effect(t).HasClusters).To(Equal(test.want)) })
	}
}

func TestMayPrune(t *testing.T) {
	set := prodSet + `template: {spec: {source: {path: v1}, syncPolicy: {automated: {prune: true, allowEmpty: false, enabled: true}, syncOptions: [Validate=false]}}}` + "\n"
	newPath := []string{"v1", "v2"}
	manual := []impact.LiveApplication{liveOn("a-app", "a")}
	pruning := []impact.LiveApplication{liveOn("a-app", "a")}
	pruning[0].Prunes = true
	for name, test := range map[string]struct {
		scenario
		want bool
	}{
		"a new path":                    {scenario{set: set, edit: newPath}, true},
		"while pruning is turned off":   {scenario{set: set, edit: []string{"v1", "v2", "enabled: true", "enabled: false"}, live: pruning}, false},
		"the template is applied again": {scenario{set: set, edit: newPath, live: manual}, true},
		"a rolling sync":                {scenario{set: set + ignoresSyncPolicy + "strategy: {type: RollingSync}", edit: newPath, live: manual}, true},
		"it may become empty":           {scenario{set: set, edit: []string{"allowEmpty: false", "allowEmpty: true"}}, true},
		"another sync option":           {scenario{set: set, edit: []string{"Validate", "Replace"}}, false},
		"it no longer asks first": {
			scenario{set: prodSet + `template: {spec: {syncPolicy: {syncOptions: [Prune=confirm]}}}`, setAfter: prodSet}, true,
		},
		"pruning is turned on": {scenario{set: prodSet + `template: {spec: {syncPolicy: {automated: {enabled: false}}}}`, setAfter: prodSet, live: manual}, true},
		"an opaque patch":      {scenario{set: perFolder + "\n" + patch("spec:\n  source:\n    chart: '{{ if .path.x }}v1{{ end }}'"), edit: []string{"}}v1", "}}v2"}}, true},
		"it may be replaced":   {scenario{set: perFolder + "\n" + preserve, edit: []string{"apps/*", "other/*"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			test.before = onlyA
			effect := test.effect(t)
			NewWithT(t).Expect(effect.Applications).To(HaveExactElements(HaveField("MayPrune", test.want)), "%q", describe(effect))
		})
	}
}
