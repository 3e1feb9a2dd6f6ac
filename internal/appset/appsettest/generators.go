package appsettest

import "slices"

// generator is a generator's JSON, and the dotted paths of its parameters. Its keys tell its rows apart.
type generator struct {
	json         Object
	keys, params []string
}

func (g generator) has(param string) bool {
	return slices.Contains(g.keys, param) || slices.Contains(g.params, param)
}

// generator takes the one before it in a matrix, whose parameters it may use.
func (r *Random) generator(depth int, outer generator) generator {
	var g generator
	switch n := r.IntN(10); {
	case depth < 2 && n < 4-2*depth:
		g = r.matrix(depth)
	case depth < 2 && n < 6-3*depth:
		g = r.merge(depth, outer)
	case !outer.has("nameNormalized") && r.OneIn(2):
		g = r.clusters(outer)
	default:
		g = pick(r, r.list, r.list, r.directories, r.files)(outer)
	}
	if r.OneIn(6) {
		key := pick(r, slices.Concat(g.keys, g.params)...)
		g.json["selector"] = r.selector(key, "dev", "web", "one", "gold", "alpha", "east")
	}
	return g
}

func (r *Random) selector(key string, values ...string) Object {
	switch operator := pick(r, "", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"); operator {
	case "":
		return Object{"matchLabels": Object{key: values[0]}}
	case "In", "NotIn":
		return Object{"matchExpressions": []any{Object{"key": key, "operator": operator, "values": some(r, values...)}}}
	default:
		return Object{"matchExpressions": []any{Object{"key": key, "operator": operator}}}
	}
}

func (r *Random) matrix(depth int) generator {
	first := r.generator(depth+1, generator{})
	return matrixOf(first, r.generator(depth+1, first))
}

func matrixOf(first, second generator) generator {
	return generator{
		json: Object{"matrix": Object{"generators": []any{first.json, second.json}}},
		keys: slices.Concat(first.keys, second.keys), params: slices.Concat(first.params, second.params),
	}
}

// pairs is a matrix whose generators both read clusters. A value, mostly a key, has the name of the second's cluster.
func (r *Random) pairs(depth int, value string) generator {
	first := r.clusters(generator{})
	if depth == 0 && r.OneIn(4) {
		first = r.pairs(depth+1, value+"2")
	}
	second := r.clusters(first)
	if !r.OneIn(5) {
		second.json["clusters"].(Object)["values"] = Object{
			value: `{{ "{{ .nameNormalized }}" }}`, "zone": "east", "size": `{{ "{{ .metadata.labels.tier }}" }}`,
		}
		second.keys = []string{"values." + value}
	}
	return matrixOf(first, second)
}

func (r *Random) merge(depth int, outer generator) generator {
	base := r.generator(depth+1, outer)
	var keys []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(base.keys))) {
		if key == "nameNormalized" {
			key = pick(r, key, "server", "server", "name")
		}
		keys = append(keys, key)
	}
	children := []any{base.json}
	params := base.params
	for range 1 + r.IntN(2) {
		over := r.overrides(keys)
		switch {
		case r.OneIn(4):
			over = r.generator(depth+1, outer)
		case len(keys) == 1 && base.has("nameNormalized") && !r.OneIn(3):
			over = r.clusters(generator{})
		case slices.Equal(keys, []string{"server"}):
			over = r.git(Object{"files": []any{Object{"path": "clusters/*.yaml"}}}, nil, "ns")
		}
		children = append(children, over.json)
		if r.OneIn(2) {
			params = slices.Concat(params, over.params)
		}
	}
	return generator{json: Object{"merge": Object{"mergeKeys": keys, "generators": children}}, keys: base.keys, params: params}
}

func (r *Random) overrides(keys []string) generator {
	var elements []any
	for _, i := range some(r, 0, 1) {
		element := Object{"ns": pick(r, "one", "three"), "values": Object{"zone": pick(r, "north", "")}}
		for _, key := range keys {
			element[key] = apps[i]
			switch key {
			case "server":
				element[key] = Server(clusterNames[i])
			case "name", "nameNormalized":
				element[key] = clusterNames[i]
			}
		}
		elements = append(elements, element)
	}
	return generator{json: Object{"list": Object{"elements": elements}}, params: []string{"ns", "values.zone"}}
}

func (r *Random) clusters(outer generator) generator {
	fields := Object{}
	g := generator{json: Object{"clusters": fields}, keys: []string{"nameNormalized"}, params: []string{"name", "server", "project"}}
	if !r.OneIn(5) {
		g.params = append(g.params, "metadata.labels.env", "metadata.labels.env", "metadata.labels.tier", "metadata.annotations.team")
		switch {
		case outer.has("env") && r.OneIn(2):
			fields["selector"] = Object{"matchLabels": Object{"env": r.tag("env")}}
		case outer.has("app") && r.OneIn(2):
			fields["selector"] = r.selector("addon-"+r.tag("app"), "true")
		default:
			fields["selector"] = pick(r, r.selector("env", "prod", "dev"), r.selector("tier", "gold", "free"))
		}
	}
	r.addValues(fields, &g, outer)
	if r.OneIn(25) {
		fields["flatList"] = true
		g.keys = []string{"clusters"}
		g.params = nil
	}
	return g
}

func (r *Random) addValues(fields Object, g *generator, outer generator) {
	if r.OneIn(2) {
		own := slices.Concat(g.keys, g.params)
		outers := slices.Concat(outer.keys, outer.params, g.keys)
		fields["values"] = Object{"zone": pick(r, "east", "west", r.tag(pick(r, own...)), r.tag(pick(r, outers...))), "size": pick(r, "", "large")}
		g.params = append(g.params, "values.zone", "values.zone", "values.size")
	}
}

func (r *Random) list(outer generator) generator {
	g := generator{keys: []string{"app"}, params: []string{"ns", "env"}}
	if r.goTemplate && outer.has("metadata.labels.env") && r.OneIn(2) {
		g.params = nil
		g.json = Object{"list": Object{"elements": []any{}, "elementsYaml": pick(r,
			"{{- range $key, $value := .metadata.labels }}{{ if hasPrefix \"addon-\" $key }}\n- app: {{ trimPrefix \"addon-\" $key }}-{{ $value }}{{ end }}{{ end }}",
			`{{ index .metadata.annotations "example.com/apps" }}`,
		)}}
		return g
	}
	var elements []any
	values := r.OneIn(3)
	for _, app := range some(r, apps...) {
		element := Object{"app": app, "ns": pick(r, "one", "two"), "env": pick(r, environments...)}
		if len(outer.params) > 0 && r.OneIn(4) {
			element["ns"] = r.tag(pick(r, outer.params...))
		}
		if values {
			element["values"] = Object{"zone": "list"}
		}
		if r.goTemplate && r.OneIn(4) || r.OneIn(50) {
			element["replicas"] = pick(r, 2, 30000000)
			element["prune"] = r.OneIn(2)
		}
		elements = append(elements, element)
	}
	g.json = Object{"list": Object{"elements": elements}}
	if values {
		g.params = append(g.params, "values.zone")
	}
	return g
}

func (r *Random) directories(outer generator) generator {
	paths := []any{Object{"path": pick(r, "apps/*", "envs/dev/*", "apps/[wd]*", "*/*")}}
	if outer.has("metadata.labels.env") && r.OneIn(2) {
		paths = []any{Object{"path": "envs/" + r.tag("metadata.labels.env") + "/*"}}
	} else if outer.has("env") && r.OneIn(2) {
		paths = []any{Object{"path": "envs/" + r.tag("env") + "/*"}}
	}
	if r.OneIn(4) {
		paths = append(paths, Object{"path": "*/db", "exclude": true})
	}
	return r.git(Object{"directories": paths}, &outer)
}

func (r *Random) files(outer generator) generator {
	if r.OneIn(4) {
		return r.git(Object{"files": []any{Object{"path": pick(r, "clusters/*.yaml", "clusters", "clusters/?eta.yaml")}}}, &outer, "cluster.name", "ns")
	}
	pattern := pick(r, "apps/*/config.yaml", "apps/**/config.yaml", "envs/prod/**", "**/web/*.yaml", "apps/[!d]*/**.yaml", "./apps/{web,db}/config.yaml", "lists/*.json")
	if outer.has("metadata.labels.env") && r.OneIn(2) {
		pattern = "envs/" + r.tag("metadata.labels.env") + "/*/config.yaml"
	}
	paths := []any{Object{"path": pattern}}
	if r.OneIn(5) {
		paths = append(paths, Object{"path": "apps/db/*.yaml", "exclude": true})
	}
	return r.git(Object{"files": paths}, &outer, "app", "ns", "env")
}

// git takes the parameters that the files have, the first of which is their key. One that overrides has no outer.
func (r *Random) git(fields Object, outer *generator, params ...string) generator {
	fields["repoURL"] = RepoURL
	fields["revision"] = "HEAD"
	prefix := "path"
	if r.OneIn(4) || outer != nil && outer.has("path.basename") && !r.OneIn(4) {
		fields["pathParamPrefix"] = "git"
		prefix = "git.path"
	}
	all := slices.Concat(params, []string{prefix + ".basename", prefix + ".basenameNormalized"})
	g := generator{json: Object{"git": fields}, keys: all[:1:1], params: all[1:]}
	if outer != nil && r.OneIn(2) {
		r.addValues(fields, &g, *outer)
	}
	return g
}
