package clustersecret_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

type pairs = map[string]string

func secretWith(data pairs) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	return secret
}

func TestSecretNameIsStable(t *testing.T) {
	// The suffix is the start of `printf default/prod-eu | sha256sum`. Stored Secrets are found by this name.
	NewWithT(t).Expect(clustersecret.SecretName(types.NamespacedName{Namespace: "default", Name: "prod-eu"})).
		To(Equal("fleetcluster-prod-eu-a9976168e7"))
}

func TestSecretNameFits(t *testing.T) {
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, name := range []string{strings.Repeat("a", 253), strings.Repeat("a", 252), strings.Repeat("a", 228) + ".bbbb"} {
		got := clustersecret.SecretName(types.NamespacedName{Namespace: "team", Name: name})
		g.Expect(validation.IsDNS1123Subdomain(got)).To(BeEmpty())
		g.Expect(seen).NotTo(HaveKey(got))
		seen[got] = true
	}
}

func TestAnotherSpellingIsNoChange(t *testing.T) {
	ca := sourcetest.NewPKI().CA
	windowsCA := base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(string(ca), "\n", "\r\n")))
	before := secretWith(pairs{
		"server":           "https://a.example.com/",
		"config":           `{ "tlsClientConfig": {"caData": "` + windowsCA + `"}, "username": "", "bearerToken": "t" }`,
		"namespaces":       "b, a",
		"clusterResources": "false",
		"shard":            "01",
	})
	after := before.DeepCopy()
	clustersecret.SetConnection(after, connection.Connection{Server: "https://a.example.com", CAData: ca, Credential: connection.Credential{Token: "t"}})
	clustersecret.SetScope(after, clustersecret.Scope{Namespaces: []string{"a", "b"}})
	clustersecret.SetShard(after, new(int32(1)))
	NewWithT(t).Expect(clustersecret.Changes(before, after)).To(BeEmpty())
}

func TestStrayKeysAreRemoved(t *testing.T) {
	g := NewWithT(t)
	secret := secretWith(pairs{"project": "p", "namespaces": "a", "clusterResources": "true", "shard": "0", "other": "kept"})
	clustersecret.SetScope(secret, clustersecret.Scope{})
	clustersecret.SetShard(secret, nil)
	g.Expect(secret.Data).To(Equal(secretWith(pairs{"other": "kept"}).Data))

	clustersecret.SetShard(secret, new(int32(0)))
	g.Expect(secret.Data).To(HaveKeyWithValue("shard", []byte("0")))
}

func TestRotates(t *testing.T) {
	g := NewWithT(t)
	before := secretWith(pairs{"config": `{"bearerToken":"a"}`})
	g.Expect(clustersecret.Rotates(before, secretWith(pairs{"config": `{"bearerToken":"b"}`}))).To(BeTrue())
	g.Expect(clustersecret.Rotates(before, secretWith(pairs{"config": `{"bearerToken":"a","disableCompression":true}`}))).To(BeFalse())
}

func TestOnlyRecordedKeysArePruned(t *testing.T) {
	g := NewWithT(t)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: pairs{"foreign": "x"}}}
	origins := clustersecret.Origins{
		Inventory: clustersecret.Metadata{Labels: pairs{"a": "inventory"}, Annotations: pairs{"note": "inventory"}},
		Outputs: clustersecret.Metadata{
			Annotations: pairs{"vpc": "vpc-1"}, From: map[string]clustersecret.OutputsRef{"vpc": {ConfigMap: "network"}},
		},
		Metadata: clustersecret.Metadata{Labels: pairs{"a": "metadata", "b": "metadata"}, Annotations: pairs{}},
		Spec:     clustersecret.Metadata{Labels: pairs{"b": "spec"}, Annotations: pairs{"note": "spec"}},
	}
	clustersecret.Edit(secret).SetOrigins(origins)
	g.Expect(secret.Labels).To(Equal(pairs{"foreign": "x", "a": "metadata", "b": "spec"}))
	g.Expect(clustersecret.OriginsOf(secret)).To(Equal(origins), "even overridden values are remembered")

	clustersecret.Edit(secret).SetOrigins(clustersecret.Origins{})
	g.Expect(secret.Labels).To(Equal(pairs{"foreign": "x"}))
	g.Expect(secret.Annotations).NotTo(HaveKey("note"))
}

func TestStoredRecordStillOpens(t *testing.T) {
	g := NewWithT(t)
	const stored = `{"inventory":{"labels":{"themes.a":"b"},"annotations":["n"],"overridden":{"n":"old"}},` +
		`"metadata":{"labels":{"env":"prod"}},"spec":{"annotations":["n"]},"rotatedAt":"2026-01-02T03:04:05Z"}`
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: pairs{v1alpha1.RecordAnnotation: stored, "n": "new"}}}
	clustersecret.Edit(secret).SetOrigins(clustersecret.OriginsOf(secret))
	g.Expect(secret.Annotations).To(Equal(pairs{v1alpha1.RecordAnnotation: stored, "n": "new"}))
	g.Expect(secret.Labels).To(Equal(pairs{"themes.a": "b", "env": "prod"}))
}

func TestRedact(t *testing.T) {
	secret := secretWith(pairs{"config": `{"bearerToken":"marker"}`})
	quoted := "denied: marker " + base64.StdEncoding.EncodeToString(secret.Data["config"])
	NewWithT(t).Expect(clustersecret.Redact(quoted, secret)).To(Equal("denied: [redacted] [redacted]"))
}

func TestPrintable(t *testing.T) {
	g := NewWithT(t)
	g.Expect(clustersecret.Printable("https://a.example.com/k8s")).To(Equal("https://a.example.com/k8s"))
	for _, server := range []string{
		"https://user:marker@a.example.com?token=marker",
		"https://a.example.com#token=marker",
		"user:marker@a.example.com:6443",
		"https://user:12/marker@a.example.com",
		"https://user:one@two/marker@a.example.com",
	} {
		g.Expect(clustersecret.Printable(server)).NotTo(ContainSubstring("marker"))
	}
}

func TestTheRecordCountsAsAChangeOnlyByItself(t *testing.T) {
	before := &corev1.Secret{Data: map[string][]byte{"server": []byte("https://a.example.com"), "config": []byte("{}")}}
	rotated := before.DeepCopy()
	rotated.Data["config"], rotated.Annotations = []byte(`{"bearerToken":"new"}`), map[string]string{v1alpha1.RecordAnnotation: "{}"}
	g := NewWithT(t)
	g.Expect(clustersecret.Changes(before, rotated).BeyondConfig()).To(BeFalse())
	g.Expect(clustersecret.Changes(before, rotated)).To(ConsistOf(clustersecret.Change{Field: clustersecret.FieldConfig}))

	for _, change := range []func(*corev1.Secret){
		func(s *corev1.Secret) { s.Data["server"] = []byte("https://b.example.com") },
		func(s *corev1.Secret) { s.Data["project"] = []byte("shop") },
		func(s *corev1.Secret) { s.Data["config"] = before.Data["config"] },
		func(s *corev1.Secret) { s.Labels = map[string]string{"env": "prod"} },
		func(s *corev1.Secret) { s.Annotations["cluster.domain"] = "example.com" },
	} {
		after := rotated.DeepCopy()
		change(after)
		g.Expect(clustersecret.Changes(before, after).BeyondConfig()).To(BeTrue(), "%v", clustersecret.Changes(before, after))
	}
}
