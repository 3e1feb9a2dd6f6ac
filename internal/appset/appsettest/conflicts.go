package appsettest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Conflict is a change to one cluster, beside a set whose names or merge keys may not tell clusters apart.
type Conflict struct {
	Set           Object
	Before, After []*corev1.Secret
	// Was and Is are the cluster's Secret. One is nil if it comes or goes.
	Was, Is *corev1.Secret
}

// conflictNames are alike when they are normalized, cut short, or followed by an add-on. Some are not valid.
var conflictNames = []string{"eu", "eu-web", "eu-1", "EU_1", "eu-2", "us-1", "us", "ap"}

// Conflict returns a change that often begins or ends a conflict.
func (r *Random) Conflict() Conflict {
	r.goTemplate = r.OneIn(2)
	mergeKey := pick(r, "", "", "", "", "", envLabel, envLabel, pick(r, "server", "nameNormalized"))
	c := Conflict{Set: r.conflictSet(mergeKey)}
	order := r.Perm(len(conflictNames))
	for _, i := range order[1 : 2+r.IntN(3)] {
		c.Before = append(c.Before, r.conflictCluster(conflictNames[i]))
	}
	c.After = slices.Clone(c.Before)

	name := pick(r, conflictNames[order[0]], conflictNames[order[0]], pick(r, "EU_2", "Edge"))
	c.Was = r.conflictCluster(name)
	c.Is = r.conflictCluster(name)
	switch r.IntN(8) {
	case 0, 1, 2:
		c.Was = nil
	case 3, 4:
		c.Is = nil
	case 5:
		c.Is.Labels["env"] = "Not_Valid"
	}
	if mergeKey == "server" && c.Is != nil && r.OneIn(2) {
		// Both are selected, as Argo CD 2.14 refuses a destination that two clusters have, which is not predicted.
		c.Is.Data["server"] = c.Before[0].Data["server"]
		c.Is.Labels["tier"] = "gold"
		c.Before[0].Labels["tier"] = "gold"
	}
	if c.Was != nil {
		c.Before = append(c.Before, c.Was)
	}
	if c.Is != nil {
		c.After = append(c.After, c.Is)
	}
	return c
}

func (r *Random) conflictCluster(name string) *corev1.Secret {
	env := pick(r, "dev", "test", "stage", "prod")
	return Cluster(name, "env="+env, "tier="+pick(r, "gold", "gold", "gold", "free"))
}

const envLabel = "metadata.labels.env"

func (r *Random) conflictName() string {
	if r.goTemplate && r.OneIn(4) {
		const twoAlike = `{{ if eq .name "us" }}eu{{ else }}{{ .name }}{{ end }}`
		return pick(r, "{{ .nameNormalized | trunc 2 }}", "{{ .name | lower }}", twoAlike)
	}
	normalized := r.tag("nameNormalized")
	return pick(r, "app", "app-"+r.tag(envLabel), r.tag("name")+"-app", "app-"+normalized, normalized)
}

// conflictSet has a merge unless mergeKey is empty.
func (r *Random) conflictSet(mergeKey string) Object {
	clusters := func(tiers ...string) Object {
		requirement := Object{"key": "tier", "operator": "In", "values": tiers}
		return Object{"clusters": Object{"selector": Object{"matchExpressions": []any{requirement}}}}
	}
	list := func(elements ...any) Object { return Object{"list": Object{"elements": elements}} }
	name := r.conflictName()
	generators := []any{clusters("gold")}
	switch {
	case mergeKey != "":
		over := pick(r, list(Object{envLabel: "prod", "size": "large"}), clusters("free"))
		merge := Object{"mergeKeys": []string{mergeKey}, "generators": []any{clusters("gold"), over}}
		generators = []any{Object{"merge": merge}}
		name = r.tag("nameNormalized")
	case r.OneIn(5):
		generators = append(generators, clusters("free"))
	case r.OneIn(4):
		addOns := list(Object{"app": "db"}, Object{"app": "web-db"})
		generators = []any{Object{"matrix": Object{"generators": []any{clusters("gold"), addOns}}}}
		name += "-" + r.tag("app")
	}
	spec := Object{
		"project":     "default",
		"source":      Object{"repoURL": RepoURL, "path": r.tag(envLabel) + "/" + r.tag("name")},
		"destination": Object{"server": r.tag("server"), "namespace": "app"},
	}
	return Object{
		"apiVersion": "argoproj.io/v1alpha1",
		"kind":       "ApplicationSet",
		"metadata":   Object{"namespace": "argocd", "name": "conflicts"},
		"spec": Object{
			"goTemplate": r.goTemplate,
			"generators": generators,
			"template":   Object{"metadata": Object{"name": name}, "spec": spec},
		},
	}
}
