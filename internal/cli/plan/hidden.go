package plan

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/redact"
)

// clustersToEvaluate returns an Argo CD's Secrets, with each annotation that may hold a credential made opaque.
// A template can encode a value in any way, so only one that it never gets is sure to stay out of the plan.
func (a *argoCD) clustersToEvaluate() (before, after []*corev1.Secret) {
	secrets := maps.Clone(a.before)
	maps.Copy(secrets, a.after)
	for name := range secrets {
		was, is := withOpaqueAnnotations(a.before[name], a.after[name])
		if was != nil {
			before = append(before, was)
		}
		if is != nil {
			after = append(after, is)
		}
	}
	return before, after
}

// withOpaqueAnnotations takes two versions of a Secret, and returns the same one twice if it was given that.
func withOpaqueAnnotations(before, after *corev1.Secret) (was, is *corev1.Secret) {
	hidden := redact.HiddenAnnotations(before, after)
	hide := func(secret *corev1.Secret) *corev1.Secret {
		if secret == nil {
			return nil
		}
		copied := *secret
		copied.Annotations = maps.Clone(secret.Annotations)
		for key, value := range secret.Annotations {
			switch {
			case value == redact.Hidden: // A snapshot does not say whether two are equal.
				copied.Annotations[key] = template.Hidden(secret.Name + "/" + key)
			case hidden.Has(key) && !strings.HasPrefix(key, v1alpha1.Prefix):
				copied.Annotations[key] = template.Hidden(value)
			}
		}
		return &copied
	}
	was = hide(before)
	if before == after {
		return was, was
	}
	return was, hide(after)
}

// shownField leaves out what looks like a credential, as the set itself may hold one.
func shownField(field impact.FieldChange) report.FieldChange {
	shown := report.FieldChange{Field: field.Path}
	if field.Before == nil || field.After == nil || field.ParameterBefore == field.ParameterAfter {
		shown.Parameter = cmp.Or(field.ParameterAfter, field.ParameterBefore)
	}
	if field.Before != nil {
		shown.Before = new(shownValue(cmp.Or(field.ParameterBefore, field.Path), *field.Before))
	}
	if field.After != nil {
		shown.After = new(shownValue(cmp.Or(field.ParameterAfter, field.Path), *field.After))
	}
	return shown
}

// shownValue hides only the credential where it can tell that from the rest.
func shownValue(path, value string) string {
	shown := redact.Text(value)
	if shown == value && redact.IsHidden(path, value) {
		return redact.Hidden
	}
	return shown
}
