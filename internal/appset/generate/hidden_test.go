package generate_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// withToken generates a set's one Application, for a cluster whose annotation token is hidden.
func withToken(t *testing.T, e *generate.Evaluator, spec, token string) *generate.Application {
	secret := cluster("a", "env=prod")
	secret.Annotations = map[string]string{"token": template.Hidden(token), "team": "web"}
	clusters := generate.ClustersOf([]*corev1.Secret{secret})
	applications, err := e.Generate(generate.Input{Set: appsettest.Parse(t, spec), Clusters: clusters})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(applications).To(HaveLen(1))
	return applications[0]
}

func TestWhatReadsAHiddenAnnotationIsOpaque(t *testing.T) {
	const (
		token    = "{{.metadata.annotations.token}}"
		encoded  = "{{b64enc .metadata.annotations.token}}"
		all      = "{{toJson .metadata.annotations}}"
		selector = `{clusters: {}, selector: {matchLabels: {metadata.annotations.token: x}}}`
	)
	for name, c := range map[string]struct{ spec, shown string }{
		"a tag":              {prodSet + deploys("a-{{metadata.annotations.token}}", "app"), "a-(hidden)"},
		"a field":            {goTemplate + prodSet + deploys("{{.name}}-"+token, "app"), "a-" + token},
		"a function":         {goTemplate + prodSet + deploys(encoded, "app"), encoded},
		"all annotations":    {goTemplate + prodSet + deploys(all, "app"), all},
		"a selector":         {generators(selector) + deploys("a", "app"), "a"},
		"a Go selector":      {goTemplate + generators(selector) + deploys("a", "app"), "a"},
		"a templatePatch":    {goTemplate + prodSet + patch("metadata:\n  name: "+token) + deploys("a", "app"), token},
		"a patch with a tag": {prodSet + patch("metadata:\n  name: {{metadata.annotations.token}}") + deploys("a", "app"), "(hidden)"},
	} {
		t.Run(name, func(t *testing.T) {
			e := generate.NewEvaluator(generate.ArgoCD{}, generate.AllReleases[0])
			describe := func(a *generate.Application) string { return a.Premise + template.Canonical(a.Manifest) }
			first := withToken(t, e, c.spec, "first")

			g := NewWithT(t)
			g.Expect(first.IsOpaque()).To(BeTrue())
			g.Expect(e.Show(first.Name)).To(Equal(c.shown))
			g.Expect(first.Causes).To(ConsistOf(ContainSubstring("the annotation token, which may hold a credential")))
			g.Expect(describe(withToken(t, e, c.spec, "first"))).To(Equal(describe(first)))
			g.Expect(describe(withToken(t, e, c.spec, "second"))).NotTo(Equal(describe(first)))
		})
	}
}

func TestAHiddenAnnotationThatIsNotReadChangesNothing(t *testing.T) {
	for _, spec := range []string{
		prodSet + deploys("{{metadata.annotations.team}}", "app"),
		goTemplate + prodSet + deploys("{{.metadata.annotations.team}}", "app"),
		goTemplate + generators(`{clusters: {flatList: true}}`) + deploys("{{range .clusters}}{{.metadata.annotations.team}}{{end}}", "app"),
	} {
		a := withToken(t, generate.NewEvaluator(generate.ArgoCD{}, generate.AllReleases[0]), spec, "first")
		g := NewWithT(t)
		g.Expect(a.Name).To(Equal("web"))
		g.Expect(a.Causes).To(BeEmpty())
	}
}
