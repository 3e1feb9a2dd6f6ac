package template_test

import (
	"strings"
	"testing"
	texttemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

type object = template.Object

func newGoRenderer(options ...string) *template.Renderer {
	r := template.NewRenderer()
	r.GoTemplate = true
	r.GoTemplateOptions = options
	r.Steps = template.StepsFor(0)
	return r
}

func TestEachRenderingIsThatOfTheTemplateEngine(t *testing.T) {
	texts := []string{
		`{{.a.b}}`, `x-{{.a.b}}-{{.c}}`, `{{$.a.b}}`, `{{index .a "b"}}`, `{{hasKey .a "b"}}`, `{{get .a "b"}}`,
		`{{dig "a" "b" "none" .}}`, `{{with .a}}{{.b}}{{end}}`, `{{.a.b | upper}}{{.c}}`, `{{index .a .c}}`,
		`{{if .c}}{{.a.b}}{{end}}`, `{{.c "x"}}`, `{{$c := .c}}`, `{{.a.b.c}}`, `{{range 9}}{{$.c}}{{end}}`,
	}
	var scopes []template.Scope
	for _, a := range []any{
		nil, "b", object{}, object{"b": nil}, object{"b": ""}, object{"b": "x"}, object{"b": "xb"}, object{"b": 1.0},
		object{"b": object{"c": "x"}}, map[string]string(nil), map[string]string{"b": "x"}, map[string]string{"b": "y"},
	} {
		for _, params := range []object{{"a": a}, {"a": a, "c": ""}, {"a": a, "c": "b"}, {"a": a, "c": "{{.a}}"}, {"c": a}} {
			scopes = append(scopes, template.Scope{Params: params})
		}
	}
	g := NewWithT(t)
	for _, option := range []string{"missingkey=default", "missingkey=zero", "missingkey=error"} {
		r := newGoRenderer(option)
		for _, text := range texts {
			engine := texttemplate.Must(texttemplate.New("").Funcs(sprig.TxtFuncMap()).Option(option).Parse(text))
			for _, scope := range scopes {
				var want strings.Builder
				wantErr := engine.Execute(&want, scope.Params)
				got, err := r.Render(text, scope)
				g.Expect(err != nil).To(Equal(wantErr != nil), "%s of %#v under %s", text, scope.Params, option)
				if err == nil {
					g.Expect(got).To(Equal(want.String()), "%s of %#v under %s", text, scope.Params, option)
				}
			}
		}
	}
}

func TestAnOutputThatIsKnownCostsAsMuchAsBefore(t *testing.T) {
	const text = `{{range 100}}{{upper $.a}}{{end}}`
	r := newGoRenderer()
	stepsLeftAfter := func(a string) template.Steps {
		r.Steps = template.StepsFor(0)
		NewWithT(t).Expect(r.Render(text, template.Scope{Params: object{"a": a}})).To(HaveLen(100))
		return r.Steps
	}
	stepsLeftAfter("x") // This one pays for the parsing.
	NewWithT(t).Expect(stepsLeftAfter("x")).To(Equal(stepsLeftAfter("y")))
}

func TestRenderingChangesNeitherTheDataNorAnEarlierResult(t *testing.T) {
	data := func(name string) object {
		return object{
			"metadata": object{"name": name, "finalizers": []any{"kept"}, "labels": object{name: "x", "z": "y"}},
			"spec": object{
				"project": "p", "source": object{"path": "p"}, "destination": object{"name": name},
				"info": []any{object{"a": "b"}, name},
			},
		}
	}
	const patch = `{"metadata": {"finalizers": ["more"]},
		"spec": {"source": {"path": null, "chart": "{{.name}}"}, "destination": {"name": "other"}}}`
	written := data("{{.name}}")
	prepared := template.Prepare(written)
	r := newGoRenderer()

	g := NewWithT(t)
	rendered := map[string]object{}
	for _, name := range []string{"a", "b", "a"} {
		scope := template.Scope{Params: object{"name": name}}
		manifest, err := r.RenderObject(prepared, scope)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.Patch(manifest, patch, scope)).To(HaveKeyWithValue("spec", HaveKeyWithValue("source", object{"chart": name})))
		rendered[name] = manifest
	}
	g.Expect(rendered).To(Equal(map[string]object{"a": data("a"), "b": data("b")}))
	g.Expect(written).To(Equal(data("{{.name}}")))
}
