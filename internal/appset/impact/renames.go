package impact

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// markRenames pairs a deleted Application with an added one, where the two deploy the same to the same cluster, and
// no other does. Add-ons that share a chart and a namespace are told apart by all the rest of their specs.
func (j *judgement) markRenames(had, has []*application) {
	deleted := map[*application]*finding{}
	added := map[*application]*finding{}
	for _, f := range j.findings {
		switch {
		case f.Action == Deleted && f.Name == j.show(f.was.Name):
			deleted[f.was] = f
		case f.Action == Added:
			added[f.is] = f
		}
	}
	pair := func(were, are []*application, content func(*application) string) {
		if len(deleted) == 0 || len(added) == 0 {
			return
		}
		after := j.uniqueBy(are, content)
		for key, was := range j.uniqueBy(were, content) {
			from := deleted[was]
			to := added[after[key]]
			if from != nil && to != nil && from.Name != to.Name {
				from.RenamedTo = to.Name
				to.RenamedFrom = from.Name
				delete(deleted, from.was)
				delete(added, to.is)
			}
		}
	}
	pair(had, has, sourcesAndNamespace)
	pair(slices.Collect(maps.Keys(deleted)), slices.Collect(maps.Keys(added)), specButForCluster)
}

// deployment is what an Application deploys, and for which clusters.
type deployment struct{ clusters, content string }

// uniqueBy has nil where several applications deploy the same.
func (j *judgement) uniqueBy(applications []*application, content func(*application) string) map[deployment]*application {
	found := make(map[deployment]*application, len(applications))
	for _, a := range applications {
		key := j.deploymentOf(a, content(a))
		if _, taken := found[key]; taken {
			a = nil
		}
		found[key] = a
	}
	return found
}

// deploymentOf is the same before and after a cluster is renamed.
func (j *judgement) deploymentOf(a *application, content string) deployment {
	clusters := a.Clusters
	if len(clusters) == 0 {
		clusters = slices.Concat(j.before.at(a.destination), j.after.at(a.destination))
	}
	if len(clusters) == 0 {
		return deployment{a.destination.key().Name + a.destination.key().Server, content}
	}
	var servers []string
	for _, c := range clusters {
		versions := j.versionsOf(c)
		servers = append(servers, versions[0].Server)
		content = withoutNames(content, versions)
	}
	return deployment{strings.Join(slices.Compact(servers), " "), content}
}

// versionsOf returns a cluster as it was and as it will be, going by its Secret, or else by its server.
func (j *judgement) versionsOf(c *generate.Cluster) []*generate.Cluster {
	if !j.changes(c) {
		return []*generate.Cluster{c}
	}
	was := j.before.bySecret[c.SecretName()]
	is := j.after.bySecret[c.SecretName()]
	if was != nil && is != nil {
		return []*generate.Cluster{was, is}
	}
	server := Destination{Server: c.Server}
	return slices.Concat(j.before.byDestination[server], j.after.byDestination[server], []*generate.Cluster{c})
}

// withoutNames takes both names of a renamed cluster out of a text.
func withoutNames(text string, versions []*generate.Cluster) string {
	if !slices.ContainsFunc(versions, func(c *generate.Cluster) bool { return c.Name != versions[0].Name }) {
		return text
	}
	var names []string
	for _, c := range versions {
		names = append(names, c.Name, template.Normalize(c.Name))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, name := range names {
		text = strings.ReplaceAll(text, name, "")
	}
	return text
}

func sourcesAndNamespace(a *application) string {
	spec, _ := a.Manifest["spec"].(template.Object)
	sources, _ := spec["sources"].([]any)
	parts := []string{a.namespace}
	for _, each := range slices.Concat([]any{spec["source"]}, sources) {
		source, _ := each.(template.Object)
		for _, field := range []string{"repoURL", "chart", "path"} {
			parts = append(parts, template.TextAt(source, field))
		}
		if files, found := template.LookUp(source, []string{"helm", "valueFiles"}); found {
			parts = append(parts, template.Canonical(files))
		}
	}
	return strings.Join(parts, "\n")
}

func specButForCluster(a *application) string {
	spec, _ := a.Manifest["spec"].(template.Object)
	rest := template.Object{}
	maps.Copy(rest, spec)
	rest["destination"] = a.namespace
	return template.Canonical(rest)
}
