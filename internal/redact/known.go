package redact

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Known has credentials to look for in any text, such as those of all the Secrets in sight. They are indexed by
// their last bytes, so a search takes no longer for a larger fleet. A nil one knows none.
type Known map[string][]replacement

type replacement struct{ credential, shown string }

const endLength = 8

// AddSecret adds what a cluster Secret logs in with.
func (k Known) AddSecret(secret *corev1.Secret) {
	for _, credential := range inSecret(secret) {
		if !strings.Contains(credential, "PRIVATE KEY") { // All keys end alike, and Text finds them.
			k.add(strings.TrimSpace(credential), Hidden)
		}
	}
	server := clustersecret.Server(secret)
	if strings.ContainsAny(server, "@?#") {
		k.add(server, clustersecret.Printable(server))
	}
}

// add leaves out a short credential and a plain word, which other text has by chance.
func (k Known) add(credential, shown string) {
	isWord := len(credential) < partLength && !strings.ContainsFunc(credential, func(r rune) bool { return !unicode.IsLower(r) })
	if len(credential) < endLength || isWord {
		return
	}
	end := credential[len(credential)-endLength:]
	if !slices.Contains(k[end], replacement{credential, shown}) {
		k[end] = append(k[end], replacement{credential, shown})
	}
}

// Without returns a text without these credentials.
func (k Known) Without(text string) string {
	shown := text
	// From the end, so that a server comes before its password.
	for end := len(text); end >= endLength && len(k) > 0; end-- {
		for _, found := range k[text[end-endLength:end]] {
			shown = strings.ReplaceAll(shown, found.credential, found.shown)
		}
	}
	return shown
}

// ShowIn reports whether a text holds any of these credentials, as it is or in base64.
func (k Known) ShowIn(text string) bool {
	return k.Without(text) != text || slices.ContainsFunc(base64Texts(text), k.ShowIn)
}

// Labels returns those that hold none of these credentials.
func (k Known) Labels(labels map[string]string) map[string]string {
	shown := labels
	for key, value := range labels {
		if k.Without(value) != value {
			shown = maps.Clone(shown)
			delete(shown, key)
		}
	}
	return shown
}
