package install_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const onLoopback = "allow: {loopbackServers: true}\n"

var _ = Describe("The chart, cluster-wide", Ordered, func() {
	var h *hub

	BeforeAll(func() {
		h = startHub("fleet")
		h.install("fleetcluster", chart, onLoopback+"replicas: 2")
	})

	It("has a pod that Pod Security admits as restricted", func() { h.admitsRestrictedPod("fleetcluster") })

	It("registers, rotates and deletes a cluster", func() {
		h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		h.seeThrough("fleet")
	})

	It("grants Secret writes in Argo CD's namespace only", func() {
		for _, verb := range []string{"create", "update", "delete"} {
			for _, namespace := range []string{argocd, "fleet", systemNamespace, ""} {
				Expect(h.may(testenv.OperatorAccount.User(), verb, "", "secrets", namespace, "")).
					To(Equal(namespace == argocd), "%s in %q", verb, namespace)
			}
		}
	})

	It("lets the operator change no ConfigMap but its record of removals", func() {
		h.mayRecordRemovals(testenv.OperatorAccount.User(), argocd, "fleet")
	})

	It("lets the operator follow Applications in every namespace", func() {
		h.mayFollowApplications(testenv.OperatorAccount.User(), map[string]bool{"": true})
		h.mayFollowSettings(testenv.OperatorAccount.User(), argocd)
	})

	It("has a standby that is ready, as a rollout needs, and takes over", func() {
		leader := h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		fc := h.register("fleet")
		h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		Expect(leader.Stop()).To(Succeed())
		h.rotate(fc)
		h.unregister(fc)
	})

	It("upgrades the CRD", func() {
		next := GinkgoT().TempDir()
		Expect(os.CopyFS(next, os.DirFS(inRepository(chart)))).To(Succeed())
		crd := filepath.Join(next, "files/generated/crd.yaml")
		Expect(os.WriteFile(crd, []byte(strings.Replace(read(crd), "- fc\n", "- fc\n    - fcl\n", 1)), 0o600)).To(Succeed())

		h.install("fleetcluster", next, onLoopback)

		Expect(h.kubectl("get", "crd/fleetclusters.fleetcluster.dev", "--output=jsonpath={.spec.names.shortNames}")).To(Equal(`["fc","fcl"]`))
	})

	It("leaves the CRD, FleetClusters and registrations on uninstall, for the next install to take up", func() {
		operator := h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		fc := h.register("fleet")
		Expect(operator.Stop()).To(Succeed())

		h.keepsOnUninstall(fc, func() { h.follow("Remove only the operator", 0) })

		h.install("fleetcluster", chart, onLoopback)
		h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		h.rotate(fc)
	})
})

var _ = Describe("The chart, namespace-scoped", Ordered, func() {
	var h *hub

	BeforeAll(func() {
		h = startHub("team-a", "team-a-staging", "team-a-apps", "team-b", "argocd-b")
		h.kubectl("apply", "--kustomize=config/crd")
		h.install("a", chart, onLoopback+"crds: {enabled: false}\nwatchNamespaces: [team-a, team-a-staging]\napplicationNamespaces: [team-a, team-a-apps]")
		h.install("b", chart, onLoopback+"crds: {enabled: false}\nwatchNamespaces: [team-b]\nargocdNamespaces: [argocd-b]")
	})

	It("installs nothing cluster-scoped", func() {
		objects := parse(h.helm("get", "manifest", "a"))
		Expect(objects).NotTo(BeEmpty())
		for _, object := range objects {
			Expect(h.IsObjectNamespaced(&object)).To(BeTrue(), "%s %s", object.GetKind(), object.GetName())
		}
	})

	It("has a pod that Pod Security admits as restricted", func() { h.admitsRestrictedPod("fleetcluster-a") })

	It("lets the operator follow Applications in Argo CD's namespace and in applicationNamespaces only", func() {
		user := testenv.Account{Namespace: systemNamespace, Name: "fleetcluster-a"}.User()
		h.mayFollowApplications(user, map[string]bool{argocd: true, "team-a": true, "team-a-apps": true, "team-a-staging": false, "": false})

		Expect(h.may(user, "get", "", "secrets", "team-a-apps", "")).To(BeFalse())
		h.mayFollowSettings(user, argocd)
		Expect(h.may(user, "get", "", "configmaps", argocd, "argocd-rbac-cm")).To(BeFalse())
		Expect(h.may(user, "list", "", "configmaps", argocd, "")).To(BeFalse())
	})

	It("lets the operator change no ConfigMap but its record of removals", func() {
		h.mayRecordRemovals(testenv.Account{Namespace: systemNamespace, Name: "fleetcluster-b"}.User(), "argocd-b", argocd)
	})

	It("registers, rotates and deletes clusters beside another release", func() {
		h.runDeployment("fleetcluster-a", testenv.OperatorOptions{})
		h.runDeployment("fleetcluster-b", testenv.OperatorOptions{})

		ofB := h.register("team-b")
		h.seeThrough("team-a")
		h.seeThrough("team-a-staging")
		h.rotate(ofB)

		Expect(ofB.Status.ArgoCDSecretRef.Namespace).To(Equal("argocd-b"))
		for _, namespace := range []string{"team-b", "argocd-b"} {
			Expect(h.may("system:serviceaccount:"+systemNamespace+":fleetcluster-a", "get", "", "secrets", namespace, "")).To(BeFalse())
		}
	})

	It("leaves FleetClusters and registrations on uninstall", func() {
		operator := h.runDeployment("fleetcluster-a", testenv.OperatorOptions{})
		fc := h.register("team-a")
		Expect(operator.Stop()).To(Succeed())
		h.keepsOnUninstall(fc, func() { h.helm("uninstall", "a", "b") })
	})
})
