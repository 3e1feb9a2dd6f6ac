package appsettest

import (
	"cmp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Set returns an ApplicationSet's manifest.
func (r *Random) Set() Object {
	r.goTemplate = !r.OneIn(3)
	return r.setOf(r.generator(0, generator{}))
}

// SetOfPairs returns the manifest of an ApplicationSet with a matrix of clusters with clusters.
func (r *Random) SetOfPairs() Object {
	r.goTemplate = true // Without it, two clusters clash.
	return r.setOf(r.pairs(0, "peer"))
}

func (r *Random) setOf(g generator) Object {
	spec := Object{"goTemplate": r.goTemplate, "generators": []any{g.json}, "template": r.template(g)}
	if r.OneIn(5) {
		spec["generators"] = []any{g.json, r.withOwnTemplate(r.generator(0, generator{}))}
	}
	if r.goTemplate && r.OneIn(3) {
		spec["goTemplateOptions"] = []string{pick(r, "missingkey=error", "missingkey=zero")}
	}
	if r.OneIn(3) {
		spec["templatePatch"] = r.patch(g)
	}
	if r.OneIn(4) {
		spec["syncPolicy"] = Object{"preserveResourcesOnDeletion": true}
	}
	if r.OneIn(2) {
		spec["applyNestedSelectors"] = true
	}
	return Object{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": Object{"namespace": "argocd", "name": "random"}, "spec": spec}
}

// tag prints a parameter as it is.
func (r *Random) tag(param string) string {
	switch {
	case param == "clusters" && r.goTemplate: // Their order is Argo CD's own.
		return "{{ len .clusters }}"
	case param == "clusters":
		return "all"
	case r.goTemplate:
		return "{{ ." + param + " }}"
	default:
		return pick(r, "{{"+param+"}}", "{{ "+param+" }}")
	}
}

// expression prints something that depends on a parameter.
func (r *Random) expression(g generator) string {
	param := pick(r, slices.Concat(g.keys, g.params)...)
	if !r.goTemplate || param == "clusters" || r.OneIn(2) {
		return r.tag(param)
	}
	quoted := `"` + strings.ReplaceAll(param, ".", `" "`) + `"`
	return strings.NewReplacer("PARAM", "."+param, "QUOTED", quoted).Replace(pick(r,
		`{{ PARAM | default "none" | upper }}`, `{{ normalize (toString PARAM) }}`, `{{ toString PARAM | slugify 7 }}`, `{{ slugify 9 false (print "a_b--" PARAM) }}`,
		`{{ if eq (toString PARAM) "prod" "one" }}yes{{ else }}no{{ end }}`, `{{ with PARAM }}{{ . }}{{ else }}none{{ end }}`, `{{ index . QUOTED }}`,
		`{{ $v := toString PARAM }}{{ $v | trunc 3 }}`, `{{ printf "%5v" PARAM | replace " " "x" }}`, `{{ toString PARAM | sha256sum | trunc 6 }}`,
		`{{ (dict "v" PARAM | toYaml | fromYaml).v }}`, `{{ range $i, $v := splitList "e" (toString PARAM) }}{{ $i }}{{ $v }}{{ end }}`,
		`{{ dig "ns" "none" . }}`, `{{ if hasKey . "replicas" }}{{ .replicas }}{{ end }}x`, `{{ define "d" }}{{ . }}{{ end }}{{ template "d" PARAM }}`,
		`{{ regexReplaceAll "[aeiou]" (toString PARAM) "" }}`,
	))
}

func (r *Random) name(g generator) string {
	var parts []string
	for _, key := range g.keys {
		parts = append(parts, r.tag(key))
	}
	if r.OneIn(3) {
		parts = append(parts, r.expression(g))
	}
	return strings.Join(parts, "-")
}

func (r *Random) destination(g generator) Object {
	destination := Object{"server": connection.InClusterServer}
	if g.has("nameNormalized") && !r.OneIn(5) {
		destination = pick(r, Object{"server": r.tag("server")}, Object{"name": r.tag("name")})
	}
	destination["namespace"] = pick(r, "fixed", r.expression(g), "ns-"+r.expression(g))
	return destination
}

func (r *Random) template(g generator) Object {
	metadata := Object{"name": r.name(g), "labels": Object{"label-" + r.expression(g): r.expression(g), "kept": "yes"}}
	if r.OneIn(6) {
		metadata["finalizers"] = []string{pick(r, "resources-finalizer.argocd.argoproj.io/background", "example.com/other")}
	}
	source := Object{"repoURL": RepoURL, "targetRevision": "HEAD", "path": r.expression(g)}
	if r.OneIn(3) {
		source["helm"] = Object{"valueFiles": []string{r.expression(g)}, "valuesObject": Object{"a": r.expression(g), "nested": Object{"on": false, "count": 1}}}
	}
	spec := Object{"project": "default", "source": source, "destination": r.destination(g)}
	if !r.OneIn(4) {
		spec["syncPolicy"] = Object{"automated": Object{"prune": !r.OneIn(5)}, "syncOptions": []string{"CreateNamespace=true"}}
	}
	return Object{"metadata": metadata, "spec": spec}
}

func (r *Random) withOwnTemplate(g generator) Object {
	spec := Object{"project": "", "destination": Object{"namespace": r.expression(g)}}
	if r.OneIn(2) {
		spec["source"] = Object{"repoURL": "", "path": "own", "helm": Object{"valueFiles": []string{"own.yaml"}, "valuesObject": Object{"b": "own"}}}
		spec["syncPolicy"] = Object{"automated": Object{"prune": r.OneIn(2), "selfHeal": true}}
	}
	for kind, fields := range g.json {
		if kind != "selector" {
			fields.(Object)["template"] = Object{"metadata": Object{"name": "own-" + r.name(g), "labels": Object{"kept": pick(r, "own", "")}}, "spec": spec}
		}
	}
	return g.json
}

func (r *Random) patch(g generator) string {
	quoted := func() string { return "'" + r.expression(g) + "'" }
	maybe := func(lines string) string {
		if param := pick(r, slices.Concat(g.keys, g.params)...); r.goTemplate && param != "clusters" && r.OneIn(2) {
			return `{{- if has (toString .` + param + `) (list "prod" "one" "gold" "web" "east") }}` + lines + "\n{{- end }}"
		}
		return lines
	}
	section := func(key string, choices ...string) string {
		chosen := []string{key + ":"}
		for _, lines := range choices {
			if r.OneIn(3) {
				chosen = append(chosen, strings.TrimPrefix(maybe("\n"+lines), "\n"))
			}
		}
		if len(chosen) == 1 {
			return ""
		}
		return strings.Join(chosen, "\n") + "\n"
	}
	metadata := section("metadata", "  name: 'patched-"+r.name(g)+"'", "  labels:\n    name: "+quoted()+"\n    kept: null",
		pick(r, "  finalizers:\n  - resources-finalizer.argocd.argoproj.io", "  finalizers: []", "  finalizers: null"))
	spec := section("spec", "  project: other", pick(r, "  destination:\n    namespace: "+quoted(), "  destination: {namespace: "+quoted()+"}"),
		pick(r, "  syncPolicy:\n    automated:\n      prune: true", "  syncPolicy:\n    automated: null", "  syncPolicy:\n    syncOptions: [Validate=false]"),
		"  source:\n    helm:\n      valuesObject:\n        "+pick(r, "nested", "added", "a")+":\n          name: "+quoted()+"\n        finalizers: [a]")
	return cmp.Or(pick(r, metadata+spec, spec+metadata), "{}")
}
