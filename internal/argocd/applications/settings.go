package applications

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Argo CD's ConfigMaps.
const (
	// SettingsConfigMap holds the flags of its controllers.
	SettingsConfigMap = "argocd-cmd-params-cm"
	// MainConfigMap holds all else.
	MainConfigMap = "argocd-cm"
)

// Settings are those of one Argo CD that decide which Applications are its own, and what becomes of them.
type Settings struct {
	// Namespace is Argo CD's own.
	Namespace string
	// OtherNamespaces are names, globs and /regexps/.
	OtherNamespaces []string
	// ArgoCD is what decides what its ApplicationSets do.
	ArgoCD generate.ArgoCD
	// InClusterDisabled is whether it refuses to deploy to its own cluster. Only MainConfigMap says so.
	InClusterDisabled bool
}

// SettingsFrom reads one of Argo CD's ConfigMaps, which is empty if it does not exist.
func SettingsFrom(namespace string, configMap *corev1.ConfigMap) Settings {
	data := configMap.Data
	settings := Settings{
		Namespace:         namespace,
		ArgoCD:            generate.ArgoCDFrom(data),
		InClusterDisabled: data["cluster.inClusterEnabled"] == "false",
	}
	// The Argo CD Operator gives the policy as a flag, whether or not it makes the ConfigMap.
	byOperator := slices.ContainsFunc(configMap.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "ArgoCD"
	})
	settings.ArgoCD.PolicyUnseen = configMap.Name == "" || byOperator
	settings.AlsoServe(strings.Split(data["application.namespaces"], ",")...)
	settings.AlsoServe(strings.Split(data["applicationsetcontroller.namespaces"], ",")...)
	return settings
}

// AlsoServe adds to OtherNamespaces.
func (s *Settings) AlsoServe(patterns ...string) {
	all := slices.Clone(s.OtherNamespaces)
	for _, pattern := range patterns {
		all = append(all, strings.TrimSpace(pattern))
	}
	all = slices.DeleteFunc(all, func(pattern string) bool { return pattern == "" || pattern == s.Namespace })
	s.OtherNamespaces = slices.Compact(slices.Sorted(slices.Values(all)))
}

// SourceNamespaces returns those that an Argo CD's AppProjects name. Flags can make it serve any of them, and no other.
func (x *Index) SourceNamespaces(argoCD string) (patterns []string) {
	for project := range x.All(KindAppProject, argoCD) {
		patterns = append(patterns, project.SourceNamespaces...)
	}
	return patterns
}

// Serves reports whether Argo CD reconciles the Applications of a namespace.
// A pattern that we cannot evaluate, such as one with a lookahead, is taken to match.
func (s Settings) Serves(namespace string) bool {
	return namespace == s.Namespace || slices.ContainsFunc(s.OtherNamespaces, func(pattern string) bool {
		var matched bool
		var err error
		if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
			matched, err = regexp.MatchString(pattern[1:len(pattern)-1], namespace)
		} else {
			matched, err = path.Match(strings.ReplaceAll(pattern, "[!", "[^"), namespace)
		}
		return matched || err != nil
	})
}

// IsLiteral reports whether one of OtherNamespaces names a single namespace.
func IsLiteral(pattern string) bool {
	return len(validation.IsDNS1123Label(pattern)) == 0
}
