package outputs

import (
	"crypto/x509"
	"regexp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// Credential is a kind of value that must not become an annotation, which everyone who may view the cluster can read.
type Credential string

// The kinds, as a message names them.
const (
	Kubeconfig    Credential = "a kubeconfig"
	PrivateKey    Credential = "a private key"
	Token         Credential = "a token"
	Compressed    Credential = "compressed data, which could hide a credential"
	OwnCredential Credential = "the cluster's own credential"
)

const (
	// maxEncodings is how often a value may have been put in base64 on its way here.
	maxEncodings = 3
	// shortestPart is the length below which a password is a part of other text by chance.
	shortestPart = 8
)

var (
	// kubeconfigFields are those that every kubeconfig has, in YAML, in JSON, and in JSON within JSON.
	kubeconfigFields  = []*regexp.Regexp{field("clusters"), field("server"), field("users|contexts")}
	privateKeyHeading = regexp.MustCompile(`PRIVATE KEY|AGE-SECRET-KEY-|PuTTY-User-Key-File`)
	base64Word        = regexp.MustCompile(`[-A-Za-z0-9+/_]{8,}`)
	tokenWord         = regexp.MustCompile(`[-A-Za-z0-9_.:]+`)
)

func field(names string) *regexp.Regexp {
	return regexp.MustCompile(`(\b|\\n)(` + names + `)\\*["']?\s*:`)
}

// CredentialIn returns the kind of credential that a value holds, as it is or in base64, or "".
// own are the cluster's tokens and passwords.
func CredentialIn(value string, own []string) Credential {
	texts := spellings(value)
	switch {
	case slices.ContainsFunc(texts, isKubeconfig):
		return Kubeconfig
	case slices.ContainsFunc(texts, hasPrivateKey):
		return PrivateKey
	case slices.Contains(own, strings.TrimSpace(value)), anyRepeats(texts, own):
		return OwnCredential
	case slices.ContainsFunc(texts, hasKnownToken):
		return Token
	case slices.ContainsFunc(texts, isGzip):
		return Compressed
	default:
		return ""
	}
}

// Repeats reports whether a value has one of these credentials in it, as it is or in base64.
func Repeats(value string, credentials []string) bool {
	return len(credentials) > 0 && anyRepeats(spellings(value), credentials)
}

func anyRepeats(texts, credentials []string) bool {
	for _, text := range texts {
		for _, credential := range credentials {
			if len(credential) >= shortestPart && strings.Contains(text, credential) {
				return true
			}
		}
	}
	return false
}

// spellings returns a value, and all that is under its layers of base64.
func spellings(value string) []string {
	all := []string{value}
	layer := all
	for range maxEncodings {
		var next []string
		for _, text := range layer {
			next = append(next, underBase64(text)...)
		}
		all = append(all, next...)
		layer = next
	}
	return all
}

func isKubeconfig(text string) bool {
	return !slices.ContainsFunc(kubeconfigFields, func(field *regexp.Regexp) bool { return !field.MatchString(text) })
}

func hasKnownToken(text string) bool {
	return slices.ContainsFunc(tokenWord.FindAllString(text, -1), connection.IsKnownToken)
}

func hasPrivateKey(text string) bool {
	return privateKeyHeading.MatchString(text) || isDERKey([]byte(text))
}

func isGzip(text string) bool { return strings.HasPrefix(text, "\x1f\x8b\x08") }

func isDERKey(der []byte) bool {
	_, asPKCS8 := x509.ParsePKCS8PrivateKey(der)
	_, asRSA := x509.ParsePKCS1PrivateKey(der)
	_, asEC := x509.ParseECPrivateKey(der)
	return asPKCS8 == nil || asRSA == nil || asEC == nil
}

// underBase64 decodes a text, which may be wrapped over lines, or else each word of it.
func underBase64(text string) []string {
	words := []string{text}
	if _, isWhole := yamlfile.DecodeBase64(text); !isWhole {
		words = base64Word.FindAllString(text, -1)
	}
	var texts []string
	for _, word := range words {
		if inner, isText := yamlfile.DecodeText(word); isText {
			texts = append(texts, inner)
		} else if raw, isEncoded := yamlfile.DecodeBase64(word); isEncoded {
			texts = append(texts, raw)
		}
	}
	return texts
}
