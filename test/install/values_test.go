package install_test

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func podOf(values string) corev1.PodTemplateSpec {
	GinkgoHelper()
	return as[appsv1.Deployment](render(values).only("Deployment")).Spec.Template
}

var _ = Describe("The chart's values", func() {
	It("pass helm lint", func() {
		Expect(helm("lint", "--strict", chart)).To(ContainSubstring("0 chart(s) failed"))
	})

	It("become flags that the operator has", func() {
		args := podOf(`
argocdNamespaces: [second, first]
watchNamespaces: [fleet]
allow: {inCluster: [fleet], discovery: [fleet], cloudAuth: ["*.example.com", "arn:aws:eks:*:111122223333:cluster/*"], exec: [/bin/log in], loopbackServers: true, insecureTLS: true}
probeInterval: 0
concurrency: 32
applicationWait: 90s
goneAfter: 1h
removalBudget: 20%
removalWindow: 2h
removalDelay: 1m
updateBudget: 25%
updateTimeout: 1h
ignoreLabels: [example.com/*]
metricsLabels: [example.com/env]
extraArgs: [--zap-log-level=debug]
`).Spec.Containers[0].Args

		Expect(args[6:]).To(Equal([]string{
			"--probe-interval=0", "--concurrency=32", "--removal-budget=20%",
			"--application-wait=90s", "--gone-after=1h", "--removal-delay=1m", "--removal-window=2h",
			"--update-budget=25%", "--update-timeout=1h",
			"--allow-cloud-auth=*.example.com", "--allow-cloud-auth=arn:aws:eks:*:111122223333:cluster/*",
			"--allow-discovery=fleet", "--allow-exec=/bin/log in", "--allow-in-cluster=fleet",
			"--argocd-namespace=second", "--argocd-namespace=first", "--ignore-label=example.com/*",
			"--metrics-label=example.com/env", "--watch-namespace=fleet",
			"--allow-loopback-servers", "--allow-insecure-tls", "--zap-log-level=debug",
		}))
		Expect(run(must(testenv.BuildOperator(ctx)), append(args, "--help")...)).To(ContainSubstring("Usage:"))
	})

	DescribeTable("set --application-wait only where it is not the default", func(values string, flags ...string) {
		args := slices.DeleteFunc(podOf(values).Spec.Containers[0].Args, func(arg string) bool { return !strings.HasPrefix(arg, "--application-wait") })
		Expect(args).To(ConsistOf(flags))
	},
		Entry("by default", ""),
		Entry("without the newer values, as under --reuse-values", "{watchNamespaces: [a], applicationWait: null, applicationNamespaces: null, producers: null, allow: {discovery: null}}"),
		Entry("at zero", "applicationWait: 0", "--application-wait=0"),
	)

	DescribeTable("always set the budget, and the guard's other flags where they are not the default", func(values string, flags ...string) {
		args := slices.DeleteFunc(podOf(values).Spec.Containers[0].Args, func(arg string) bool { return !strings.HasPrefix(arg, "--removal-") })
		Expect(args).To(ConsistOf(flags))
	},
		Entry("by default", "", "--removal-budget=10%"),
		Entry("without them, as under --reuse-values", "{removalBudget: null, removalWindow: null, removalDelay: null}", "--removal-budget=10%"),
		Entry("when it is empty, as the former default was", `removalBudget: ""`, "--removal-budget=10%"),
		Entry("at zero, which is a budget", "{removalBudget: 0, removalDelay: 0}", "--removal-budget=0", "--removal-delay=0"),
		Entry("at a bare off", "removalBudget: off", "--removal-budget=off"),
		Entry("at a quoted off", `removalBudget: "off"`, "--removal-budget=off"),
	)

	DescribeTable("set the flags of updates only where they are not the default", func(values string, flags ...string) {
		args := slices.DeleteFunc(podOf(values).Spec.Containers[0].Args, func(arg string) bool { return !strings.HasPrefix(arg, "--update-") })
		Expect(args).To(ConsistOf(flags))
	},
		Entry("by default", ""),
		Entry("without them, as under --reuse-values", "{updateBudget: null, updateTimeout: null}"),
		Entry("at a number", "updateBudget: 3", "--update-budget=3"),
		Entry("at a bare off", "updateBudget: off", "--update-budget=off"),
		Entry("at a quoted off", `updateBudget: "off"`, "--update-budget=off"),
	)

	DescribeTable("take the budget from --set", func(budget string) {
		objects := parse(must(helm("template", chart, "--set=removalBudget="+budget)))
		args := as[appsv1.Deployment](objects.only("Deployment")).Spec.Template.Spec.Containers[0].Args
		Expect(args).To(ContainElement("--removal-budget=" + budget))
		Expect(run(must(testenv.BuildOperator(ctx)), append(args, "--help")...)).To(ContainSubstring("Usage:"))
	},
		Entry(nil, "0"), Entry(nil, "3"), Entry(nil, "25%"), Entry(nil, "off"),
	)

	DescribeTable("have the default that the operator has", func(value, help string) {
		Expect(read(inRepository(chart + "/values.yaml"))).To(ContainSubstring("\n" + value + "\n"))
		Expect(run(must(testenv.BuildOperator(ctx)), "controller", "--help")).To(MatchRegexp(help))
	},
		Entry(nil, "applicationWait: 5m", `--application-wait .*\(default 5m0s\)`),
		Entry(nil, "goneAfter: 5m", `--gone-after duration .*\(default 5m0s\)`),
		Entry(nil, "removalBudget: 10%", `--removal-budget .*\(default 10%\)`),
		Entry(nil, "removalWindow: 1h", `--removal-window duration .*\(default 1h0m0s\)`),
		Entry(nil, "removalDelay: 30s", `--removal-delay duration .*\(default 30s\)`),
		Entry(nil, "updateBudget: 10%", `--update-budget .*\(default 10%\)`),
		Entry(nil, "updateTimeout: 15m", `--update-timeout duration .*\(default 15m0s\)`),
	)

	It("place the pod, and cannot take it from its Deployment", func() {
		pod := podOf(`
podLabels: {team: platform, app.kubernetes.io/name: other}
podAnnotations: {example.com/note: hello}
imagePullSecrets: [{name: registry}]
priorityClassName: platform
nodeSelector: {pool: system}
tolerations: [{key: dedicated, operator: Exists}]
affinity: {podAntiAffinity: {}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
`)
		Expect(pod.Labels).To(And(HaveKeyWithValue("team", "platform"), HaveKeyWithValue("app.kubernetes.io/name", "fleetcluster")))
		Expect(pod.Annotations).To(HaveKey("example.com/note"))
		Expect(pod.Spec).To(And(
			HaveField("ImagePullSecrets", HaveLen(1)),
			HaveField("PriorityClassName", "platform"),
			HaveField("NodeSelector", HaveKeyWithValue("pool", "system")),
			HaveField("Tolerations", HaveLen(1)),
			HaveField("Affinity.PodAntiAffinity", Not(BeNil())),
			HaveField("TopologySpreadConstraints", HaveLen(1)),
		))
	})

	DescribeTable("leave the Go runtime headroom", func(values string, limits ...string) {
		var env []corev1.EnvVar
		for _, limit := range limits {
			env = append(env, corev1.EnvVar{Name: "GOMEMLIMIT", Value: limit})
		}
		Expect(podOf(values).Spec.Containers[0].Env).To(Equal(env))
	},
		Entry("under a limit in Gi", "resources: {limits: {memory: 2Gi}}", "1843MiB"),
		Entry("unless the user says otherwise", "extraEnv: [{name: GOMEMLIMIT, value: 300MiB}]", "300MiB"),
		Entry("unless the limit has another unit", "resources: {limits: {memory: 500M}}"),
		Entry("unless there is no limit", "resources: null"),
	)

	DescribeTable("are refused", func(values, message string) {
		_, err := template(values)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("with a misspelt key", "watchNamespace: [fleet]", "watchNamespace"),
		Entry("with no Argo CD", "argocdNamespaces: []", "/argocdNamespaces"),
		Entry("with a glob for a namespace", "watchNamespaces: ['team-*']", "/watchNamespaces/0"),
		Entry("with a glob for a label of the metrics", "metricsLabels: ['themes.*']", "/metricsLabels/0"),
		Entry("with a URL for a host", "allow: {cloudAuth: ['https://example.com']}", "/allow/cloudAuth/0"),
		Entry("with an interval that has no unit", "probeInterval: 30", "/probeInterval"),
		Entry("with a negative wait", "applicationWait: -1m", "/applicationWait"),
		Entry("with a budget above the whole fleet", "removalBudget: 101%", "/removalBudget"),
		Entry("with a budget that is only on", "removalBudget: on", "/removalBudget"),
		Entry("with room for no update", "updateBudget: 0", "/updateBudget"),
		Entry("with no share of the fleet for updates", "updateBudget: 0%", "/updateBudget"),
		Entry("with no time for an update to settle", "updateTimeout: 0s", "/updateTimeout"),
		Entry("with no time for a cluster to answer", "goneAfter: 0s", "/goneAfter"),
		Entry("with an empty window", "removalWindow: 0s", "/removalWindow"),
		Entry("with a glob for a namespace of Applications", "applicationNamespaces: ['team-*']", "/applicationNamespaces/0"),
		Entry("with a preset that names no kind", "producers: {presets: [Crossplane]}", "/producers/presets/0"),
		Entry("with a producer's resource that has no group", "producers: {resources: [{resources: [clusters]}]}", "/producers/resources/0"),
		Entry("with a policy that the mode cannot install", "{watchNamespaces: [a], policies: {tenantLimits: true}}", "config/policy/tenant-limits"),
	)

	It("wrap the alerts and the dashboard unchanged, and scrape the Service", func() {
		objects := render(`
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true}
`)
		rule := objects.only("PrometheusRule")
		Expect(rule.GetLabels()).To(HaveKeyWithValue("release", "prometheus"))
		Expect(rule.Object["spec"]).To(Equal(parse(read(inRepository(chart + "/files/alerts.yaml")))[0].Object))

		dashboard := as[corev1.ConfigMap](objects.only("ConfigMap"))
		Expect(dashboard.Labels).To(HaveKeyWithValue("grafana_dashboard", "1"))
		Expect(dashboard.Data["fleetcluster.json"]).To(MatchJSON(read(inRepository(chart + "/files/dashboard.json"))))

		monitor, service := objects.only("ServiceMonitor"), as[corev1.Service](objects.only("Service"))
		Expect(monitor.GetLabels()).To(HaveKeyWithValue("release", "prometheus"))
		Expect(monitor.Object["spec"]).To(HaveKeyWithValue("endpoints", ConsistOf(
			And(HaveKeyWithValue("port", service.Spec.Ports[0].Name), HaveKeyWithValue("honorLabels", true)))))
		selector, _, _ := unstructured.NestedStringMap(monitor.Object, "spec", "selector", "matchLabels")
		Expect(selector).To(Equal(service.Spec.Selector))
		for key, value := range selector {
			Expect(service.Labels).To(HaveKeyWithValue(key, value))
		}
	})

	It("include those of the GitOps example", func() {
		application := parse(read(inRepository("examples/gitops/apps/fleetcluster.yaml"))).only("Application")
		values, _, _ := unstructured.NestedMap(application.Object, "spec", "source", "helm", "valuesObject")

		manager := podOf(string(must(json.Marshal(values)))).Spec.Containers[0]

		Expect(manager.Image).To(Equal("registry.example.com/" + podOf("").Spec.Containers[0].Image))
		Expect(manager.Args).To(ContainElements("--allow-in-cluster=fleet", "--removal-budget=10%"))
	})
})
