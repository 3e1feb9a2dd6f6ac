package source_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

func respeltPEM(pem []byte) *rapid.Generator[[]byte] {
	text := string(pem)
	return rapid.Map(rapid.SampledFrom([]string{
		text, strings.TrimSpace(text), "subject=test\n" + text, encode(pem), strconv.Quote(text),
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\n  "),
		strings.ReplaceAll(text, "\n", " "), strings.ReplaceAll(text, "\n", `\n`),
	}), func(text string) []byte { return []byte(text) })
}

func inBase64(t *rapid.T, value []byte) []byte {
	for range rapid.IntRange(0, 1).Draw(t, "layers") {
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "alphabet")
		encoded := encoding.AppendEncode(nil, value)
		value = nil
		for line := range slices.Chunk(encoded, 76) {
			value = append(append(value, line...), '\n')
		}
	}
	return value
}

func TestEverySpellingGivesOneResult(t *testing.T) {
	want := connection.Connection{Server: server, CAData: pki.CA, Credential: connection.Credential{Token: marker, CertData: pki.Cert, KeyData: pki.Key}}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		respelt := sourcetest.PKI{CA: respeltPEM(pki.CA).Draw(t, "CA"), Cert: respeltPEM(pki.Cert).Draw(t, "cert"), Key: respeltPEM(pki.Key).Draw(t, "key")}
		user := respelt.User()
		user.Token = marker + rapid.SampledFrom([]string{"", "\n", " "}).Draw(t, "after the token")
		url := server + rapid.SampledFrom([]string{"", "/", "//"}).Draw(t, "slashes")
		asYAML := sourcetest.Kubeconfig(respelt.Cluster(url), user)
		asJSON, err := yaml.YAMLToJSON(asYAML)
		g.Expect(err).NotTo(HaveOccurred())

		text := string(rapid.SampledFrom([][]byte{asYAML, asJSON}).Draw(t, "syntax"))
		saved := rapid.OneOf(yamlfiletest.Saved(text), rapid.SampledFrom([][]byte{
			[]byte(strconv.Quote(text)), []byte("'" + text + "'\n"), []byte("<<EOT\n" + text + "\nEOT\n"),
		})).Draw(t, "file")
		key := rapid.SampledFrom([]string{"kubeconfig", "value", "my.yaml"}).Draw(t, "secret key")
		g.Expect(source.Read(data{key: inBase64(t, saved), "note": []byte("hello")}, source.Options{})).To(Equal(want))

		details := data{"endpoint": []byte(url), "token": []byte(user.Token), "ca.crt": respelt.CA, "clientCert": respelt.Cert, "clientKey": respelt.Key}
		g.Expect(source.Read(details, source.Options{})).To(Equal(want))
	})
}

func TestNoDamagePutsACredentialInAMessage(t *testing.T) {
	var texts []string
	for _, user := range []sourcetest.User{{Token: marker}, {Username: "admin", Password: marker}, sourcetest.ExecUser("aws", "--token", marker)} {
		texts = append(texts, string(sourcetest.Kubeconfig(sourcetest.Cluster{Server: server}, user)))
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range texts {
			if err := checkInvariants(NewWithT(t), data{"kubeconfig": yamlfiletest.Damaged(text).Draw(t, "file")}); err != nil {
				NewWithT(t).Expect(err.Error()).NotTo(ContainSubstring(marker))
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, shape := range sourcetest.Shapes() {
		for key, value := range shape.Data {
			f.Add(key, value)
		}
	}
	f.Add("kubeconfig", []byte(written(goodCluster, "exec: {"+execHead+", env: [{name: A, value: b}]}")))
	for _, user := range []sourcetest.User{
		sourcetest.ExecUser("aws", "--region", "eu-west-1", "eks", "get-token", "--cluster-name=prod", "--role-arn", "arn:aws:iam::1:role/a", "-e", "id"),
		sourcetest.ExecUser("kubelogin", "get-token", "--client-id", "client", "-t", "tenant", "--server-id=server", "--login", "spn"),
	} {
		f.Add("kubeconfig", sourcetest.Kubeconfig(sourcetest.Cluster{Server: server}, user))
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		g := NewWithT(t)
		secretData := split("endpoint", server, "token", marker)
		secretData[key] = value
		messages := fmt.Sprint(checkInvariants(g, secretData))
		for _, auth := range []v1alpha1.Auth{
			{AWS: &v1alpha1.AWSAuth{}}, {AWS: &v1alpha1.AWSAuth{Region: "eu-west-1"}}, {Azure: &v1alpha1.AzureAuth{}}, {GCP: &v1alpha1.GCPAuth{}},
		} {
			messages += checkCloudLogin(g, secretData, auth)
		}
		if !strings.Contains(key+string(value), marker) {
			g.Expect(messages).NotTo(ContainSubstring(marker))
		}
	})
}

// checkCloudLogin holds for any source: it gives a short Problem, or Argo CD's own login with no flag of the source's choosing.
// It returns the refusal or the omissions.
func checkCloudLogin(g Gomega, secretData data, auth v1alpha1.Auth) string {
	got, omissions, err := source.Read(secretData, source.Options{CloudAuth: &auth})
	if err != nil {
		g.Expect(problem.Reason(err)).To(BeElementOf(v1alpha1.ReasonSourceInvalid, v1alpha1.ReasonSourcePending, v1alpha1.ReasonSpecInvalid))
		g.Expect(len(err.Error())).To(BeNumerically("<", 1200))
		return err.Error()
	}
	login := got.Credential
	g.Expect(login).To(Equal(connection.Credential{AWS: login.AWS, Exec: login.Exec}), "the source's credential is dropped")
	var values []string
	if login.AWS != nil {
		values = []string{login.AWS.ClusterName, login.AWS.RoleARN, login.AWS.Profile}
	} else {
		g.Expect(login.Exec).To(HaveField("Command", "argocd-k8s-auth"))
		values = slices.AppendSeq(slices.Clone(login.Exec.Args), maps.Values(login.Exec.Env))
	}
	for _, value := range values {
		if strings.HasPrefix(value, "-") || strings.ContainsFunc(value, unicode.IsSpace) {
			g.Expect(value).To(BeElementOf("--cluster-name", "--role-arn", "--profile"))
		}
	}
	return strings.Join(omissions, "\n")
}

// checkInvariants holds for any source: it gives a short Problem, or a usable connection that reads back the same.
// It returns the refusal, from Read or from the zero Policy.
func checkInvariants(g Gomega, secretData data) error {
	got, _, err := source.Read(secretData, source.Options{})
	if err != nil {
		g.Expect(problem.Reason(err)).To(BeElementOf(v1alpha1.ReasonSourceInvalid, v1alpha1.ReasonSourcePending, v1alpha1.ReasonCredentialsMissing))
		g.Expect(len(err.Error())).To(BeNumerically("<", 1200))
		return err
	}
	g.Expect(got.Server).To(MatchRegexp(`^https://[^@#\s]*[^@#\s/]$`))
	g.Expect(got.ProxyURL).NotTo(ContainSubstring("@"))
	g.Expect(got.Credential.IsZero()).To(BeFalse())
	g.Expect(got.Insecure && len(got.CAData) > 0).To(BeFalse())

	if c := got.Credential; c.Exec == nil && c.Password == "" && c.Token != "REDACTED" && c.Token != "DATA+OMITTED" {
		again, _, err := source.Read(data{"kubeconfig": sourcetest.Kubeconfig(
			sourcetest.Cluster{
				Server: got.Server, CertificateAuthorityData: got.CAData, TLSServerName: got.TLSServerName,
				InsecureSkipTLSVerify: got.Insecure, ProxyURL: got.ProxyURL, DisableCompression: got.DisableCompression,
			},
			sourcetest.User{Token: c.Token, ClientCertificateData: c.CertData, ClientKeyData: c.KeyData},
		)}, source.Options{})
		g.Expect(again, err).To(Equal(got))
	}
	return connection.Policy{}.Check(got)
}
