package snapshot

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// privacy knows which labels and annotations repeat a Secret's data. They are hidden on each object that has them.
type privacy struct {
	// hosts are those of the clusters' servers.
	hosts       sets.Set[string]
	credentials redact.Known
	// declared has what FleetClusters and inventories give. An address that they spell out is in the open.
	declared                        sets.Set[entry]
	hiddenLabels, hiddenAnnotations sets.Set[entry]
}

// entry is a label or an annotation.
type entry struct{ key, value string }

func newPrivacy(clusterSecrets []*corev1.Secret) privacy {
	p := privacy{
		hosts:             sets.New[string](),
		credentials:       redact.Known{},
		declared:          sets.New[entry](),
		hiddenLabels:      sets.New[entry](),
		hiddenAnnotations: sets.New[entry](),
	}
	for _, secret := range clusterSecrets {
		conn, _ := clustersecret.ConnectionOf(secret) // It has the server even if the config is damaged.
		p.hosts.Insert(hostOf(conn.Server))
		p.credentials.AddSecret(secret)
		origins := clustersecret.OriginsOf(secret)
		for _, given := range []map[string]string{origins.Labels(), origins.Inventory.Annotations, origins.Spec.Annotations} {
			for key, value := range given {
				p.declared.Insert(entry{key, value})
			}
		}
	}
	for _, secret := range clusterSecrets {
		p.learnFrom(secret)
	}
	return p
}

// hostOf is empty for the server that every hub has.
func hostOf(server string) string {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Host == "" || server == connection.InClusterServer {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	if !strings.ContainsAny(host, ".:") {
		return "//" + host // On its own, it is most likely the cluster's name.
	}
	return host
}

// learnFrom judges a cluster Secret's labels and annotations.
func (p privacy) learnFrom(secret *corev1.Secret) {
	for key, value := range secret.Labels {
		if !p.declared.Has(entry{key, value}) && p.showsConnection(value) {
			p.hiddenLabels.Insert(entry{key, value})
		}
	}
	for key := range p.credentials.HiddenLabels(secret) {
		p.hiddenLabels.Insert(entry{key, secret.Labels[key]})
	}
	for key := range p.credentials.HiddenAnnotations(secret) {
		p.hiddenAnnotations.Insert(entry{key, secret.Annotations[key]})
	}
}

// learnFromSource judges those of a Secret that a set selects. Any of its data may be a credential, and what a set
// has copied from it is not in the open for that.
func (p privacy) learnFromSource(secret *corev1.Secret) {
	for key, value := range secret.Labels {
		p.declared.Delete(entry{key, value})
	}
	for key, value := range secret.Annotations {
		p.declared.Delete(entry{key, value})
	}
	p.learnFrom(secret)
	whole := secret.DeepCopy()
	whole.Data = map[string][]byte{"kubeconfig": bytes.Join(slices.Collect(maps.Values(secret.Data)), []byte("\n"))}
	for key := range p.credentials.HiddenAnnotations(whole) {
		p.hiddenAnnotations.Insert(entry{key, secret.Annotations[key]})
	}
}

// showsConnection reports whether a value has a certificate, or the host of any cluster.
func (p privacy) showsConnection(value string) bool {
	if strings.Contains(value, "-----BEGIN") {
		return true
	}
	// These are the signs that a name, a name after a scheme, and an IPv6 address can have.
	return slices.ContainsFunc([]string{".-", "/-", ":"}, func(signs string) bool {
		return p.hosts.HasAny(wordsOf(strings.ToLower(value), signs)...)
	})
}

// wordsOf cuts a text at all but letters, digits and some signs.
func wordsOf(text, signs string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(signs, r)
	})
}

func (p privacy) hidesAnnotation(key, value string) bool {
	switch {
	case isRecord(key):
		return false
	case p.hiddenAnnotations.Has(entry{key, value}), p.credentials.IsHidden(key, value):
		return true
	case strings.HasPrefix(key, v1alpha1.Prefix), p.declared.Has(entry{key, value}):
		return false
	default:
		return p.showsConnection(value)
	}
}

func (p privacy) hidesLabel(key, value string) bool { return p.hiddenLabels.Has(entry{key, value}) }

func (p privacy) annotations(values map[string]string) map[string]string {
	return hiding(values, p.hidesAnnotation)
}

func (p privacy) labels(values map[string]string) map[string]string {
	return hiding(values, p.hidesLabel)
}

func hiding[V ~string](values map[string]V, hides func(key, value string) bool) map[string]V {
	shown := map[string]V{}
	for key, value := range values {
		shown[key] = value
		if hides(key, string(value)) {
			shown[key] = redact.Hidden
		}
	}
	return shown
}
