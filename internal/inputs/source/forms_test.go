package source_test

import (
	"encoding/binary"
	"encoding/pem"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

func TestRareFormsOfAKubeconfigAreRead(t *testing.T) {
	good := written(goodCluster, goodUser)
	for name, secretData := range map[string]data{
		"base64 of UTF-16":               file(encode(yamlfiletest.UTF16("\ufeff"+good, binary.LittleEndian))),
		"two marks and Ctrl-Z":           file("\ufeff\ufeff" + good + "\x1a"),
		"CR CR LF":                       file(strings.ReplaceAll(good, "\n", "\r\r\n")),
		"an indented heredoc":            file("<<-EOT\n" + good + "EOT"),
		"quotes around and under base64": file(strconv.Quote(encode([]byte(strconv.Quote(good))))),
		"empty documents":                file("---\n---\n" + good + "---\n~\n"),

		"a broken unused entry":    edited("users:\n", "users:\n- 7\n- {name: other, user: {token: [a], tokenFile: /none, typo: b}}\n"),
		"one entry twice":          edited("users:\n", "users:\n- {user: {"+goodUser+"}, name: u}\n"),
		"names that are numbers":   file(strings.NewReplacer("name: u", "name: 1.10", "user: u", "user: '1.10'").Replace(good)),
		"no names":                 file(strings.NewReplacer("- name: c\n ", "-", "cluster: c, ", "").Replace(good)),
		"unknown top-level fields": file(good + "preferences: 7\nnote: a"),
		"empty refused fields":     withUser(goodUser + ", tokenFile: '', as: ~, as-groups: [], auth-provider: {}, exec: {}"),
		"a namespace of any shape": edited("user: u}", "user: u, namespace: [Not A Label], extensions: 7}"),
		"booleans of YAML 1.1":     withCluster(goodCluster + ", insecure-skip-tls-verify: 'Off', disable-compression: N"),
		"two merge keys":           file("a: &a {token: " + marker + "}\nb: &b {token: other}\n" + written(goodCluster, "<<: *a, <<: *b")),
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := source.Read(secretData, source.Options{})
			NewWithT(t).Expect(got, err).To(Equal(connection.Connection{Server: server, Credential: connection.Credential{Token: marker}}))
		})
	}
}

func TestOtherEncodingsAndFencesAreRefusedUnderAnyKey(t *testing.T) {
	for _, form := range yamlfiletest.Refused(written(goodCluster, goodUser)) {
		for _, secretData := range []data{{"kubeconfig": form.File}, {"my.yaml": form.File, "note": []byte("hello")}, file(encode(form.File))} {
			_, _, err := source.Read(secretData, source.Options{})
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(form.Cause), ContainSubstring(form.Fix))), form.Name)
		}
	}
}

func TestBase64OnceTooOftenIsReadAndTwiceIsRefused(t *testing.T) {
	jwt := sourcetest.JWT(time.Now(), time.Now().Add(time.Hour))
	for name, tc := range map[string]struct {
		value string
		in    func(value string) data
	}{
		"a kubeconfig": {written(goodCluster, goodUser), file},
		"its CA":       {encode(pki.CA), func(ca string) data { return withCluster(goodCluster + ", certificate-authority-data: " + ca) }},
		"a split CA":   {string(pki.CA), func(ca string) data { return split("endpoint", server, "token", marker, "ca.crt", ca) }},
		"an endpoint":  {server, func(endpoint string) data { return split("endpoint", endpoint, "token", marker) }},
		"a port":       {"1443", func(port string) data { return split("endpoint", "example.com", "port", port, "token", marker) }},
		"a token":      {jwt, func(token string) data { return split("endpoint", server, "token", token) }},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			want, _, err := source.Read(tc.in(tc.value), source.Options{})
			g.Expect(err).NotTo(HaveOccurred())
			value := encode([]byte(tc.value))
			g.Expect(source.Read(tc.in(value), source.Options{})).To(Equal(want))
			for range 3 {
				value = encode([]byte(value))
				_, _, err = source.Read(tc.in(value), source.Options{})
				g.Expect(err).To(MatchError(ContainSubstring("more than one layer of base64")))
			}
		})
	}
}

// client-go's cert and keyutil refuse these, but Argo CD can use them.
func TestPEMThatTLSAcceptsIsKept(t *testing.T) {
	ca, chain := slices.Concat(garbage("CERTIFICATE"), pki.CA), slices.Concat(pki.Cert, garbage("CERTIFICATE"))
	block, _ := pem.Decode(pki.Key)
	mislabelled := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: block.Bytes})
	details := data{"endpoint": []byte(server), "clusterCA": ca, "clientCert": chain, "clientKey": mislabelled}
	NewWithT(t).Expect(source.Read(details, source.Options{})).To(
		Equal(connection.Connection{Server: server, CAData: ca, Credential: connection.Credential{CertData: chain, KeyData: mislabelled}}))
}
