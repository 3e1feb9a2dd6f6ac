package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/redact"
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

// hideUnrecorded is for Secrets whose record is wiped, of which only their FleetClusters tell what came from a Secret.
func (r *run) hideUnrecorded(ctx context.Context, argo *argoCD) error {
	isUnrecorded := func(secret *corev1.Secret) bool {
		return !json.Valid([]byte(secret.Annotations[v1alpha1.RecordAnnotation]))
	}
	if r.tree == nil && !slices.ContainsFunc(slices.Collect(maps.Values(argo.before)), isUnrecorded) {
		return nil
	}
	all, err := r.before.allFleetClusters(ctx)
	for _, fc := range all {
		if ref := fc.Status.ArgoCDSecretRef; ref != nil && ref.Namespace == argo.namespace {
			argo.hideKeysFromSecrets(ref.Name, fc)
		}
	}
	return err
}

func (a *argoCD) hideKeysFromSecrets(secret string, fc *v1alpha1.FleetCluster) {
	if len(fc.Spec.AnnotationsFrom) > 0 {
		a.fromSecrets[secret] = a.fromSecrets[secret].Union(clustersecret.KeysFromSecrets(nil, fc))
	}
}

// hiddenAnnotations returns the keys whose values must not be shown, of one Secret before the change and after it.
func (a *argoCD) hiddenAnnotations(known redact.Known, secret string) sets.Set[string] {
	return known.HiddenAnnotations(a.before[secret], a.after[secret]).Union(a.fromSecrets[secret])
}

// clustersToEvaluate returns an Argo CD's Secrets, with each value that is unseen or may hold a credential made opaque.
// A template can encode a value in any way, so only one that it never gets is sure to stay out of the plan.
func (a *argoCD) clustersToEvaluate(known redact.Known) (before, after []*corev1.Secret) {
	secrets := maps.Clone(a.before)
	maps.Copy(secrets, a.after)
	for name := range secrets {
		hidden := a.hiddenAnnotations(known, name)
		was := withOpaqueValues(a.before[name], hidden)
		is := was
		if a.after[name] != a.before[name] {
			is = withOpaqueValues(a.after[name], hidden)
		}
		if was != nil {
			before = append(before, was)
		}
		if is != nil {
			after = append(after, is)
		}
	}
	return before, after
}

// withOpaqueValues returns the Secret itself, or nil, if it has neither a stand-in nor a hidden annotation.
func withOpaqueValues(secret *corev1.Secret, hidden sets.Set[string]) *corev1.Secret {
	if secret == nil {
		return nil
	}
	opaqueLabels := labels.Set{}
	for key, value := range secret.Labels {
		if isUnseen(value) {
			opaqueLabels[key] = template.Unseen(secret.Name + value)
		}
	}
	opaqueAnnotations := labels.Set{}
	for key, value := range secret.Annotations {
		switch {
		case isUnseen(value):
			opaqueAnnotations[key] = template.Unseen(secret.Name + value)
		case value == redact.Hidden: // A snapshot does not say whether two are equal.
			opaqueAnnotations[key] = template.Hidden(secret.Name + "/" + key)
		case hidden.Has(key) && value != "" && !strings.HasPrefix(key, v1alpha1.Prefix):
			opaqueAnnotations[key] = template.Hidden(value)
		}
	}
	if len(opaqueLabels)+len(opaqueAnnotations) == 0 {
		return secret
	}
	copied := *secret
	copied.Labels = labels.Merge(secret.Labels, opaqueLabels)
	copied.Annotations = labels.Merge(secret.Annotations, opaqueAnnotations)
	return &copied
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
