package source_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

type data = map[string][]byte

const (
	// marker stands for a credential. No message may hold it.
	marker = "s3cr3tMarker"
	server = "https://api.example.com"

	goodCluster = "server: '" + server + "'"
	goodUser    = "token: " + marker
	execHead    = "apiVersion: " + sourcetest.ExecAPIVersion + ", command: plugin"
)

var (
	pki      = sourcetest.NewPKI()
	caField  = "certificate-authority-data: " + encode(pki.CA)
	certUser = "client-certificate-data: " + encode(pki.Cert) + ", client-key-data: " + encode(pki.Key)
)

func encode(value []byte) string { return base64.StdEncoding.EncodeToString(value) }

// written returns a kubeconfig with the cluster's fields on line 3 and the user's on line 6.
func written(cluster, user string) string {
	return fmt.Sprintf(`clusters:
- name: c
  cluster: {%s}
users:
- name: u
  user: {%s}
contexts:
- name: only
  context: {cluster: c, user: u}
`, cluster, user)
}

func file(text string) data           { return data{"kubeconfig": []byte(text)} }
func withCluster(cluster string) data { return file(written(cluster, goodUser)) }
func withUser(user string) data       { return file(written(goodCluster, user)) }
func withServer(url string) data      { return withCluster("server: '" + url + "'") }
func edited(old, updated string) data {
	return file(strings.Replace(written(goodCluster, goodUser), old, updated, 1))
}

func split(keysAndValues ...string) data {
	details := data{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		details[pair[0]] = []byte(pair[1])
	}
	return details
}

func expectProblem(g Gomega, err error, reason string, fragments ...string) {
	g.Expect(err).To(HaveOccurred())
	g.Expect(problem.Reason(err)).To(Equal(reason), err.Error())
	g.Expect(err.Error()).NotTo(ContainSubstring(marker))
	g.Expect(len(err.Error())).To(BeNumerically("<", 1200))
	for _, fragment := range fragments {
		g.Expect(err.Error()).To(ContainSubstring(fragment))
	}
}

func TestProducersShapes(t *testing.T) {
	for _, shape := range sourcetest.Shapes() {
		t.Run(shape.Name, func(t *testing.T) {
			g := NewWithT(t)
			got, _, err := source.Read(shape.Data, shape.Options)
			if err == nil {
				err = connection.Policy{}.Check(got)
			}
			if shape.WantReason != "" {
				expectProblem(g, err, shape.WantReason, shape.WantMessage...)
				return
			}
			g.Expect(got, err).To(Equal(shape.Want))
		})
	}
}

func TestEveryCarriedFieldArrives(t *testing.T) {
	g := NewWithT(t)
	cluster := "server: 'HTTPS://API.example.com:443/a//', tls-server-name: inner, proxy-url: 'socks5://proxy:1080', " +
		"insecure-skip-tls-verify: yes, disable-compression: true, extensions: [{name: a}]"
	user := "exec: {" + execHead + ", args: [a, 010, ''], env: [{name: A, value: x}, {name: A, value: 1}], installHint: hint, interactiveMode: Never}"
	g.Expect(source.Read(file(written(cluster, user)), source.Options{})).To(Equal(connection.Connection{
		Server: "https://API.example.com:443/a", TLSServerName: "inner", ProxyURL: "socks5://proxy:1080", Insecure: true, DisableCompression: true,
		Credential: connection.Credential{Exec: &connection.Exec{
			Command: "plugin", Args: []string{"a", "010", ""}, Env: map[string]string{"A": "1"}, APIVersion: sourcetest.ExecAPIVersion, InstallHint: "hint",
		}},
	}))
	g.Expect(source.Read(withUser(certUser+", username: admin, password: 0123"), source.Options{})).To(
		HaveField("Credential", connection.Credential{Username: "admin", Password: "0123", CertData: pki.Cert, KeyData: pki.Key}))
}

func garbage(label string) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: []byte(marker)})
}

func TestSplitDetails(t *testing.T) {
	const jwt = "eyJhbGciOiJub25lIn0.e30.unsigned"
	for name, tc := range map[string]struct {
		data          data
		server, token string
	}{
		"IPv6 and port":        {split("endpoint", "2001:db8::1", "port", "6443\n", "token", "t"), "https://[2001:db8::1]:6443", "t"},
		"port before the path": {split("endpoint", server+"/k8s/", "port", "443", "token", "t"), server + ":443/k8s", "t"},
		"port twice":           {split("endpoint", server+":443", "port", "443", "token", "t"), server + ":443", "t"},
		"quoted":               {split("endpoint", `"api.example.com"`, "token", "\"t\"\r\n"), server, "t"},
		"encoded":              {split("endpoint", encode([]byte(server)), "token", encode([]byte(jwt+"\n"))), server, jwt},
		"token that is base64": {split("endpoint", server, "token", "aGVsbG8="), server, "aGVsbG8="},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(source.Read(tc.data, source.Options{})).To(
				Equal(connection.Connection{Server: tc.server, Credential: connection.Credential{Token: tc.token}}))
		})
	}
}

func TestInvalidSources(t *testing.T) {
	good := written(goodCluster, goodUser)
	many := make([]sourcetest.Context, 100)
	for i := range many {
		many[i].Name = fmt.Sprint("context-", i)
	}
	for name, tc := range map[string]struct {
		data data
		want string
	}{
		"two kubeconfigs":        {split("a", good, "b", good), `("a", "b"); choose one with secretRef.key`},
		"no kubeconfig":          {split("a", marker, "b", marker), `none of the source's keys ("a", "b")`},
		"broken, beside a token": {split("a", good+"\t"+marker+": [", "token", marker), `key "a"`},
		"a token for a file":     {file(marker), "lists no clusters"},
		"too large":              {file(good + "#" + strings.Repeat("x", 1<<20)), "1024 KiB"},
		"lost line breaks":       {file(strings.ReplaceAll(good, "\n", " ")), "all on one line"},
		"a Secret's manifest":    {file("kind: Secret\ndata: {a: " + marker + "}"), "manifest of a Secret"},
		"SOPS file":              {file(good + "sops: {}"), "still encrypted"},
		"SOPS value":             {withUser("token: 'ENC[" + marker + "]'"), "still encrypted"},
		"SOPS split value":       {split("endpoint", server, "token", "ENC["+marker+"]"), "still encrypted"},
		"SOPS value in quotes":   {split("endpoint", server, "token", "'ENC["+marker+"]'"), "still encrypted"},
		"blanked":                {withUser("token: REDACTED"), "--flatten or --raw"},

		"many contexts":         {data{"config": sourcetest.Merged("", many...)}, "and 92 more"},
		"dangling current":      {file(good + "current-context: " + marker), `one of "only"`},
		"dangling user":         {edited("user: u}", "user: "+marker+"}"), "does not list under users"},
		"two tokens":            {withUser(goodUser + ", token: other"), "duplicate"},
		"two users, no context": {edited("contexts:\n- name: only\n  context: {cluster: c, user: u}", "- {name: v}"), "no contexts"},
		"one name twice":        {edited("contexts:", "- {name: u, user: {token: other}}\ncontexts:"), "name of the one on line 5"},

		"misspelt field":       {withCluster(goodCluster + ", tlsServerName: a"), "line 3 of the kubeconfig: a field is misspelt, and would be ignored; spell it tls-server-name"},
		"unknown field":        {withUser(goodUser + ", act-as: viewer"), "line 6 of the kubeconfig: a field is unknown"},
		"no space after colon": {withUser("token:" + marker), "a field is unknown"},
		"outdented field":      {edited("contexts:", "  as: viewer\ncontexts:"), "as has no effect here"},
		"top-level field":      {file(good + "as: viewer"), "as is at the top level"},
		"not a boolean":        {withCluster(goodCluster + ", insecure-skip-tls-verify: " + marker), "true or false"},
		"not text":             {withUser("token: [" + marker + "]"), "token must be text"},

		"impersonation":       {withUser(goodUser + ", as: viewer"), "field as asks for impersonation"},
		"impersonated uid":    {withUser(goodUser + ", as-uid: a"), "field as-uid"},
		"impersonated groups": {withUser(goodUser + ", as-groups: [a]"), "field as-groups"},
		"impersonated extra":  {withUser(goodUser + ", as-user-extra: {a: [b]}"), "field as-user-extra"},
		"auth-provider":       {withUser("auth-provider: {name: oidc, config: {id-token: " + marker + "}}"), "field auth-provider"},
		"exec, no apiVersion": {withUser("exec: {command: aws}"), "apiVersion"},
		"exec, no command":    {withUser("exec: {args: [" + marker + "]}"), "no command"},
		"exec, interactive":   {withUser("exec: {" + execHead + ", interactiveMode: Always}"), "interactiveMode"},
		"token and username":  {withUser(goodUser + ", username: a"), "both a token and a username"},
		"password alone":      {withUser("password: " + marker), "only one of username and password"},
		"Bearer":              {withUser("token: Bearer " + marker), "has a space"},
		"certificate alone":   {withUser("client-certificate-data: " + encode(pki.Cert)), "no client key"},
		"key alone":           {withUser("client-key-data: " + encode(pki.Key)), "no client certificate"},
		"another key":         {withUser(strings.Replace(certUser, encode(pki.Key), encode(sourcetest.NewPKI().Key), 1)), "do not match"},
		"damaged certificate": {withUser(strings.Replace(certUser, encode(pki.Cert), encode(garbage("CERTIFICATE")), 1)), "client certificate cannot be used"},
		"damaged key":         {withUser(strings.Replace(certUser, encode(pki.Key), encode(garbage("PRIVATE KEY")), 1)), "client key is damaged"},
		"passphrase":          {split("endpoint", server, "clientKey", strings.ReplaceAll(string(pki.Key), "PRIVATE", "ENCRYPTED PRIVATE")), "passphrase"},

		"CA is not PEM":     {withCluster(goodCluster + ", certificate-authority-data: " + marker), "not PEM"},
		"CA is a key":       {withCluster(goodCluster + ", certificate-authority-data: " + encode(pki.Key)), "without a certificate"},
		"CA bundle is cut":  {split("endpoint", server, "clusterCA", string(pki.CA)+string(pki.CA[:99])), "cut or damaged"},
		"CA and insecure":   {withCluster(goodCluster + ", insecure-skip-tls-verify: true, " + caField), "both a CA and insecure"},
		"no server":         {withCluster(caField), "has no server"},
		"http":              {withServer("http://" + marker), "https://"},
		"no scheme":         {withServer(marker), "https://"},
		"userinfo":          {withServer("https://a:" + marker + "@example.com"), "user name or password"},
		"slash in password": {withServer("https://a:1/" + marker + "@example.com"), "user name or password"},
		"query":             {withServer(server + "?token=" + marker), "query"},
		"token in a query":  {withServer(server + "?a=k8s-aws-v1." + marker), "credential in its query"},
		"fragment":          {withServer(server + "#" + marker), "fragment"},
		"bad port":          {withServer(server + ":" + marker), "not a valid URL"},
		"port out of range": {withServer(server + ":65536"), "port"},
		"wide letters":      {withServer("https://ｌocalhost"), "ASCII"},
		"escaped letters":   {withServer("https://%EF%BD%8Cocalhost"), "neither a DNS name"},
		"two ports":         {split("endpoint", server+":1", "port", "2"), "different ports"},
		"token as endpoint": {split("endpoint", "k8s-aws-v1."+marker), "holds a token"},
		"proxy password":    {withCluster(goodCluster + ", proxy-url: 'http://a:" + marker + "@proxy'"), "connection.proxyURL"},
		"proxy scheme":      {withCluster(goodCluster + ", proxy-url: 'ftp://proxy'"), "socks5://"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := source.Read(tc.data, source.Options{})
			expectProblem(NewWithT(t), err, v1alpha1.ReasonSourceInvalid, tc.want)
		})
	}
}

func TestUnfinishedSources(t *testing.T) {
	for name, tc := range map[string]struct {
		data   data
		reason string
	}{
		"blank values":     {split("kubeconfig", "\n", "token", ""), v1alpha1.ReasonSourcePending},
		"empty kubeconfig": {split("kubeconfig", "", "id", "a"), v1alpha1.ReasonSourcePending},
		"empty endpoint":   {split("endpoint", "", "port", "443"), v1alpha1.ReasonSourcePending},
		"endpoint alone":   {split("endpoint", server), v1alpha1.ReasonSourcePending},
		"no host":          {withServer("https://"), v1alpha1.ReasonSourcePending},
		"endpoint and CA":  {split("endpoint", server, "clusterCA", string(pki.CA)), v1alpha1.ReasonCredentialsMissing},
		"no user":          {edited(", user: u}", "}"), v1alpha1.ReasonCredentialsMissing},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := source.Read(tc.data, source.Options{})
			expectProblem(NewWithT(t), err, tc.reason)
		})
	}
}

func TestAKeyOrContextThatIsNotThere(t *testing.T) {
	g := NewWithT(t)
	_, _, err := source.Read(withUser(goodUser), source.Options{Key: "other"})
	expectProblem(g, err, v1alpha1.ReasonSourceInvalid, `no key "other"`, `one of "kubeconfig"`)
	_, _, err = source.Read(withUser(goodUser), source.Options{Context: "other"})
	expectProblem(g, err, v1alpha1.ReasonSourceInvalid, `no context "other"`, `one of "only"`)
	_, _, err = source.Read(split("endpoint", server, "token", marker), source.Options{Context: "other"})
	expectProblem(g, err, v1alpha1.ReasonSourceInvalid, "remove context")
}

func TestOverrides(t *testing.T) {
	type (
		o = source.Overrides
		c = connection.Connection
	)
	const insecure = goodCluster + ", insecure-skip-tls-verify: true"
	for name, tc := range map[string]struct {
		cluster   string
		overrides o
		want      c
	}{
		"a bad server":       {"server: [a]", o{Server: server + "/"}, c{Server: server}},
		"a CA's path":        {goodCluster + ", certificate-authority: ca.crt", o{CAData: pki.CA}, c{Server: server, CAData: pki.CA}},
		"a CA drops skip":    {insecure, o{CAData: pki.CA}, c{Server: server, CAData: pki.CA}},
		"skip drops the CA":  {goodCluster + ", " + caField, o{Insecure: new(true)}, c{Server: server, Insecure: true}},
		"false keeps the CA": {insecure + ", " + caField, o{Insecure: new(false)}, c{Server: server, CAData: pki.CA}},
		"no proxy":           {goodCluster + ", proxy-url: 'socks5://a:b@localhost:1234'", o{NoProxy: true}, c{Server: server}},
		"a query":            {goodCluster, o{Server: server + "/k8s?cluster=a"}, c{Server: server + "/k8s?cluster=a"}},
		"the rest": {
			goodCluster + ", proxy-url: 'http://a:b@c', tls-server-name: a b, disable-compression: true",
			o{ProxyURL: "http://proxy", TLSServerName: "inner", DisableCompression: new(false)},
			c{Server: server, ProxyURL: "http://proxy", TLSServerName: "inner"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.want.Credential.Token = marker
			NewWithT(t).Expect(source.Read(withCluster(tc.cluster), source.Options{Overrides: tc.overrides})).To(Equal(tc.want))
		})
	}
	for want, overrides := range map[string]o{
		"connection.server":        {Server: "https://"},
		"connection.caData":        {CAData: []byte(marker)},
		"connection.tlsServerName": {TLSServerName: server},
		"connection.proxyURL":      {ProxyURL: "http://a:" + marker + "@proxy"},
		"contradict":               {CAData: pki.CA, Insecure: new(true)},
	} {
		t.Run(want, func(t *testing.T) {
			_, _, err := source.Read(withUser(goodUser), source.Options{Overrides: overrides})
			expectProblem(NewWithT(t), err, v1alpha1.ReasonSpecInvalid, want)
		})
	}
}

// Each file holds what would make the source good, so opening one would turn a refusal into a success.
func TestASourceIsData(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	create := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		g.Expect(os.WriteFile(path, content, 0o700)).To(Succeed())
		return path
	}
	for field, secretData := range map[string]data{
		"certificate-authority": withCluster(goodCluster + ", certificate-authority: " + create("ca", pki.CA)),
		"client-certificate":    withUser("client-key-data: " + encode(pki.Key) + ", client-certificate: " + create("cert", pki.Cert)),
		"client-key":            withUser("client-certificate-data: " + encode(pki.Cert) + ", client-key: " + create("key", pki.Key)),
		"tokenFile":             withUser("tokenFile: " + create("token", []byte(marker))),
	} {
		_, _, err := source.Read(secretData, source.Options{})
		expectProblem(g, err, v1alpha1.ReasonSourceInvalid, field+" names a file")
	}

	plugin := create("plugin", []byte("#!/bin/sh\ntouch \"$0.ran\"\n"))
	got, _, err := source.Read(data{"config": sourcetest.Kubeconfig(pki.Cluster(server), sourcetest.ExecUser(plugin))}, source.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(connection.Policy{ExecCommands: []string{plugin}}.Check(got)).To(Succeed())
	g.Expect(plugin + ".ran").NotTo(BeAnExistingFile())
}

func BenchmarkRead(b *testing.B) {
	secretData := data{"kubeconfig": sourcetest.Kubeconfig(pki.Cluster(server), pki.User())}
	for b.Loop() {
		if _, _, err := source.Read(secretData, source.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
