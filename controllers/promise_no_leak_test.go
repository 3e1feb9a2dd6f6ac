package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Promise 5: credentials live in Secrets only", func() {
	// Short, since parsers quote only the start of a value.
	const marker = "zq7xk9wv"

	goodSources := func(server string) []secretData {
		return []secretData{
			kubeconfigFor(server, withToken(marker)),
			kubeconfigFor(server, withUser(clientcmdapi.AuthInfo{Username: "admin", Password: marker})),
			{"endpoint": []byte(server), "clusterCA": hub.CA, "token": []byte(marker + "\n")},
		}
	}
	badSources := func(server string) []secretData {
		text := func(file string) secretData { return secretData{"kubeconfig": []byte(file)} }
		return []secretData{
			text(marker),
			text("apiVersion: v1\nkind: Config\nusers: " + marker),
			text("apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    token: *" + marker),
			text("apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    token: !!int " + marker),
			text("apiVersion: v1\nkind: Config\nusers:\n- {name: a, user: {token: " + marker + "}}\n- {name: a, user: {token: b}}"),
			text(`{"apiVersion": "v1", "users": [{"user": {"token": "` + marker),
			{"one": []byte(marker), "another": []byte(marker)},
			{"endpoint": []byte("https://admin:" + marker + "@bad host"), "token": []byte(marker)},
			kubeconfigFor("http://admin:"+marker+"@plain.fleet.test", withToken(marker)),
			kubeconfigFor(server, withExec("login", "--password="+marker)),
			kubeconfigFor(server, withUser(clientcmdapi.AuthInfo{Token: marker, Impersonate: "admin"})),
			kubeconfigFor(server, withUser(clientcmdapi.AuthInfo{ClientCertificateData: hub.CA, ClientKeyData: []byte(marker)})),
			kubeconfigFor(server, withUser(clientcmdapi.AuthInfo{
				AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{"id-token": marker}},
			})),
			kubeconfigFor(server, withToken(marker), func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
				c.ProxyURL = "ftp://admin:" + marker + "@proxy.fleet.test"
			}),
		}
	}

	// spellings are the marker itself, and what base64 makes of it at each of three offsets.
	spellings := []string{marker}
	for offset := range 3 {
		whole := marker[offset:]
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	expectNoMarker := func(place, text string) {
		GinkgoHelper()
		Expect(text).NotTo(BeEmpty(), "there is nothing to search in %s", place)
		for line := range strings.Lines(text) {
			for _, spelling := range spellings {
				Expect(line).NotTo(ContainSubstring(spelling), "the credential is in %s", place)
			}
		}
	}

	It("shows a marker credential, from good sources and bad, in no status, event, log, metric or annotation", func() {
		// From level 8 on, client-go offers the logger the body of every request.
		startOperator("--zap-log-level=10")
		declare := func(data secretData) *cluster {
			c := newCluster()
			put(c.source(), func(s *corev1.Secret) {
				s.Data = data
				s.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: fmt.Sprintf(`{"stringData":{"token":%q}}`, marker)}
			})
			c.declare()
			Eventually(c.events).ShouldNot(BeEmpty())
			c.settle()
			return c
		}
		for i := range goodSources("") {
			c := declare(goodSources(newCluster().server)[i])
			c.becomesReady()
			Expect(string(c.secret().Data["config"])).To(ContainSubstring(marker))
		}
		for _, data := range badSources(newCluster().server) {
			Expect(declare(data).isRegistered()).To(BeFalse())
		}

		By("rotating, repairing and conflicting too")
		c := registeredCluster()
		c.provideToken(marker)
		Eventually(c.token).Should(Equal(marker))
		c.tamper(func(s *corev1.Secret) { s.Data["config"] = []byte(`{"bearerToken": ` + marker) })
		Eventually(func() bool { return json.Valid(c.secret().Data["config"]) }).Should(BeTrue())
		declare(kubeconfigFor(c.server, withToken(marker))).reports(v1alpha1.ReasonConflict)

		expectNoMarker("a FleetCluster", kubectl("-n", namespace, "get", "fleetclusters", "-o", "json"))
		expectNoMarker("an event", kubectl("-n", namespace, "get", "events", "-o", "json"))
		for _, secret := range registrations() {
			expectNoMarker("a Secret's metadata", secret.ObjectMeta.String())
		}
		metrics, err := operator.Metrics(ctx)
		Expect(err).NotTo(HaveOccurred())
		expectNoMarker("a metric", metrics)
		expectNoMarker("the log", operatorLog())
		Expect(strings.Count(operatorLog(), "Response Body")).To(BeZero(), "the log holds whole Secrets, if only in hexadecimal")
	})
})
