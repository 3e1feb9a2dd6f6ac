package install_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// hub is a control plane to install on, with an administrator's client.
type hub struct {
	*testenv.ControlPlane
	client.Client
}

// startHub returns a hub that has only Argo CD's namespace and the given ones.
func startHub(namespaces ...string) *hub {
	GinkgoHelper()
	plane := must(testenv.Start(ctx, testenv.Options{Audit: true}))
	DeferCleanup(plane.Stop)
	h := &hub{plane, plane.Client}
	for _, namespace := range append(namespaces, argocd) {
		Expect(h.CreateNamespace(ctx, namespace)).To(Succeed())
	}
	return h
}

// clientFor returns a client that acts as user.
func (h *hub) clientFor(user string) client.Client {
	GinkgoHelper()
	config := rest.CopyConfig(h.Config)
	config.Impersonate.UserName = user
	return must(client.New(config, client.Options{Scheme: h.Scheme()}))
}

func (h *hub) kubectl(args ...string) string {
	GinkgoHelper()
	return must(h.Kubectl(ctx, args...))
}

func (h *hub) helm(args ...string) string {
	GinkgoHelper()
	return must(helm(append(args, "--namespace="+systemNamespace, "--kubeconfig="+h.Kubeconfig)...))
}

// install installs or upgrades a release.
func (h *hub) install(release, from, values string) {
	GinkgoHelper()
	h.helm("upgrade", "--install", "--create-namespace", release, from, valuesFlag(values))
	Expect(h.AwaitCRDs(ctx)).To(Succeed())
}

func (h *hub) may(user, verb, group, resource, namespace, name string) bool {
	GinkgoHelper()
	return must(h.Allows(ctx, user, testenv.Access{Verb: verb, Group: group, Resource: resource, Namespace: namespace, Name: name}))
}

// mayFollowApplications checks, for each namespace, whether user may list and watch Applications and ApplicationSets.
func (h *hub) mayFollowApplications(user string, want map[string]bool) {
	GinkgoHelper()
	for namespace, allowed := range want {
		for _, resource := range []string{"applications", "applicationsets"} {
			for _, verb := range []string{"list", "watch"} {
				Eventually(h.may).WithArguments(user, verb, "argoproj.io", resource, namespace, "").
					Should(Equal(allowed), "%s %s in %q", verb, resource, namespace)
			}
		}
	}
}

// mayFollowSettings checks that user may watch an Argo CD's AppProjects and settings.
func (h *hub) mayFollowSettings(user, argoCD string) {
	GinkgoHelper()
	for _, verb := range []string{"list", "watch"} {
		Eventually(h.may).WithArguments(user, verb, "argoproj.io", "appprojects", argoCD, "").Should(BeTrue(), verb)
		for _, name := range []string{"argocd-cm", "argocd-cmd-params-cm"} {
			Expect(h.may(user, verb, "", "configmaps", argoCD, name)).To(BeTrue(), "%s %s", verb, name)
		}
	}
}

// mayRecordRemovals checks that user may keep the guard's ConfigMap in argoCD, and write no other there or elsewhere.
func (h *hub) mayRecordRemovals(user, argoCD, elsewhere string) {
	GinkgoHelper()
	for verb, name := range map[string]string{"create": "", "get": guard.ConfigMap, "update": guard.ConfigMap} {
		Eventually(h.may).WithArguments(user, verb, "", "configmaps", argoCD, name).Should(BeTrue(), verb)
	}
	Expect(h.may(user, "update", "", "configmaps", argoCD, "argocd-cm")).To(BeFalse())
	Expect(h.may(user, "create", "", "configmaps", elsewhere, "")).To(BeFalse())
}

// grant gives user a permission in a namespace, or everywhere for "", and waits until it holds.
func (h *hub) grant(user, namespace string, rule rbacv1.PolicyRule) {
	GinkgoHelper()
	Expect(h.Grant(ctx, user, namespace, rule)).To(Succeed())
}
