package controllers_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

var _ = Describe("Inputs as people have them", func() {
	says := func(c *cluster, matcher OmegaMatcher) {
		GinkgoHelper()
		Eventually(c.reports).WithArguments(v1alpha1.ReasonReconciled).Should(matcher)
	}

	It("tells clusters on one host apart by their query, and probes without it", func() {
		startDiallingOperator()
		token, _ := fleetToken("")
		for _, query := range []string{"?cluster=a", "/?cluster=b"} {
			c := newFleetCluster()
			c.provideFleetToken(token)
			c.declare(withConnection(v1alpha1.Connection{Server: fleet.Server + query}))
			c.becomesReady()
			c.reportsReachable(v1alpha1.ReasonAuthenticated)
			Expect(clustersecret.Server(c.secret())).To(Equal(fleet.Server + query))
			Expect(c.get().Status.Server).To(Equal(fleet.Server + query))
		}
	})

	It("drops a laptop's proxy on request", func() {
		c := newCluster()
		c.provide(kubeconfigFor(c.server, withToken(firstToken), func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { c.ProxyURL = "socks5://localhost:1234" }))
		c.declare()
		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("connection.noProxy"))
		Expect(c.tryUpdate(withConnection(v1alpha1.Connection{NoProxy: true, ProxyURL: "http://proxy"}))).To(MatchError(ContainSubstring("exclude each other")))

		c.update(withConnection(v1alpha1.Connection{NoProxy: true}))
		c.becomesReady()
		Expect(string(c.secret().Data["config"])).NotTo(ContainSubstring("proxy"))
	})

	It("points at auth.aws.region, and writes a region only from there", func() {
		startOperator("--probe-interval=0", "--allow-cloud-auth=*.fleet.test")
		c := newCluster()
		c.provide(kubeconfigFor(c.server, withExec("aws", "--region", "cn-north-1", "eks", "get-token", "--cluster-name", "cn")))
		c.declare(withAuth(v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{}}))
		says(c, ContainSubstring("set auth.aws.region: cn-north-1"))
		Expect(string(c.secret().Data["config"])).NotTo(ContainSubstring("cn-north-1"))

		c.update(withAuth(v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{Region: "cn-north-1"}}))
		says(c, Not(ContainSubstring("region")))
		Expect(string(c.secret().Data["config"])).To(ContainSubstring(`"AWS_REGION":"cn-north-1"`))
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeAWS))
	})

	It("makes labels of a flat inventory's paths, and names a key that it leaves out", func() {
		c := newCluster()
		c.provideInventory("tenant: t1\nenvironment: staging\nnote: free text\nbad key: x")
		c.register(withInventory)
		says(c, And(ContainSubstring("inventoryRef.labels"), ContainSubstring(`"bad key"`)))

		c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.InventoryRef.Labels = &[]string{"tenant", "env*"} })
		says(c, Not(ContainSubstring("inventoryRef.labels")))
		Expect(c.secret().Labels).To(And(HaveKeyWithValue("tenant", "t1"), HaveKeyWithValue("environment", "staging"), Not(HaveKey("note"))))

		c.provideInventory("tenant: t1\nenvironment: two words")
		c.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(c.secret().Labels).To(HaveKeyWithValue("environment", "staging"))
	})

	It("refuses other encodings, fences and more base64, says why, and keeps the registration", func() {
		c := newCluster()
		c.provideInventory("themes: {env: prod}")
		c.register(withInventory)
		registered := c.secret()
		refuses := func(reason, cause, fix string) {
			GinkgoHelper()
			Eventually(c.reports).WithArguments(reason).Should(And(ContainSubstring(cause), ContainSubstring(fix)))
			Expect(c.secret()).To(Equal(registered))
		}

		rotated := slices.Collect(maps.Values(kubeconfigFor(c.server, withToken("second-token"))))[0]
		twice := base64.StdEncoding.AppendEncode(nil, base64.StdEncoding.AppendEncode(nil, rotated))
		sources := append(yamlfiletest.Refused(string(rotated)), yamlfiletest.Refusal{File: twice, Cause: "layer of base64", Fix: "store it without"})
		for _, form := range sources {
			c.provide(secretData{"kubeconfig": form.File})
			refuses(v1alpha1.ReasonSourceInvalid, form.Cause, form.Fix)
			c.provideToken(firstToken)
			c.becomesReady()
		}
		for _, form := range yamlfiletest.Refused("themes: {tier: one}") {
			put(c.inventory(), func(cm *corev1.ConfigMap) { cm.Data, cm.BinaryData = nil, secretData{"cluster.yaml": form.File} })
			refuses(v1alpha1.ReasonInventoryInvalid, form.Cause, form.Fix)
			put(c.inventory(), func(cm *corev1.ConfigMap) { cm.BinaryData = secretData{"cluster.yaml": []byte("themes: {env: prod}")} })
			c.becomesReady()
		}
	})

	It("keeps all of a large inventory through a rotation and an error", func() {
		file := []byte("themes: {env: prod}\nconfig:\n")
		for i := range 500 {
			file = fmt.Appendf(file, "  setting-%d: value-%[1]d\n", i)
		}
		c := newCluster()
		c.provideInventory(string(file))
		c.register(withInventory)
		c.provideInventory("themes: [")
		c.reports(v1alpha1.ReasonInventoryInvalid)
		c.provideToken("second-token")
		Eventually(c.secret).Should(HaveField("Data", HaveKeyWithValue("config", ContainSubstring("second-token"))))
		Expect(c.secret().Annotations).To(HaveKeyWithValue("config.setting-499", "value-499"))

		c.provideInventory("themes: {env: prod}")
		Eventually(c.secret).Should(HaveField("Annotations", Not(HaveKey("config.setting-499"))))
	})

	It("names a setting of Argo CD's that metadata.labels does not pass on", func() {
		const setting = "argocd.argoproj.io/auto-label-cluster-info"
		c := registeredCluster(func(fc *v1alpha1.FleetCluster) {
			fc.Labels = map[string]string{setting: "true", "argocd.argoproj.io/instance": "fleet"}
		})
		says(c, And(ContainSubstring(setting), ContainSubstring("spec.labels"), Not(ContainSubstring("instance"))))
		Expect(c.secret().Labels).NotTo(HaveKey(setting))

		c.update(withLabels(specLabels{setting: "true"}))
		says(c, Not(ContainSubstring(setting)))
		Expect(c.secret().Labels).To(HaveKey(setting))
	})
})
