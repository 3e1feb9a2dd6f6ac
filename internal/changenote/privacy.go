package changenote

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/redact"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// privacy decides which values an event may show. Far more people can read events than Secrets.
type privacy struct {
	// publicBefore and publicAfter are the annotations whose values are known not to come from a Secret. No label's does.
	publicBefore, publicAfter sets.Set[string]
	// credentials and redactor find what someone has copied under another key.
	credentials  redact.Known
	redactor     *strings.Replacer
	hiddenLabels sets.Set[string]
}

func newPrivacy(fc *v1alpha1.FleetCluster, before, after *corev1.Secret) privacy {
	credentials := redact.Known{}
	credentials.AddSecret(before)
	credentials.AddSecret(after)
	return privacy{
		publicBefore: publicAnnotations(fc, before),
		publicAfter:  publicAnnotations(fc, after),
		credentials:  credentials,
		redactor:     registration.Redactor(fc, before, after),
		hiddenLabels: credentials.HiddenLabels(before, after),
	}
}

// publicAnnotations goes by the Secret's record, which outlasts a restart. A key that it lacks could have come from anywhere.
func publicAnnotations(fc *v1alpha1.FleetCluster, secret *corev1.Secret) sets.Set[string] {
	record := clustersecret.RecordOf(secret)
	public := sets.New(record.AnnotationKeys()...)
	for _, key := range record.Outputs.Annotations {
		if record.Outputs.From[key].ConfigMap == "" {
			public.Delete(key)
		}
	}
	return public.Difference(clustersecret.KeysFromSecrets(secret, fc))
}

func (p privacy) shown(change clustersecret.Change) shownChange {
	shown := shownChange{Change: change}
	switch {
	case change.Field == clustersecret.FieldLabels:
		shown.hidesBefore = p.hiddenLabels.Has(change.Key)
		shown.hidesAfter = shown.hidesBefore
	case !change.IsOurs():
		shown.hidesBefore = !p.publicBefore.Has(change.Key) || p.holdsSecret(change.Key, change.Before)
		shown.hidesAfter = !p.publicAfter.Has(change.Key) || p.holdsSecret(change.Key, change.After)
	}
	return shown
}

func (p privacy) holdsSecret(key, value string) bool {
	return p.credentials.IsHidden(key, value) || p.redactor.Replace(value) != value
}
