package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// HasInvalidName reports whether it is certain that the API server refuses the Application.
func (a *Application) HasInvalidName() bool {
	name := a.Name
	if template.IsOpaque(name) {
		name = template.ReplaceOpaque(name, "x")
	}
	// An opaque generator may have replaced the cluster's name with one that is valid.
	return name == "" || a.Overrides == "" && len(validation.IsDNS1123Subdomain(name)) > 0
}

// SkipsDuplicates reports whether Argo CD is known to apply none of the Applications that share a name.
func (a ArgoCD) SkipsDuplicates() bool {
	return a.Version != nil && a.Version.AtLeast(version.MajorMinor(3, 6))
}

// AppliesDuplicates reports whether it is known to apply the first. Of the versions in between, neither is known.
func (a ArgoCD) AppliesDuplicates() bool { return a.Version != nil && a.Version.Major() < 3 }

// SharingNames finds the clusters for which the set may generate the names of some Applications.
// Most names hold their cluster's, which can then be looked up. Any other may be that of any selected cluster.
// The set can be nil. hasRepos is whether Git generators may have a checkout.
func (s *Set) SharingNames(applications []*Application, hasRepos bool) ClusterQuery {
	var query ClusterQuery
	if s == nil || len(applications) == 0 {
		return query
	}
	var patterns []namePattern
	for _, g := range s.generators {
		if !g.hasClusters() {
			continue
		}
		if pattern, found := s.namePatternOf(g, hasRepos); found {
			patterns = append(patterns, pattern)
		} else {
			query.Tests = append(query.Tests, g.selection())
		}
	}
	for _, a := range applications {
		for _, pattern := range patterns {
			query.NormalizedNames = append(query.NormalizedNames, pattern.clustersIn(a.Name)...)
		}
	}
	return query
}

// namePattern is what a template puts before and after the cluster's name. Its other actions are template.AnyValue.
type namePattern struct{ before, after string }

// clustersIn returns the normalized name of each cluster that an Application's name can be for.
func (p namePattern) clustersIn(name string) []string {
	if template.IsOpaque(name) {
		name = template.ReplaceOpaque(name, "x")
	}
	var found []string
	for start := range len(name) {
		if !template.CouldBe(p.before, name[:start]) {
			continue
		}
		for end := start + 1; end <= len(name); end++ {
			if template.CouldBe(p.after, name[end:]) {
				found = append(found, template.Normalize(name[start:end]))
			}
		}
	}
	return found
}

var (
	action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// nameAction prints a cluster's name, or something that is normalized to the same.
	nameAction = regexp.MustCompile(
		`\{\{-?\s*(?:(?:lower|normalize)\s+)?\.?(name|nameNormalized)\s*(?:\|\s*(?:lower|normalize)\s*)*-?\}\}`)
	// unreadable is what can skip, repeat or hide an action.
	unreadable = regexp.MustCompile("\\{\\{-?\\s*(?:end\\b|/\\*)|[\"`][^\"`{}]*(?:\\{\\{|\\}\\})[^\"`{}]*[\"`]")
)

// namePatternOf finds none unless the name of each Application of a generator is sure to hold its cluster's.
func (s *Set) namePatternOf(g *generator, hasRepos bool) (_ namePattern, found bool) {
	name := cmp.Or(template.TextAt(g.template, "metadata", "name"), template.TextAt(s.spec.Template, "metadata", "name"))
	if unreadable.MatchString(name) || patchMayName(s.spec.TemplatePatch) {
		return namePattern{}, false
	}
	for _, match := range nameAction.FindAllStringSubmatchIndex(name, -1) {
		param := name[match[2]:match[3]]
		if s.keepsParameter(g, param, hasRepos) {
			return namePattern{before: outlineOf(name[:match[0]]), after: outlineOf(name[match[1]:])}, true
		}
	}
	return namePattern{}, false
}

// outlineOf drops spaces, as an action may trim them, and no valid name has any.
func outlineOf(text string) string {
	return strings.Join(strings.Fields(action.ReplaceAllLiteralString(text, template.AnyValue)), "")
}

var (
	metadataKey = regexp.MustCompile(`metadata["']?\s*:`)
	nameKey     = regexp.MustCompile(`(?m)(?:^\s*|[{,]\s*)["']?name["']?\s*:`)
	// silentAction prints nothing itself.
	silentAction = regexp.MustCompile(`\{\{-?\s*(?:(?:if|else|end|range|with)\b|\$\w*\s*:?=).*?\}\}`)
	// printsKeys is an action that may print whole fields, at the top of a patch or right below it.
	printsKeys = regexp.MustCompile(`(?m)^ {0,2}\{\{|\bn?indent [0-2]\b|metadata["']?\s*: *\{\{`)
)

// patchMayName reports whether a templatePatch may set metadata.name.
func patchMayName(patch string) bool {
	patch = silentAction.ReplaceAllString(patch, "")
	return metadataKey.MatchString(patch) && nameKey.MatchString(patch) || printsKeys.MatchString(patch)
}

// keepsParameter reports whether each row of a generator has a parameter as one of its clusters does.
func (s *Set) keepsParameter(g *generator, param string, hasRepos bool) bool {
	if len(g.children) == 0 {
		return g.kind == kindClusters && !g.clusters.FlatList
	}
	mayGive := func(other *generator) bool {
		return other.has(func(leaf *generator) bool { return leaf.mayGive(param, hasRepos) })
	}
	first := g.children[0]
	last := g.children[len(g.children)-1]
	switch {
	case g.isMerge():
		stays := slices.Contains(g.mergeKeys, param) || !slices.ContainsFunc(g.children[1:], mayGive)
		return stays && s.keepsParameter(first, param, hasRepos)
	case first.hasClusters():
		return s.keepsParameter(first, param, hasRepos)
	default: // The first generator of a matrix wins under goTemplate. Without it, the two must agree.
		replaced := s.spec.GoTemplate && mayGive(first)
		return !replaced && s.keepsParameter(last, param, hasRepos)
	}
}

// mayGive reports whether a list or a file may have a parameter.
func (g *generator) mayGive(param string, hasRepos bool) bool {
	hasParam := func(element object) bool { return element[param] != nil }
	return g.list.ElementsYAML != "" || slices.ContainsFunc(g.list.Elements, hasParam) || hasRepos && len(g.git.Files) > 0
}
