package snapshot

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/redact"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// privacy knows which labels and annotations repeat a Secret's data. They are hidden on each object that has them.
type privacy struct {
	// hosts are those of the clusters' servers.
	hosts                           sets.Set[string]
	hiddenLabels, hiddenAnnotations sets.Set[entry]
}

// entry is a label or an annotation.
type entry struct{ key, value string }

func newPrivacy(clusterSecrets []*corev1.Secret) privacy {
	p := privacy{hosts: sets.New[string](), hiddenLabels: sets.New[entry](), hiddenAnnotations: sets.New[entry]()}
	for _, secret := range clusterSecrets {
		server, err := url.Parse(clustersecret.Server(secret))
		if err != nil || server.Host == "" || clustersecret.Server(secret) == connection.InClusterServer {
			continue
		}
		host := strings.ToLower(server.Hostname())
		if !strings.ContainsAny(host, ".:") {
			host = "//" + host // On its own, it is most likely the cluster's name.
		}
		p.hosts.Insert(host)
	}
	for _, secret := range clusterSecrets {
		p.learnFrom(secret)
	}
	return p
}

// learnFrom judges a Secret's labels and annotations.
func (p privacy) learnFrom(secret *corev1.Secret) {
	// An address that a FleetCluster or an inventory spells out is in the open.
	origins := clustersecret.OriginsOf(secret)
	declaredLabels := origins.Labels()
	for key, value := range secret.Labels {
		if declaredLabels[key] != value && p.showsConnection(value) {
			p.hiddenLabels.Insert(entry{key, value})
		}
	}
	for _, key := range labelsWithCredentials(secret) {
		p.hiddenLabels.Insert(entry{key, secret.Labels[key]})
	}

	withCredentials := redact.HiddenAnnotations(secret)
	for key, value := range secret.Annotations {
		declared := origins.Inventory.Annotations[key] == value || origins.Spec.Annotations[key] == value
		if withCredentials.Has(key) || !declared && p.showsConnection(value) {
			p.hiddenAnnotations.Insert(entry{key, value})
		}
	}
}

// learnFromSource is learnFrom for a Secret that a set selects. Any of its data may be a credential.
func (p privacy) learnFromSource(secret *corev1.Secret) {
	p.learnFrom(secret)
	whole := secret.DeepCopy()
	whole.Data = map[string][]byte{"kubeconfig": bytes.Join(slices.Collect(maps.Values(secret.Data)), []byte("\n"))}
	for key := range redact.HiddenAnnotations(whole) {
		p.hiddenAnnotations.Insert(entry{key, secret.Annotations[key]})
	}
}

// labelsWithCredentials goes by values alone, as a label such as ecr-credentials names a workload.
func labelsWithCredentials(secret *corev1.Secret) []string {
	keys := slices.Collect(maps.Keys(secret.Labels))
	nameless := &corev1.Secret{Data: secret.Data}
	nameless.Annotations = map[string]string{}
	for i, key := range keys {
		nameless.Annotations[strconv.Itoa(i)] = secret.Labels[key]
	}
	hidden := redact.HiddenAnnotations(nameless)
	var found []string
	for i, key := range keys {
		if hidden.Has(strconv.Itoa(i)) {
			found = append(found, key)
		}
	}
	return found
}

// showsConnection reports whether a value has a certificate, or the host of any cluster.
func (p privacy) showsConnection(value string) bool {
	if strings.Contains(value, "-----BEGIN") {
		return true
	}
	value = strings.ToLower(value)
	// These are the signs that a name, a name after a scheme, and an IPv6 address can have.
	for _, signs := range []string{".-", "/-", ":"} {
		ends := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(signs, r)
		}
		if p.hosts.HasAny(strings.FieldsFunc(value, ends)...) {
			return true
		}
	}
	return false
}

func (p privacy) hidesAnnotation(key, value string) bool {
	return !isRecord(key) && (p.hiddenAnnotations.Has(entry{key, value}) || redact.IsHidden(key, value))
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
