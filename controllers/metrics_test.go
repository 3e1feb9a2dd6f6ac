package controllers_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func (c *cluster) metrics() []string {
	GinkgoHelper()
	return seriesOf(c.namespace, c.name)
}

// seriesOf returns an object's series without their prefix, name and namespace, as in `ready{reason="Reconciled"} 1`.
func seriesOf(namespace, name string) []string {
	GinkgoHelper()
	own := fmt.Sprintf("name=%q,namespace=%q", name, namespace)
	shorten := strings.NewReplacer("fleetcluster_", "", "{"+own+"}", "", own+",", "", ","+own, "", "\n", "")
	var series []string
	for line := range strings.Lines(must(operator.Metrics(ctx))) {
		if strings.Contains(line, own) {
			series = append(series, shorten.Replace(line))
		}
	}
	return series
}

var _ = Describe("Metrics", func() {
	It("follow a cluster, keep no old reason, and go with it", func() {
		const info = `info{argocd="argocd",set=""} 1`
		c := registeredCluster()
		Eventually(c.metrics).Should(ConsistOf(info, `ready{reason="Reconciled"} 1`, "registered 1", "removal_held 0", "rotations_total 0"))

		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		c.update(withLabels(specLabels{"this-is": "no-rotation"}))
		c.becomesReady()
		c.removeSource()
		Eventually(c.metrics).Should(ConsistOf(info, `ready{reason="SourceNotFound"} 0`, "registered 1", "removal_held 0", "rotations_total 1"))

		c.delete()
		Eventually(c.metrics).Should(BeEmpty())
	})

	It("carry the set, the Argo CD and the chosen labels, also of a cluster that is not registered yet", func() {
		startOperator("--metrics-label=themes.env", "--metrics-label=example.com/costCenter,role")
		c := newCluster()
		c.provideInventory("themes: {env: prod}")
		c.declare(withInventory, withSpec("labels: {example.com/costCenter: shop, other: x}, annotations: {role: no-label}"))
		const info = `info{argocd="argocd",label_example_com_cost_center="shop",label_role="",label_themes_env=%q,set=""} 1`
		Eventually(c.metrics).Should(ContainElements("registered 0", fmt.Sprintf(info, "prod")))

		c.provideToken(firstToken)
		c.becomesReady()
		c.provideInventory("themes: {env: dev}")
		Eventually(c.metrics).Should(ContainElement(fmt.Sprintf(info, "dev")))
		Expect(c.metrics()).NotTo(ContainElement(ContainSubstring("prod")))

		capiKind.install()
		found := newCluster()
		found.producedByCAPI()
		set := createSet(capiSource)
		Eventually(found.metrics).Should(ContainElement(HaveSuffix(`set=%q} 1`, set.id())))
	})

	It("report when a credential expires, also after a restart", func() {
		c, issued := newCluster(), time.Now().Add(-time.Hour)
		expiry := issued.Add(24 * time.Hour)
		c.provideToken(sourcetest.JWT(issued, expiry))
		c.declare()
		c.becomesReady()
		startOperator()

		Eventually(c.metrics).Should(ContainElements(
			fmt.Sprint("credential_issued_timestamp_seconds ", float64(issued.Unix())),
			fmt.Sprint("credential_expiry_timestamp_seconds ", float64(expiry.Unix())),
		))
		c.provideToken("endless-token")
		Eventually(c.metrics).ShouldNot(ContainElement(HavePrefix("credential_")))
	})

	It("come from the leader alone", func() {
		flags := []string{"--leader-elect", "--leader-election-namespace=" + testenv.OperatorNamespace, "--leader-election-id=" + uniqueName("lease")}
		startOperator(flags...)
		c := registeredCluster()
		standby := launch(testenv.OperatorOptions{Flags: flags})
		DeferCleanup(standby.Stop)
		c.settle()

		Expect(c.metrics()).NotTo(BeEmpty())
		Expect(standby.Metrics(ctx)).NotTo(MatchRegexp(`(?m)^(fleetcluster_|controller_runtime_max_concurrent_reconciles)`))
	})

	It("follow waves and a rollout, and include all that the alerts and the dashboard use", func() {
		installArgoCRDs()
		startDiallingOperator()
		web := createAddon("web")
		clusters := []*cluster{newCluster(), newCluster()}
		token, _ := fleetToken("")
		for _, c := range clusters {
			c.takeOwnAddress()
			c.provide(kubeconfigFor(c.server, trustingFleet, withToken(token)))
			c.declare(web.at("v1"), withSpec("waves: [{labels: [workloads.web]}]"))
			Eventually(c.metrics).Should(ContainElements(`reachable{reason="Authenticated"} 1`, `workloads_ready{reason="WaitingForWave"} 0`))
			web.deploy(c)
			Eventually(c.metrics).Should(ContainElement(`workloads_ready{reason="WavesComplete"} 1`))
		}

		inState := func(state string) string { return `update{application_set="argocd/web",state="` + state + `"} 1` }
		first, rest := web.startsRolling("v2", clusters)
		held := rest[0]
		Eventually(first.metrics).Should(ContainElement(inState("InFlight")))
		Eventually(held.metrics).Should(ContainElement(inState("Waiting")))

		web.generate(first).syncs(prunesKinds("StatefulSet", "PersistentVolumeClaim"))
		Eventually(first.metrics).Should(ContainElement(inState("Failed")))
		Eventually(held.metrics).Should(ContainElements(inState("Held"), "removal_held 0",
			fmt.Sprintf(`update_held{application_set="argocd/web",cause="Pruned",failed_cluster=%q} 1`, first.key())))
		capiKind.install()
		capiKind.produce(first, initialized)
		createSet(capiSource).reportsFor(first, v1alpha1.ReasonConflict)
		exported := must(operator.Metrics(ctx))

		held.acceptFailure()
		Eventually(first.metrics).Should(ContainElement(inState("Done")))
		web.rollsOn("v2", turnsHealthy, rest)
		for _, c := range clusters {
			Eventually(c.metrics).ShouldNot(ContainElement(HavePrefix("update")))
		}

		Expect(exported).NotTo(ContainSubstring(token))
		for _, file := range []string{
			"../charts/fleetcluster/files/alerts.yaml", "../charts/fleetcluster/files/dashboard.json", "../examples/monitoring/production-alerts.yaml",
		} {
			text := must(os.ReadFile(file))
			used := regexp.MustCompile(`\b(fleetcluster|controller_runtime|workqueue)_\w+`).FindAllString(string(text), -1)
			Expect(used).NotTo(BeEmpty())
			for _, metric := range used {
				Expect(exported).To(MatchRegexp(`(?m)^%s\{.*(namespace=|controller="fleetcluster")`, metric), "%s uses it", file)
			}
		}
	})
})
