package generate_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

func changedKeys(before, after *corev1.Secret) generate.Keys {
	return generate.ChangedKeys(generate.ClustersOf([]*corev1.Secret{before})[0], generate.ClustersOf([]*corev1.Secret{after})[0])
}

func TestWhichKeysASetReads(t *testing.T) {
	const all = `{clusters: {}}`
	named := func(name string) string { return goTemplate + generators(all) + deploys(name, "app") }
	second := func(generator string) string { return goTemplate + generators(matrix(all, generator)) }
	flatList := func(name string) string {
		return goTemplate + generators(`{clusters: {flatList: true}}`) + deploys(name, "app")
	}
	none := []string{}
	label := lines("k")
	every := lines("k", "@k", "other")

	for name, test := range map[string]struct {
		spec string
		want []string
	}{
		"no cluster":             {generators(gitFiles) + deploys("{{metadata.labels.k}}", "app"), none},
		"only names":             {named("{{.name}}"), none},
		"a selector":             {generators(`{clusters: {selector: {matchExpressions: [{key: k, operator: DoesNotExist}]}}}`), label},
		"a post-selector":        {generators(`{clusters: {}, selector: {matchLabels: {metadata.annotations.k: x}}}`), lines("@k")},
		"a merge key":            {generators(merge("metadata.labels.k", all, gitFiles)), label},
		"a merge on metadata":    {goTemplate + generators(merge("metadata", all, gitFiles)), every},
		"a tag":                  {generators(all) + deploys("{{ metadata.labels.k }}", "app"), label},
		"a field":                {named("{{.metadata.labels.k}}"), label},
		"index":                  {named(`{{index .metadata.annotations "k"}}`), lines("@k")},
		"dig":                    {named(`{{dig "metadata" "labels" "k" "" .}}`), label},
		"a key of the template":  {goTemplate + generators(all) + `template: {metadata: {labels: {"{{.metadata.labels.k}}": x}}}`, label},
		"a patch":                {goTemplate + generators(all) + patch("{{ $.metadata.labels.k }}"), label},
		"values":                 {generators(`{clusters: {values: {v: '{{metadata.labels.k}}'}}}`), label},
		"a generator's template": {generators(matrix(gitFiles, `{clusters: {template: {metadata: {name: '{{metadata.labels.k}}'}}}}`)), label},
		"a plugin's input":       {second(`{plugin: {input: {parameters: {x: '{{.metadata.labels.k}}'}}}}`), label},
		"a flatList":             {flatList("{{range .clusters}}{{.name}}{{.metadata.labels.k}}{{end}}"), label},
		"an escaped value":       {second(`{clusters: {values: {v: '{{"{{"}}.metadata.labels.k}}'}}}`), label},

		"a range":                     {named("{{range .metadata.labels}}x{{end}}"), every},
		"a variable":                  {named("{{$m := .metadata}}{{$m.labels.k}}"), every},
		"a computed key":              {named("{{index .metadata.labels .name}}"), every},
		"tpl":                         {named(`{{tpl "x" .}}`), every},
		"a random function":           {named("{{randAlpha 3}}"), every},
		"a template that is broken":   {named("{{.name}"), every},
		"a computed selector":         {second(`{clusters: {selector: {matchLabels: {'{{.name}}': x}}}}`), every},
		"a value rendered twice":      {second(`{clusters: {values: {v: '{{.metadata.annotations.template}}'}}}`), every},
		"a plugin that is given all":  {second(`{plugin: {input: {parameters: {x: '{{toJson .}}'}}}}`), every},
		"a list that may clash":       {generators(matrix(all, `{list: {elements: [{metadata.labels.k: x}]}}`)), every},
		"a flatList, dumped":          {flatList("{{toJson .clusters}}"), every},
		"its elements, dumped":        {flatList("{{range .clusters}}{{.}}{{end}}"), every},
		"its elements, by a variable": {flatList("{{range $c := .clusters}}{{$c.name}}{{end}}"), every},
		"an unknown generator":        {generators(`{future: {}}`), every},
		"an unknown field":            {generators(`{clusters: {future: 1}}`), every},
		"an unknown field of spec":    {generators(all) + "future: 1", every},
	} {
		t.Run(name, func(t *testing.T) {
			set := appsettest.Parse(t, test.spec)
			read := []string{}
			for _, key := range every {
				if set.Reads(changedKeys(cluster("a", "@kept=x"), cluster("a", "@kept=x", key+"="))) {
					read = append(read, key)
				}
			}
			NewWithT(t).Expect(read).To(Equal(test.want))
		})
	}
}

func TestWhatEverySetReadsOfItsClusters(t *testing.T) {
	g := NewWithT(t)
	set := appsettest.Parse(t, prodSet)
	for _, field := range lines("name", "server", "project") {
		changed := cluster("a")
		changed.Data[field] = []byte("new")
		g.Expect(set.Reads(changedKeys(cluster("a"), changed))).To(BeTrue(), field)
	}
	g.Expect(set.Reads(changedKeys(cluster("a"), cluster("a", "@first=x")))).To(BeTrue(), "whether there are annotations")
	g.Expect(set.Reads(changedKeys(cluster("a"), cluster("a")))).To(BeFalse())
}
