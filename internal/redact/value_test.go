package redact_test

import (
	"crypto/rand"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

func TestHelmValuesLoseOnlyTheirCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"env:\n- name: CF_API_TOKEN\n  value: abc": "env:\n- name: CF_API_TOKEN\n  value: (hidden)",
		"adminPassword: correct horse # mine":      "adminPassword: (hidden) # mine",
		"adminPassword: abc&d,x":                   "adminPassword: (hidden)",
		"password: |\n  a:b c\n  d":                "password: (hidden)",
		"password: one\n  two":                     "password: (hidden)",
		"password:\n  abc":                         "password:\n  (hidden)",
		"password: &pw abc":                        "password: (hidden)",
		"password: {value: abc}":                   "password: {value: (hidden)}",
		"args: [--api-token, abc, --v, '2']":       "args: [--api-token, (hidden), --v, '2']",
		"oidc:\n  secret: 'abc'":                   "oidc:\n  secret: '(hidden)'",
		"{{- if .x }}\ntoken: a b\n{{- end }}":     "{{- if .x }}\ntoken: (hidden)\n{{- end }}",
		"hook: https://a.test/x?v=1&sig=abcdefgh":  "hook: https://a.test/x?v=1&sig=(hidden)",
	} {
		const above, below = "é:   {{ .name }}-a\n", "\nversion:  '1.0'\n"
		NewWithT(t).Expect(none.Value("helm.values", above+text+below)).To(Equal(above + want + below))
	}
}

func TestOrdinaryValuesShow(t *testing.T) {
	values := map[string]string{
		"auth.existingSecret": "dns", "existingSecretKey": "password", "imagePullSecret": "registry", "tls_secret": "wildcard",
		"secretStore": "vault", "secretName": "dns", "tokenRequests": "sts", "labels.ecr-credentials": "deployed",
		"repoURL": "https://git.test/a.git?ref=v1",
	}
	g := NewWithT(t)
	for _, some := range []map[string]string{values, ordinary} {
		for key, value := range some {
			g.Expect(none.Value(key, value)).To(Equal(value))
		}
	}
	const text = "existingSecret: dns\nexistingSecretKey: key\nenv:\n- name: TOKEN_URL\n  value: a\nargs: [--use-token, --v]\n"
	g.Expect(none.Value("helm.values", text)).To(Equal(text))
}

func TestSpecHidesWhatASetNamesAsACredentialUnderAnyKey(t *testing.T) {
	const set = `{values: {apiToken: WORD, secret: external-dns}}`
	const application = `{chart: external-dns, auth: a WORD, password: {value: 1234}, oidc: {secret: a},
  args: [--api-token, a, b], parameters: [{name: oidc.secret, value: a}]}`
	const want = `{chart: external-dns, auth: a (hidden), password: {value: (hidden)}, oidc: {secret: (hidden)},
  args: [--api-token, (hidden), b], parameters: [{name: oidc.secret, value: (hidden)}]}`
	g := NewWithT(t)
	word := rand.Text()
	decode := func(text string) (object map[string]any) {
		g.Expect(yaml.Unmarshal([]byte(strings.ReplaceAll(text, "WORD", word)), &object)).To(Succeed())
		return object
	}
	known := redact.Known{}
	known.AddSpec(decode(set))
	shown := decode(application)
	known.Spec(shown)
	g.Expect(shown).To(Equal(decode(want)))
}

func TestAnotherClustersCredentialIsHidden(t *testing.T) {
	g := NewWithT(t)
	token := rand.Text()
	other := cluster(clustersecret.Config{BearerToken: token, Password: "production"}, nil)
	other.Data["server"] = []byte("https://me@a.test/k8s?x=y")
	known := redact.Known{}
	known.AddSecret(other)

	secret := cluster(clustersecret.Config{}, map[string]string{"note": "was " + token, "encoded": encode(token), "token": ""})
	secret.Labels = map[string]string{"note": token, "tier": "production"}
	shown := known.Secret(secret)
	g.Expect(shown.Annotations).To(Equal(map[string]string{"note": redact.Hidden, "encoded": redact.Hidden, "token": ""}))
	g.Expect(shown.Labels).To(Equal(map[string]string{"note": redact.Hidden, "tier": "production"}))
	g.Expect(known.Labels(secret.Labels)).To(Equal(map[string]string{"tier": "production"}))
	g.Expect(known.Value("spec.destination.server", "https://me@a.test/k8s?x=y")).To(Equal("https://a.test/k8s?redacted"))
}
