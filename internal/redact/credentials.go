package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// credentials are the tokens, passwords and keys to look for in one Secret's metadata.
type credentials struct {
	// own are the Secret's, of which even a part counts.
	own []string
	all Known
}

// partLength is how much of a credential tells it from other text. A shorter one is looked for whole.
const partLength = 16

func (k Known) credentialsOf(versions []*corev1.Secret) credentials {
	var found []string
	for _, secret := range versions {
		if secret != nil {
			found = append(found, inSecret(secret)...)
		}
	}
	var own []string
	for _, credential := range found {
		own = append(own, spellings(strings.TrimSpace(credential))...)
	}
	slices.Sort(own)
	return credentials{own: slices.Compact(own), all: k}
}

func inSecret(secret *corev1.Secret) []string {
	config, ok := clustersecret.ConfigOf(secret)
	found := []string{
		config.BearerToken, config.Password, string(config.TLS.KeyData),
		passwordOf(clustersecret.Server(secret)), passwordOf(config.ProxyURL),
	}
	if !ok {
		found = append(found, string(secret.Data[string(clustersecret.FieldConfig)]))
	}
	if config.Exec != nil {
		found = append(found, inPlugin(config.Exec)...)
	}
	for key, value := range secret.Data {
		if isNamedCredential(key, string(value)) {
			found = append(found, string(value))
		}
	}
	return found
}

// inPlugin goes by names, as a plugin is also told the region and the name of the cluster, which annotations repeat.
func inPlugin(plugin *clustersecret.ExecConfig) []string {
	var found []string
	for name, value := range plugin.Env {
		if isNamedCredential(name, value) {
			found = append(found, value)
		}
	}
	previous := ""
	for _, arg := range plugin.Args {
		flag, value, _ := strings.Cut(arg, "=")
		if isNamedCredential(flag, value) {
			found = append(found, value)
		}
		if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && isNamedCredential(previous, arg) {
			found = append(found, arg)
		}
		previous = arg
	}
	return found
}

func passwordOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	password, _ := parsed.User.Password()
	return password
}

// spellings returns a credential as it is, and as JSON, a URL and base64 have it.
func spellings(credential string) []string {
	if credential == "" {
		return nil
	}
	if len(credential) > 4*partLength {
		return []string{credential} // Some part of it is the same however it is escaped, and base64 is decoded.
	}
	inJSON, _ := json.Marshal(credential) // Any string can be encoded.
	quoted := strconv.Quote(credential)   // Not every encoder escapes <, > and &, as Go's does.
	return []string{
		credential,
		string(inJSON[1 : len(inJSON)-1]),
		quoted[1 : len(quoted)-1],
		url.QueryEscape(credential),
		base64.RawStdEncoding.EncodeToString([]byte(credential)),
	}
}

func (c credentials) occurIn(text string) bool {
	return c.all.Without(text) != text ||
		slices.ContainsFunc(c.own, func(credential string) bool { return hasPartOf(text, credential) })
}

func hasPartOf(text, credential string) bool {
	const shortestWord = 6
	if len(credential) < shortestWord && !strings.ContainsFunc(credential, isNotAlphanumeric) {
		// So few letters are a part of many words.
		return slices.Contains(strings.FieldsFunc(text, isNotAlphanumeric), credential)
	}
	for word := range strings.FieldsSeq(text) {
		for start := 0; start+partLength <= len(word); start += partLength / 4 {
			if strings.Contains(credential, word[start:start+partLength]) {
				return true
			}
		}
	}
	return strings.Contains(text, credential)
}
