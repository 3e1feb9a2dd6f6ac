package redact_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

var none redact.Known

var ordinary = map[string]string{
	"external_secrets_iam_role_arn":    "arn:aws:iam::111122223333:role/external-secrets-20240101000000000000000001",
	"external_secrets_namespace":       "external-secrets",
	"external_secrets_service_account": "external-secrets-sa",
	"enable_external_secrets":          "true",
	"automount_token":                  "false",
	"addons_repo_url":                  "https://github.com/gitops-bridge-dev/gitops-bridge-argocd-control-plane-template",
	"azure_repo_url":                   "https://team@dev.azure.com/team/fleet/_git/addons",
	"ssh_repo_url":                     "ssh://git@git.example.com:2222/fleet.git",
	"image":                            "oci://registry.example.com:5000/dns@sha256:0123456789abcdef0123456789abcdef",
	"token_url":                        "https://login.example.com:8443/oauth2/token",
	"secret_arn":                       "arn:aws:secretsmanager:us-east-1:111122223333:secret:fleet/prod-AbCdEf",
	"kms_key":                          "arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
	"ebs_encryption_key":               "arn:aws:kms:us-east-1:111122223333:alias/ebs",
	"aws_region":                       "us-east-1",
	"aws_cluster_name":                 "production-us-east-1-blue",
	"dns_version":                      "1.15.0",
	"values":                           "existingSecret: dns\ncreateToken: true\npassword: '{{ .values.password }}'\ntoken:\n  ttl: 1h",
	"argocd.argoproj.io/sync-options":  "Prune=false",
	v1alpha1.OwnerAnnotation:           "fleet/a",
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func inJSON[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func newKey() string {
	body := make([]byte, 1200)
	_, _ = rand.Read(body)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: body}))
}

func cluster(config clustersecret.Config, annotations map[string]string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "a", Annotations: annotations},
		Data:       map[string][]byte{"name": []byte("a"), "server": []byte("https://a.test"), "config": []byte(inJSON(config))},
	}
}

func TestOrdinaryAnnotationsShow(t *testing.T) {
	g := NewWithT(t)
	secret := cluster(clustersecret.Config{BearerToken: "e", Exec: &clustersecret.ExecConfig{
		Args: []string{"aws", "--cluster-name", ordinary["aws_cluster_name"]},
		Env:  map[string]string{"AWS_REGION": ordinary["aws_region"]},
	}}, ordinary)
	g.Expect(none.HiddenAnnotations(nil, secret)).To(BeEmpty())
	g.Expect(none.Secret(secret).Annotations).To(Equal(ordinary))
}

func TestASecretsOwnCredentialIsHiddenUnderAnyKey(t *testing.T) {
	token := rand.Text() + rand.Text() + rand.Text()
	password := `a<"b>` + rand.Text()[:4]
	key := newKey()
	inEnv, inFlag, afterFlag, ofProxy := rand.Text(), rand.Text(), rand.Text(), rand.Text()
	before := cluster(clustersecret.Config{
		BearerToken: token,
		Password:    password,
		TLS:         clustersecret.TLSConfig{KeyData: []byte(key)},
		ProxyURL:    "http://me:" + ofProxy + "@proxy.test",
		Exec: &clustersecret.ExecConfig{
			Args: []string{"--token=" + inFlag, "--client-secret", afterFlag},
			Env:  map[string]string{"AWS_SECRET_ACCESS_KEY": inEnv},
		},
	}, nil)
	for name, value := range map[string]string{
		"as it is":                "was " + token,
		"a part":                  token[7:30],
		"in base64":               encode(token),
		"in base64, unaligned":    "v1/" + encode("x"+token),
		"in base64 twice":         encode(encode(token)),
		"a short one":             "was " + password,
		"a short one in JSON":     inJSON([]string{password}),
		"a short one quoted":      fmt.Sprintf("%q", password),
		"a short one in a URL":    url.QueryEscape(password),
		"a short one in base64":   encode(password),
		"a line of a key":         strings.Split(key, "\n")[3],
		"a plugin's variable":     inEnv,
		"a plugin's flag":         inFlag,
		"a plugin's argument":     afterFlag,
		"the password of a proxy": ofProxy,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			after := cluster(clustersecret.Config{BearerToken: rand.Text()}, map[string]string{"note": value, "tier": "x"})
			g.Expect(none.HiddenAnnotations(before, after).UnsortedList()).To(ConsistOf("note"))
			g.Expect(none.Secret(after, before).Annotations).To(HaveKeyWithValue("note", redact.Hidden))
		})
	}
}

func TestWhatLooksLikeACredentialIsHidden(t *testing.T) {
	for name, value := range map[string]string{
		"a Secret in JSON":      `{"kind":"Secret","data":{"x":"eA=="}}`,
		"a Secret in JSON text": inJSON(`{"kind":"Secret","data":{"x":"eA=="}}`),
		"a Secret in YAML":      "kind: Secret\nstringData:\n  x: y",
		"a Secret's data":       `{"config":"` + encode(` {"bearerToken":"x"}`) + `"}`,
		"a kubeconfig":          "current-context: a\nusers: []",
		"a kubeconfig, encoded": encode("apiVersion: v1\nkind: Config\nusers: []"),
		"a key, encoded":        encode("# mine\n" + newKey()),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(none.IsHidden("note", value)).To(BeTrue()) })
	}
	for _, key := range []string{
		"example.com/token", "db_password", "grafanaAdminPassword", "DD_API_KEY", "oidc.client-secret", "token_b64",
		"kapp.k14s.io/original", corev1.LastAppliedConfigAnnotation, v1alpha1.RecordAnnotation,
	} {
		t.Run(key, func(t *testing.T) { NewWithT(t).Expect(none.IsHidden(key, "x")).To(BeTrue()) })
	}
}

func TestText(t *testing.T) {
	word := rand.Text()
	for text, want := range map[string]string{
		"https://me:" + word + "@git.test/a":        "https://(hidden)@git.test/a",
		"https://me:a/b@c" + word + "@git.test/a":   "https://(hidden)@git.test/a",
		"https://" + word + "@git.test/a":           "https://(hidden)@git.test/a",
		"redis://:1234@cache.test":                  "redis://(hidden)@cache.test",
		"https://a.test?access_token=" + word + "&": "https://a.test?access_token=(hidden)&",
		"a " + newKey() + "b":                       "a (hidden)\nb",
		newKey()[:200]:                              "(hidden)",
		"use ghp_" + word + " here":                 "use (hidden) here",
		"eyJ" + word + "." + word + "." + word:      "(hidden)",
		"a: 1\nadminPassword: " + word + "\nb: 2":   "a: 1\nadminPassword: (hidden)\nb: 2",
		"api_key: |\n  " + word + "\nb: 2":          "api_key: (hidden)\nb: 2",
		`{"password": "a \" b", "c": 1}`:            `{"password": "(hidden)", "c": 1}`,
		"Authorization: Bearer " + word:             "Authorization: (hidden)",
	} {
		g := NewWithT(t)
		g.Expect(redact.Text(text)).To(Equal(want))
		g.Expect(redact.Text(want)).To(Equal(want))
		g.Expect(none.IsHidden("note", text)).To(BeTrue())
	}
}

func TestSecret(t *testing.T) {
	g := NewWithT(t)
	word := rand.Text()
	secret := cluster(clustersecret.Config{
		BearerToken: word,
		Password:    word,
		TLS:         clustersecret.TLSConfig{ServerName: "a", CAData: []byte("ca"), KeyData: []byte(word)},
		Exec:        &clustersecret.ExecConfig{Args: []string{word}},
		ProxyURL:    "http://me:" + word + "@proxy.test",
	}, map[string]string{"note": word, "tier": "x", "kapp.k14s.io/original": "{}", v1alpha1.RecordAnnotation: "{}"})
	secret.Data["server"] = []byte("https://me:" + word + "@a.test")
	secret.Data["other"] = []byte(word)
	secret.StringData = map[string]string{"config": word}
	original := secret.DeepCopy()

	shown := none.Secret(secret)
	g.Expect(secret).To(Equal(original))
	g.Expect(shown.Annotations).To(Equal(map[string]string{"note": redact.Hidden, "tier": "x"}))
	g.Expect(shown.StringData).To(BeEmpty())
	g.Expect(shown.Data).To(HaveLen(3))
	g.Expect(string(shown.Data["server"])).To(Equal("https://a.test?redacted"))
	g.Expect(shown.Data["config"]).To(MatchJSON(
		`{"tlsClientConfig": {"insecure": false, "serverName": "a", "caData": "Y2E="}, "proxyUrl": "http://proxy.test?redacted"}`))

	secret.Data["config"] = []byte(`{"bearerToken": "` + word)
	shown = none.Secret(secret)
	g.Expect(string(shown.Data["config"])).To(Equal(redact.Hidden))
	g.Expect(shown.Annotations).To(HaveKeyWithValue("note", redact.Hidden))
}

func BenchmarkHiddenAnnotations(b *testing.B) {
	secret := cluster(clustersecret.Config{TLS: clustersecret.TLSConfig{KeyData: []byte(newKey())}}, ordinary)
	for b.Loop() {
		none.HiddenAnnotations(secret, secret)
	}
}
