package install_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func (h *hub) deployment(name string) appsv1.Deployment {
	GinkgoHelper()
	var deployment appsv1.Deployment
	Expect(h.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: name}, &deployment)).To(Succeed())
	return deployment
}

// runDeployment does a kubelet's work for one replica, but with listeners on loopback. It adds to options.
// The spec fails if any request of the operator is forbidden.
func (h *hub) runDeployment(name string, options testenv.OperatorOptions) *testenv.Operator {
	GinkgoHelper()
	return h.runPod(systemNamespace, h.deployment(name).Spec.Template.Spec, options)
}

func (h *hub) runPod(namespace string, pod corev1.PodSpec, options testenv.OperatorOptions) *testenv.Operator {
	GinkgoHelper()
	manager := pod.Containers[0]
	Expect(manager.Name).To(Equal("manager"))
	Expect(manager.Args[0]).To(Equal("controller"))
	Expect(h.Get(ctx, client.ObjectKey{Namespace: namespace, Name: pod.ServiceAccountName}, &corev1.ServiceAccount{})).To(Succeed())

	options.Account = testenv.Account{Namespace: namespace, Name: pod.ServiceAccountName}
	options.Flags = append(options.Flags, slices.DeleteFunc(manager.Args[1:], func(arg string) bool {
		return strings.Contains(arg, "-bind-address=")
	})...)
	for _, variable := range manager.Env {
		options.Env = append(options.Env, variable.Name+"="+variable.Value)
	}
	Eventually(h.may).WithArguments(options.Account.User(), "create", "coordination.k8s.io", "leases", namespace, "").Should(BeTrue())

	audit := must(h.Audit())
	operator := must(h.StartOperator(ctx, options))
	DeferCleanup(func() {
		if operator.Running() {
			Expect(operator.Stop()).To(Succeed())
		}
		AddReportEntry("log", must(operator.Log()), ReportEntryVisibilityFailureOrVerbose)
		requests := must(audit.Requests())
		Expect(requests).To(ContainElement(HaveField("User", options.Account.User())))
		Expect(requests).NotTo(ContainElement(Satisfy(testenv.Request.IsForbidden)))
	})
	return operator
}

// admitsRestrictedPod asks Pod Security about a Deployment's pod.
func (h *hub) admitsRestrictedPod(name string) {
	GinkgoHelper()
	h.kubectl("label", "--overwrite", "namespace", systemNamespace, "pod-security.kubernetes.io/enforce=restricted")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: name}, Spec: h.deployment(name).Spec.Template.Spec}
	Eventually(func() error {
		lax := pod.DeepCopy()
		lax.Spec.SecurityContext = nil
		return h.Create(ctx, lax, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("violates PodSecurity")))
	Expect(h.Create(ctx, pod, client.DryRunAll)).To(Succeed())
}

func newFleetCluster(namespace string) *v1alpha1.FleetCluster {
	return &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "cluster-" + rand.String(5)},
		Spec:       v1alpha1.FleetClusterSpec{SecretRef: &v1alpha1.SecretReference{Name: "kubeconfig"}},
	}
}

// adminToken returns that of a new administrator of the member.
func adminToken() string {
	GinkgoHelper()
	account := testenv.Account{Namespace: "default", Name: "admin-" + rand.String(5)}
	Expect(member.MakeAdmin(ctx, account, "")).To(Succeed())
	return must(member.Token(ctx, account))
}

// provideSource writes a kubeconfig for the member, and returns its token, which is new.
func (h *hub) provideSource(fc *v1alpha1.FleetCluster) string {
	GinkgoHelper()
	token := adminToken()
	source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fc.Namespace, Name: fc.Spec.SecretRef.Name}}
	must(controllerutil.CreateOrUpdate(ctx, h.Client, source, func() error {
		source.Data = map[string][]byte{"kubeconfig": must(member.TokenKubeconfig(token))}
		return nil
	}))
	return token
}

func (h *hub) registration(fc *v1alpha1.FleetCluster) (*corev1.Secret, error) {
	var secret corev1.Secret
	ref := fc.Status.ArgoCDSecretRef
	return &secret, h.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
}

func holdToken(token string) OmegaMatcher {
	return HaveField("Data", HaveKeyWithValue("config", ContainSubstring(token)))
}

// register declares the member in a namespace, and waits until it is registered and probed.
func (h *hub) register(namespace string) *v1alpha1.FleetCluster {
	GinkgoHelper()
	fc := newFleetCluster(namespace)
	token := h.provideSource(fc)
	Expect(h.Create(ctx, fc)).To(Succeed())
	h.awaitRegistration(fc)
	Expect(h.registration(fc)).To(holdToken(token))
	return fc
}

// awaitRegistration reads a FleetCluster until it is ready and probed.
func (h *hub) awaitRegistration(fc *v1alpha1.FleetCluster) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(h.Get(ctx, fc.Key(), fc)).To(Succeed())
		for _, condition := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReachable} {
			g.Expect(meta.IsStatusConditionTrue(fc.Status.Conditions, condition)).To(BeTrue(), "%+v", fc.Status.Conditions)
		}
	}).Should(Succeed())
}

func (h *hub) rotate(fc *v1alpha1.FleetCluster) {
	GinkgoHelper()
	token := h.provideSource(fc)
	Eventually(h.registration).WithArguments(fc).Should(holdToken(token))
}

func (h *hub) unregister(fc *v1alpha1.FleetCluster) {
	GinkgoHelper()
	Expect(h.Delete(ctx, fc)).To(Succeed())
	Eventually(func() error { return h.Get(ctx, fc.Key(), &v1alpha1.FleetCluster{}) }).Should(Satisfy(apierrors.IsNotFound))
	_, err := h.registration(fc)
	Expect(err).To(Satisfy(apierrors.IsNotFound))
}

// seeThrough registers, rotates and deletes a cluster.
func (h *hub) seeThrough(namespace string) {
	GinkgoHelper()
	fc := h.register(namespace)
	h.rotate(fc)
	h.unregister(fc)
}

// keepsOnUninstall checks that the operator goes, and that a FleetCluster and its registration stay as they are.
func (h *hub) keepsOnUninstall(fc *v1alpha1.FleetCluster, uninstall func()) {
	GinkgoHelper()
	before := must(h.registration(fc))
	uninstall()

	Expect(h.kubectl("get", "--all-namespaces", "--output=name",
		"deployments,roles,rolebindings,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings",
	)).NotTo(ContainSubstring("fleetcluster"))
	Expect(h.kubectl("get", "crd/fleetclusters.fleetcluster.dev", "--output=jsonpath={.metadata.deletionTimestamp}")).To(BeEmpty())
	Expect(h.Get(ctx, fc.Key(), fc)).To(Succeed())
	Expect(fc.DeletionTimestamp).To(BeNil())
	Expect(h.registration(fc)).To(Equal(before))
}
