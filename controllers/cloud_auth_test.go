package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

var _ = Describe("Cloud authentication", func() {
	aws := withAuth(v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "prod"}})

	It("is refused, naming the flag, unless the host is allowed", func() {
		c := newCluster()
		c.provideToken(firstToken)
		c.declare(aws)

		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-cloud-auth=" + c.name + ".fleet.test"))
		Expect(registrations()).To(BeEmpty())
	})

	It("replaces the source's credential, so that a hundred new tokens cause no write", func() {
		startOperator("--allow-cloud-auth=*.fleet.test")
		c := registeredCluster(aws)
		Expect(c.config()).To(Equal(argoConfig{TLS: argoTLS{CAData: hub.CA}, AWS: &argoAWS{ClusterName: "prod"}}))
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeAWS))

		forgetRequests()
		for i := range 100 {
			c.provideToken(sourcetest.EKSToken(time.Now().Add(time.Duration(i-50) * time.Minute)))
		}
		c.settle()
		c.becomesReady()
		Expect(secretWrites()).To(BeEmpty())
	})

	It("needs no source beside connection.server, as for GKE's Connect Gateway", func() {
		startOperator("--allow-cloud-auth=gateway.fleet.test")
		const gateway = "https://gateway.fleet.test/v1/projects/1/locations/global/gkeMemberships/prod"
		c := newCluster()
		c.declare(withAuth(v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}), withConnection(v1alpha1.Connection{Server: gateway}),
			func(fc *v1alpha1.FleetCluster) { fc.Spec.SecretRef = nil })

		c.becomesReady()
		Expect(c.fields()).To(HaveKeyWithValue("server", gateway))
		Expect(c.config().Exec.Args).To(Equal([]string{"gcp"}))
	})
})

var _ = DescribeTable("The CRD refuses", core,
	func(spec string) {
		manifest := "apiVersion: fleetcluster.dev/v1alpha1\nkind: FleetCluster\nmetadata: {name: refused}\nspec: " + spec
		Expect(hub.Apply(ctx, manifest, "--dry-run=server")).To(MatchError(ContainSubstring("is invalid")))
	},
	Entry("two kinds of auth", "{secretRef: {name: a}, auth: {gcp: {}, aws: {}}}"),
	Entry("a service account with no source", "{connection: {server: 'https://a.test'}, auth: {serviceAccount: {}}}"),
	Entry("a lifetime that Kubernetes would not grant", "{secretRef: {name: a}, auth: {serviceAccount: {tokenLifetime: 1m}}}"),
	Entry("a duration that the operator could not decode", "{secretRef: {name: a}, rotation: {minInterval: 1d}}"),
	Entry("a duration that overflows", "{secretRef: {name: a}, rotation: {minInterval: 9999999999h}}"),
)
