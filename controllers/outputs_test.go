package controllers_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A FleetCluster's annotationsFrom", func() {
	const role = "arn:aws:iam::111122223333:role/private"
	type values = map[string]string
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	putNetwork := func(data values) {
		put(&corev1.ConfigMap{ObjectMeta: named("network")}, func(cm *corev1.ConfigMap) { cm.Data = data })
	}
	putRole := func(value string) {
		put(&corev1.Secret{ObjectMeta: named("terraform")}, func(s *corev1.Secret) {
			s.Data = secretData{"role": []byte(value), "unnamed": []byte("left-behind")}
		})
	}
	withOutputs := withSpec(`annotationsFrom: [{configMapRef: {name: network}, prefix: aws_},
		{secretRef: {name: terraform}, keys: [role]}, {configMapRef: {name: extras}, optional: true}]`)
	allThatIsTold := func(c *cluster) string {
		var events eventsv1.EventList
		Expect(k8s.List(ctx, &events, client.InNamespace(namespace))).To(Succeed())
		return string(must(json.Marshal(c.get()))) + string(must(json.Marshal(events))) + operatorLog()
	}

	It("holds a new cluster until its values exist, ranks them, follows them, and keeps one that vanishes", func() {
		c := newCluster()
		c.provideToken(firstToken)
		c.provideInventory("aws_vpc: inventory\nowner: inventory")
		c.declare(withInventory, withOutputs, withSpec("annotations: {aws_zone: spec}, labels: {old: x}"))
		Expect(c.reports(v1alpha1.ReasonValueMissing)).To(MatchRegexp("ConfigMap network does not exist.*Secret terraform .* role"))
		putNetwork(values{"vpc": "vpc-1", "zone": "overridden"})
		putRole("")
		Eventually(c.reports).WithArguments(v1alpha1.ReasonValueMissing).Should(HavePrefix("annotationsFrom: Secret terraform has no value"))
		Expect(c.isRegistered()).To(BeFalse())

		putRole(role + "\n")
		c.becomesReady()
		all := values{"aws_vpc": "vpc-1", "aws_zone": "spec", "owner": "inventory", "role": role}
		Expect(c.annotations()).To(Equal(all))
		forgetRequests()
		putNetwork(values{"vpc": "vpc-1", "zone": "still-overridden"})
		c.settle()
		Expect(secretWrites()).To(BeEmpty())

		putNetwork(values{"vpc": "vpc-2", "zone": "z"})
		all["aws_vpc"] = "vpc-2"
		Eventually(c.annotations).Should(Equal(all))

		putNetwork(values{"zone": "z"})
		Expect(c.reports(v1alpha1.ReasonValueMissing)).To(ContainSubstring("no value for vpc; any last value is kept"))
		Expect(k8s.Delete(ctx, &corev1.Secret{ObjectMeta: named("terraform")})).To(Succeed())
		c.provideToken("second-token")
		c.update(withLabels(specLabels{"new": "x"}))
		Eventually(c.token).Should(Equal("second-token"))
		Eventually(c.labels).Should(Equal(values{"new": "x"}))
		Expect(c.annotations()).To(Equal(all))

		c.patch("spec: {annotationsFrom: null}")
		c.becomesReady()
		Expect(c.annotations()).To(Equal(values{"aws_vpc": "inventory", "aws_zone": "spec", "owner": "inventory"}))
		Expect(allThatIsTold(c)).NotTo(ContainSubstring(role))
	})

	It("keeps an annotation that is moved to it from the spec, until the value exists", func() {
		c := registeredCluster(withSpec("annotations: {role: by-hand, dropped: x}"))
		c.patch("spec: {annotations: null, annotationsFrom: [{secretRef: {name: terraform}, keys: [role]}]}")
		c.reports(v1alpha1.ReasonValueMissing)
		Expect(c.annotations()).To(Equal(values{"role": "by-hand"}))
		putRole(role)
		Eventually(c.annotations).Should(Equal(values{"role": role}))
	})

	It("removes nothing for a typo in an optional entry, and removes an entry beside one that is absent", func() {
		const extras = "{configMapRef: {name: extras}, optional: true}"
		putNetwork(values{"vpc": "vpc-1"})
		c := registeredCluster(withSpec("annotationsFrom: [{configMapRef: {name: network}, optional: true}, " + extras + "]"))
		c.patch("spec: {annotationsFrom: [{configMapRef: {name: ntw}, optional: true}, " + extras + "]}")
		Expect(c.reports(v1alpha1.ReasonValueMissing)).To(ContainSubstring("ntw does not exist"))
		c.settle()
		Expect(c.annotations()).To(Equal(values{"vpc": "vpc-1"}))

		c.patch("spec: {annotationsFrom: [" + extras + "]}")
		c.becomesReady()
		Expect(c.annotations()).To(BeEmpty())
	})

	It("remembers its keys without the record, and brings no cluster back without a value that it had", func() {
		putNetwork(values{"vpc": "vpc-1", "zone": "z"})
		putRole(role)
		c := registeredCluster(withOutputs)
		putNetwork(values{"zone": "z"})
		putRole("")
		Eventually(c.reports).WithArguments(v1alpha1.ReasonValueMissing).Should(ContainSubstring("role"))
		c.tamper(func(s *corev1.Secret) { delete(s.Annotations, v1alpha1.RecordAnnotation) })
		Eventually(c.secret).Should(HaveField("Annotations", HaveKey(v1alpha1.RecordAnnotation)))
		c.patch("spec: {annotationsFrom: [{configMapRef: {name: network}, prefix: aws_}]}")
		Eventually(c.annotations).Should(Equal(values{"aws_vpc": "vpc-1", "aws_zone": "z"}))

		c.deleteSecret()
		Eventually(c.reports).WithArguments(v1alpha1.ReasonValueMissing).Should(MatchRegexp("no value for vpc.*stays out of Argo CD"))
		Expect(registrations()).To(BeEmpty())
		putNetwork(values{"vpc": "vpc-2", "zone": "z"})
		c.isBack()
	})

	It("refuses a kubeconfig and the source's own credential, wherever they are", func() {
		putNetwork(values{"vpc": "vpc-1"})
		putRole(role)
		c := registeredCluster(withOutputs)
		before := c.annotations()

		putRole(firstToken)
		Expect(c.reports(v1alpha1.ReasonValueInvalid)).To(ContainSubstring("key role of Secret terraform holds the cluster's own credential"))
		putRole(role)
		c.becomesReady()
		for _, kubeconfig := range kubeconfigFor("https://other.test", withToken("other-token")) {
			putNetwork(values{"vpc": string(kubeconfig)})
		}
		Expect(c.stalls()).To(ContainSubstring("holds a kubeconfig"))
		Expect(allThatIsTold(c)).NotTo(Or(ContainSubstring(firstToken), ContainSubstring("other-token")))

		putNetwork(values{"vpc": "vpc-1"})
		c.update(withSpec("annotations: {header: Bearer " + firstToken + "}"))
		Eventually(c.reports).WithArguments(v1alpha1.ReasonValueInvalid).Should(HavePrefix("spec.annotations has"))
		Expect(c.annotations()).To(Equal(before))
	})

	It("puts a changed value to the guard, and tells of it without a value from a Secret", func() {
		const spec = `{goTemplate: true, generators: [{clusters: {selector: {matchLabels: {dns: "on"}}}}], template: {
			metadata: {name: "dns-{{.metadata.annotations.role}}"}, spec: {destination: {server: "{{.server}}"}}}}`
		installArgoCRDs()
		createForSpec(argoObject, "ApplicationSet", "dns", "", spec)
		startGuardingOperator("--removal-budget=0")
		putNetwork(values{"vpc": "vpc-1"})
		putRole("private-one")
		c := registeredCluster(withOutputs, withLabels(specLabels{"dns": "on"}))

		putRole("Private_Two")
		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("annotation role changes; the Applications at stake are dns-***"))
		Expect(c.annotations()).To(HaveKeyWithValue("role", "private-one"))
		c.approve()
		Eventually(c.setFailures).Should(ConsistOf(ContainSubstring(`invalid Application name "dns-***"`)))
		Expect(c.annotations()).To(HaveKeyWithValue("role", "Private_Two"))
		Expect(allThatIsTold(c)).NotTo(MatchRegexp("(?i)private.(one|two)"))
	})
})
