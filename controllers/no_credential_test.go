package controllers_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A cluster with no credential", func() {
	const (
		arn       = "arn:aws:eks:us-east-1:111122223333:cluster/a"
		allowARNs = "--allow-cloud-auth=arn:aws:eks:*:111122223333:cluster/*"
	)
	none := withAuth(v1alpha1.Auth{None: &v1alpha1.NoAuth{}})
	at := func(server string) edit {
		return func(fc *v1alpha1.FleetCluster) {
			fc.Spec.SecretRef = nil
			fc.Spec.Connection = &v1alpha1.Connection{Server: server}
		}
	}

	It("drops the source's token, is probed for its connection, and takes back only a token that works", func() {
		startDiallingOperator("--allow-cloud-auth=127.0.0.1")
		c := newFleetCluster()
		token, _ := fleetToken("")
		c.provideFleetToken(token)
		c.declare()
		c.reportsReachable(v1alpha1.ReasonAuthenticated)

		c.update(none)
		c.reportsReachable(v1alpha1.ReasonConnectionOnly)
		Expect(c.config()).To(Equal(argoConfig{TLS: argoTLS{CAData: fleet.CA}}))
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeNone))

		c.provideFleetToken("unused")
		c.settle()
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Auth = nil })
		c.reports(v1alpha1.ReasonCredentialsRejected)
		Expect(c.token()).To(BeEmpty())

		c.provideFleetToken(token)
		Eventually(c.token).Should(Equal(token))
	})

	It("is registered by its ARN with no config and no probe, moves only on approval, and leaves", func() {
		startDiallingOperator(allowARNs)
		c := newCluster()
		c.declare(none, at(strings.Replace(arn, "1111", "9999", 1)))
		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-cloud-auth=arn:aws:eks:us-east-1:999922223333:cluster/a"))

		c.update(at(arn))
		c.becomesReady()
		Expect(c.fields()).To(Equal(map[string]string{"name": c.name, "server": arn}))
		Expect(c.reportsReachable(v1alpha1.ReasonNotProbed)).To(And(
			HaveField("Status", metav1.ConditionUnknown), HaveField("Message", ContainSubstring("EKS ARN"))))
		Expect(run("status", c.name)).To(And(ContainSubstring(arn), ContainSubstring("None")))

		c.update(at(arn + "b"))
		c.reports(v1alpha1.ReasonClusterChanged)
		c.approve()
		Eventually(c.fields).Should(HaveKeyWithValue("server", arn+"b"))

		c.delete()
		c.disappears()
		Expect(registrations()).To(BeEmpty())
	})

	It("is imported unchanged, and a plan of what import printed finds nothing to do", func() {
		flags := []string{allowARNs, "--allow-cloud-auth=*.fleet.test", "--allow-in-cluster=" + namespace}
		startOperator(flags...)
		installArgoCRDs()
		withoutConfig := func(secret *corev1.Secret) { delete(secret.Data, "config") }
		byHand := map[string]*corev1.Secret{
			"in-cluster": registerByHand("in-cluster", arn, withoutConfig),
			"edge":       registerByHand("edge", "https://edge.fleet.test", withoutConfig),
		}

		imported := fleetcluster("import", "--apply", "-n", namespace).Stdout

		for name, secret := range byHand {
			clusterNamed(name).becomesReady()
			Expect(clusterNamed(name).secret()).To(And(HaveField("UID", secret.UID), HaveField("Data", secret.Data)))
		}
		manifests := fileWith(imported)
		snapshot := fileWith(fleetcluster(append([]string{"snapshot"}, flags...)...).Stdout)
		Expect(run(append([]string{"plan", "-f", manifests}, flags...)...)).To(ContainSubstring("No change"))
		Expect(run("plan", "-f", manifests, "--snapshot", snapshot)).To(ContainSubstring("No change"))
	})
})

var _ = Describe("A service account on a cluster that refuses kube-system", func() {
	It("names the field to set, and is Ready once that is set", func() {
		startDiallingOperator()
		c := newCluster()
		c.reachFleetThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/namespaces/kube-system/") {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
		c.declare(withSpec("auth: {serviceAccount: {}}"))
		Expect(c.reports(v1alpha1.ReasonServiceAccountFailed)).To(ContainSubstring("set auth.serviceAccount.namespace"))

		c.update(withSpec("auth: {serviceAccount: {namespace: default}}"))

		c.becomesReady()
		Expect(c.get().Status.ServiceAccounts).To(ConsistOf(HaveField("Namespace", "default")))
		c.delete()
		c.disappears()
	})
})
