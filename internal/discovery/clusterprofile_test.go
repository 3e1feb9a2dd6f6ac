package discovery_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

const (
	clusterProfile = "source: {preset: ClusterProfile}, "
	namesSecret    = "extensions: [{name: client.authentication.k8s.io/exec, extension: {name: access, namespace: fleet}}]"
)

func healthyWith(list, name, cluster string) string {
	return "status: {" + conditionIs("ControlPlaneHealthy", "True") + ", " + list + ": [{name: " + name + ", cluster: {server: 'https://a.test', " + cluster + "}}]}"
}

func TestClusterProfileVariants(t *testing.T) {
	const reader, access = "kubeconfig-secretreader", "secretRef: {name: access}, "
	const proxied = "proxy-url: 'http://proxy.test', tls-server-name: b.test, " + namesSecret
	for name, test := range map[string]struct{ set, profile, spec, connection string }{
		"the older list": {clusterProfile, healthyWith("credentialProviders", reader, namesSecret), access, ""},
		"any name": {
			`source: {preset: ClusterProfile, accessProvider: 'a")].b}'}`, healthyWith("accessProviders", `'a")].b}'`, namesSecret), access, "",
		},
		"a proxy": {clusterProfile, healthyWith("accessProviders", reader, proxied), access, "proxyURL: 'http://proxy.test', tlsServerName: b.test"},
		"one that the template drops": {
			clusterProfile + "template: {spec: {connection: {noProxy: true}}}", healthyWith("accessProviders", reader, proxied),
			access, "noProxy: true, tlsServerName: b.test",
		},
		"one with a password": {clusterProfile, healthyWith("accessProviders", reader, "proxy-url: 'http://a:b@proxy.test', "+namesSecret), access, ""},
		"KubeFleet, with a cloud login": {
			"source: {preset: ClusterProfile, accessProvider: KubeFleet}, template: {spec: {auth: {azure: {}}}}",
			healthyWith("accessProviders", "KubeFleet", ""), "auth: {azure: {}}, ", "",
		},
		"KubeFleet, with a Secret of one's own": {
			"source: {preset: ClusterProfile, accessProvider: KubeFleet}, template: {spec: {secretRef: {name: access}}}",
			healthyWith("accessProviders", "KubeFleet", ""), access, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, set := NewWithT(t), newSet(t, test.set)
			fc := created(t, set, test.profile)
			g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{"+test.spec+"connection: {server: 'https://a.test', "+test.connection+"}}")))

			cleared, _ := seen(t, set, "", fc)
			g.Expect(cleared).To(Equal(fc))
		})
	}
}

func TestASetSaysWhatItWaitsFor(t *testing.T) {
	g, set := NewWithT(t), newSet(t, clusterProfile)
	named := func(name string) string { return "metadata: {namespace: fleet, name: " + name + "}, " }
	decision := set.Decide(observe(slices.Concat(
		read(t, set, named("a")+healthyWith("accessProviders", "KubeFleet", "")),
		read(t, set, named("b")),
		read(t, set, named("c")+healthyWith("accessProviders", "kubeconfig-secretreader", "")),
		read(t, set, named("d")+"status: {"+accessProviders+"}"),
	)))
	g.Expect(decision.Problems).To(BeEmpty())
	g.Expect(readyMessage(set, decision)).To(HaveSuffix(
		`fleet/a waits for the access provider "kubeconfig-secretreader", and has only "KubeFleet", which spec.source.accessProvider can name (likewise fleet/b); ` +
			"fleet/d waits for the condition ControlPlaneHealthy; " +
			"fleet/c waits for a Secret's name in the access provider's extension client.authentication.k8s.io/exec"))
}

func TestAProfileNamesAnotherNamespaceOnlyUnderAllowDiscovery(t *testing.T) {
	g := NewWithT(t)
	profile := healthyWith("accessProviders", "kubeconfig-secretreader", strings.Replace(namesSecret, "fleet", "other", 1))
	allowed := newSet(t, clusterProfile)
	g.Expect(created(t, allowed, profile).Spec.SecretRef.Namespace).To(Equal("other"))

	confined, err := discovery.New(allowed.FleetClusterSet, registration.Rules{ArgoCDNamespaces: []string{"argocd"}})
	g.Expect(err).NotTo(HaveOccurred())
	decision := confined.Decide(observe(read(t, confined, profile)))
	g.Expect(decision.Writes).To(BeEmpty())
	g.Expect(decision.Problems).To(ConsistOf(HaveField("Message", ContainSubstring("--allow-discovery=fleet"))))
}

func TestASourceThatIsNoLongerFoundIsKeptAndReported(t *testing.T) {
	const typo, own = "source: {preset: ClusterProfile, accessProvider: typo}, ", "template: {spec: {secretRef: {name: a}}}"
	const site, lacks = "source: {apiVersion: a.test/v1, kind: Site, secretNamePath: ", `provider "typo", and has "kubeconfig-secretreader"`
	g := NewWithT(t)
	object := "spec: {secret: a}, " + healthyWith("accessProviders", "kubeconfig-secretreader", namesSecret)
	for _, test := range []struct{ before, after, says string }{
		{clusterProfile, typo, lacks},
		{clusterProfile + own, typo + own, lacks},
		{site + ".spec.secret}", site + ".spec.typo}", "no longer names a Secret"},
	} {
		fc, set := created(t, newSet(t, test.before), object), newSet(t, test.after)
		g.Expect(set.Decide(observe(read(t, set, object), fc))).To(onlyReports(v1alpha1.ReasonSourceNotFound, test.says))
	}

	set := newSet(t, typo+own)
	_, problems := seen(t, set, object, created(t, set, object))
	g.Expect(problems).To(BeEmpty(), "this cluster has never needed a provider")
}
