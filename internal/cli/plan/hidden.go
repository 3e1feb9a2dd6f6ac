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

// learnCredentials adds those of the Secrets that are in sight so far.
func (r *run) learnCredentials() {
	if r.credentials == nil {
		r.credentials = redact.Known{}
		r.learned = map[*corev1.Secret]bool{}
	}
	for _, argo := range r.argoCDs {
		for _, side := range []map[string]*corev1.Secret{argo.before, argo.after} {
			for _, secret := range side {
				if !r.learned[secret] {
					r.credentials.AddSecret(secret)
					r.learned[secret] = true
				}
			}
		}
	}
}

// clustersToEvaluate returns an Argo CD's Secrets, with each annotation that may hold a credential made opaque.
// A template can encode a value in any way, so only one that it never gets is sure to stay out of the plan.
func (a *argoCD) clustersToEvaluate(known redact.Known) (before, after []*corev1.Secret) {
	secrets := maps.Clone(a.before)
	maps.Copy(secrets, a.after)
	for name := range secrets {
		was, is := withOpaqueAnnotations(known, a.before[name], a.after[name])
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
func withOpaqueAnnotations(known redact.Known, before, after *corev1.Secret) (was, is *corev1.Secret) {
	hidden := known.HiddenAnnotations(before, after)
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
			case hidden.Has(key) && value != "" && !strings.HasPrefix(key, v1alpha1.Prefix):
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

// credentials returns what either version of a set names as one.
func (s applicationSet) credentials() redact.Known {
	known := redact.Known{}
	known.AddSpec(s.before.Contents())
	known.AddSpec(s.after.Contents())
	return known
}

// shownField leaves out what looks like a credential, as the set itself may hold one.
func shownField(known, ofSet redact.Known, field impact.FieldChange) report.FieldChange {
	shown := report.FieldChange{Field: field.Path}
	if field.Before == nil || field.After == nil || field.ParameterBefore == field.ParameterAfter {
		shown.Parameter = cmp.Or(field.ParameterAfter, field.ParameterBefore)
	}
	if field.Before != nil {
		shown.Before = new(known.Value(cmp.Or(field.ParameterBefore, field.Path), ofSet.Without(*field.Before)))
	}
	if field.After != nil {
		shown.After = new(known.Value(cmp.Or(field.ParameterAfter, field.Path), ofSet.Without(*field.After)))
	}
	return shown
}

// hideCredentials comes last, as a label or an annotation can repeat the credential of a cluster that is planned later.
func (r *run) hideCredentials() {
	for _, cluster := range r.clusters {
		for _, field := range cluster.Fields {
			for _, value := range []*string{field.Before, field.After} {
				if value != nil && r.credentials.ShowIn(*value) {
					*value = redact.Hidden
				}
			}
		}
	}
}
