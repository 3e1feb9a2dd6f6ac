// Package discovery decides which FleetClusters a FleetClusterSet should have, given the objects that it selects.
// It knows no client, so the controller and plan share it. Start at Set.Decide.
package discovery

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Set is a FleetClusterSet whose spec has been checked.
type Set struct {
	*v1alpha1.FleetClusterSet
	Source Source
	// Selector picks objects. Namespaces is nil for the set's own namespace only.
	Selector, Namespaces labels.Selector

	valuePaths []valuePath
	templates  []*template
	rules      registration.Rules
}

// New checks a set against the operator's flags.
func New(set *v1alpha1.FleetClusterSet, rules registration.Rules) (*Set, error) {
	source, err := sourceOf(set.Spec.Source)
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(set.Spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, invalid("spec.selector: %s", excerpt(err.Error()))
	}
	required, _ := labels.ParseToRequirements(source.Selector) // It is a preset's.
	s := &Set{FleetClusterSet: set, Source: source, Selector: selector.Add(required...), rules: rules}

	if set.Spec.NamespaceSelector != nil {
		s.Namespaces, err = metav1.LabelSelectorAsSelector(set.Spec.NamespaceSelector)
		if err != nil {
			return nil, invalid("spec.namespaceSelector: %s", excerpt(err.Error()))
		}
		if err := s.checkDiscovery("spec.namespaceSelector"); err != nil {
			return nil, err
		}
	}
	s.valuePaths = valuePathsOf(set.Spec)
	for _, each := range s.valuePaths {
		if err := s.checkValuePath(each); err != nil {
			return nil, err
		}
	}
	s.templates, err = templatesOf(set.Spec)
	if err != nil {
		return nil, err
	}
	return s, s.checkTemplates()
}

// CheckWatched refuses a namespaceSelector that needs the labels of Namespaces, which --watch-namespace does not read.
func (s *Set) CheckWatched(watched options.WatchNamespaces) error {
	if s.Namespaces == nil || watched.ClusterWide() {
		return nil
	}
	requirements, _ := s.Namespaces.Requirements()
	if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName }) {
		return invalid("spec.namespaceSelector: under --watch-namespace the operator reads no Namespace; "+
			"use {}, or only the key %s", corev1.LabelMetadataName)
	}
	return nil
}

// CheckScope refuses a cluster-scoped kind unless the set may look beyond its namespace.
func (s *Set) CheckScope(namespaced bool) error {
	if namespaced {
		return nil
	}
	return s.checkDiscovery("the cluster-scoped kind " + s.Source.Kind)
}

func (s *Set) checkDiscovery(what string) error {
	if slices.Contains(s.rules.AllowDiscovery, s.Namespace) {
		return nil
	}
	return problem.New(v1alpha1.ReasonNotAllowed,
		"%s reaches beyond the set's namespace; to permit that, start the operator with --allow-discovery=%s", what, s.Namespace)
}

func sourceOf(declared v1alpha1.SetSource) (Source, error) {
	source, known := presets[declared.Preset]
	if declared.Preset != "" && !known {
		return source, invalid("spec.source.preset: %s is not known; see the docs for the presets", quote(string(declared.Preset)))
	}
	if source.Kind == "" {
		groupVersion, err := schema.ParseGroupVersion(declared.APIVersion)
		if err != nil || groupVersion.Version == "" || declared.Kind == "" {
			return source, invalid("spec.source needs an apiVersion and a kind")
		}
		source.Group = groupVersion.Group
		source.Version = groupVersion.Version
		source.Kind = declared.Kind
	}
	if source.accessProvider != "" {
		source.accessProvider = cmp.Or(declared.AccessProvider, source.accessProvider)
	}
	if known {
		return source, nil
	}
	source.secretName = []string{templateOf(declared.SecretNamePath)}
	source.secretNamespace = templateOf(declared.SecretNamespacePath)
	if declared.ReadyPath != "" {
		readyValue := cmp.Or(declared.ReadyValue, "true")
		source.ready = []signal{is(templateOf(declared.ReadyPath), regexp.QuoteMeta(readyValue))}
		source.readyWhen = string(declared.ReadyPath) + " to be " + readyValue
	}
	return source, cmp.Or(
		checkPath("spec.source", declared.SecretNamePath),
		checkPath("spec.source", declared.SecretNamespacePath),
		checkPath("spec.source", declared.ReadyPath),
	)
}

// IsRefusal reports whether an error is about a set's spec or the operator's flags, so that no retry mends it.
func IsRefusal(err error) bool {
	reason := problem.Reason(err)
	return reason == v1alpha1.ReasonSpecInvalid || reason == v1alpha1.ReasonNotAllowed
}

func invalid(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonSpecInvalid, format, args...)
}

// excerpt bounds what a message repeats of a spec, so that status has room for the fix that follows.
func excerpt(text string) string {
	const most = 640
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}

func quote(text string) string { return excerpt(strconv.Quote(text)) }
