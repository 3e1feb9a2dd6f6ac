package outputs_test

import (
	"encoding/base64"
	"encoding/pem"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestACredentialIsFoundHoweverItIsWrapped(t *testing.T) {
	g := NewWithT(t)
	pki := sourcetest.NewPKI()
	kubeconfig := sourcetest.Kubeconfig(pki.Cluster("https://a.test"), sourcetest.User{Token: "another-token"})
	asJSON, err := yaml.YAMLToJSON(kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	key, _ := pem.Decode(pki.Key)
	// The source is of no use, and its credentials count all the same.
	own := source.TokensAndPasswords(map[string][]byte{
		"value": sourcetest.Merged("missing", sourcetest.Context{Name: "unused", User: sourcetest.User{Token: "unused-token"}}),
		"token": []byte("split-token\n"), "attribute.password": []byte("short"), "endpoint": []byte("https://a.test"),
	})

	for value, want := range map[string]outputs.Credential{
		string(kubeconfig):                     outputs.Kubeconfig,
		string(asJSON):                         outputs.Kubeconfig,
		string(pki.Key):                        outputs.PrivateKey,
		encoded(string(key.Bytes)):             outputs.PrivateKey,
		"Bearer unused-token":                  outputs.OwnCredential,
		"split-token":                          outputs.OwnCredential,
		sourcetest.JWT(time.Now(), time.Now()): outputs.Token,
		sourcetest.EKSToken(time.Now()):        outputs.Token,
		"AGE-SECRET-KEY-" + "1EXAMPLE":         outputs.PrivateKey,
		encoded("\x1f\x8b\x08\x00\x00\x00"):    outputs.Compressed,
		string(pki.Cert):                       "",
		"https://a.test":                       "",
		"arn:aws:iam::111122223333:role/short": "",
		`{"clusters": ["a"], "users": 3}`:      "",
	} {
		inJSON := `{"value":` + strconv.Quote(value) + `}`
		for _, wrapped := range []string{value, inJSON, encoded(value), encoded(inJSON), `{"data":"` + encoded(value) + `"}`} {
			g.Expect(outputs.CredentialIn(wrapped, own)).To(Equal(want), wrapped)
		}
	}
	g.Expect(outputs.CredentialIn("short", own)).To(Equal(outputs.OwnCredential))
}
