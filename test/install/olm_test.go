package install_test

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const gitops = "openshift-gitops"

// installStrategy is the part of a ClusterServiceVersion that OLM installs.
type installStrategy struct {
	Deployments []struct{ Spec appsv1.DeploymentSpec }
	Permissions []struct {
		ServiceAccountName string
		Rules              []rbacv1.PolicyRule
	}
	ClusterPermissions []struct{}
}

// installAsOLM grants a strategy's permissions as OLM does, and returns its pod with the variables that a kubelet would fill in.
// No targets are all namespaces. settings are a Subscription's.
func (h *hub) installAsOLM(strategy installStrategy, namespace string, targets []string, settings map[string]string) corev1.PodSpec {
	GinkgoHelper()
	permission := strategy.Permissions[0]
	h.kubectl("create", "serviceaccount", permission.ServiceAccountName, "--namespace="+namespace)
	subject := "--serviceaccount=" + namespace + ":" + permission.ServiceAccountName
	Expect(h.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "olm"}, Rules: permission.Rules})).To(Succeed())
	if len(targets) == 0 {
		h.kubectl("create", "clusterrolebinding", "olm", "--clusterrole=olm", subject)
	}
	// The operator's own comes last, as the start waits for that one.
	for _, each := range append(slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return target == namespace }), namespace) {
		h.kubectl("create", "rolebinding", "olm", "--clusterrole=olm", subject, "--namespace="+each)
	}

	pod := *strategy.Deployments[0].Spec.Template.Spec.DeepCopy()
	manager := &pod.Containers[0]
	fields := map[string]string{"metadata.namespace": namespace, "metadata.annotations['olm.targetNamespaces']": strings.Join(targets, ",")}
	for _, variable := range manager.Env {
		value, set := settings[variable.Name]
		if variable.ValueFrom != nil {
			Expect(fields).To(HaveKey(variable.ValueFrom.FieldRef.FieldPath))
			value = fields[variable.ValueFrom.FieldRef.FieldPath]
		} else if !set {
			value = variable.Value
		}
		for i := range manager.Args {
			manager.Args[i] = strings.ReplaceAll(manager.Args[i], "$("+variable.Name+")", value)
		}
	}
	Expect(manager.Args).NotTo(ContainElement(ContainSubstring("$(")))
	return pod
}

var _ = Describe("The OLM bundle", Ordered, ContinueOnFailure, func() {
	var (
		manifests string
		strategy  installStrategy
	)

	BeforeAll(func() {
		dist := GinkgoT().TempDir()
		must(run("make", "bundle", "DIST="+dist, "VERSION=1.2.3", "IMAGE=registry.example.com/fleetcluster"))
		manifests = filepath.Join(dist, "bundle", "manifests")
		var csv struct {
			Spec struct {
				Install struct{ Spec installStrategy }
			}
		}
		Expect(yaml.Unmarshal([]byte(read(filepath.Join(manifests, "fleetcluster.clusterserviceversion.yaml"))), &csv)).To(Succeed())
		strategy = csv.Spec.Install.Spec
		Expect(strategy.Deployments[0].Spec.Template.Spec.Containers[0].Image).To(Equal("registry.example.com/fleetcluster:1.2.3"))
		Expect(strategy.ClusterPermissions).To(BeEmpty())
	})

	It("is not built if the validators find fault", func() {
		_, err := run("sh", "-c", `"$0" kustomize config/olm | sed 's/Basic Install/Magic/' | bin/bundle "$1" 1.2.3 fleetcluster`, member.KubectlPath(), GinkgoT().TempDir())
		Expect(err).To(MatchError(ContainSubstring("not a valid capabilities level")))
	})

	DescribeTable("registers, rotates and deletes a cluster, with Argo CD in openshift-gitops", func(namespace, fleet string, targets ...string) {
		h := startHub(gitops, "fleet", "operators", "other")
		for _, crd := range must(filepath.Glob(filepath.Join(manifests, "*.customresourcedefinition.yaml"))) {
			h.kubectl("create", "--filename="+crd)
		}
		Expect(h.InstallStandIns(ctx, testenv.ArgoCDCRDs...)).To(Succeed())
		pod := h.installAsOLM(strategy, namespace, targets, map[string]string{"ALLOW_LOOPBACK_SERVERS": "true"})
		Expect(pod.Containers[0].Args).To(ContainElements("--removal-budget=10%", "--gone-after=5m", "--update-budget=10%", "--update-timeout=15m"))
		h.runPod(namespace, pod, testenv.OperatorOptions{})

		unwatched := newFleetCluster("other")
		Expect(h.Create(ctx, unwatched)).To(Succeed())
		fc := h.register(fleet)
		Expect(fc.Status.ArgoCDSecretRef.Namespace).To(Equal(gitops))
		h.rotate(fc)
		h.unregister(fc)

		Expect(h.Get(ctx, unwatched.Key(), unwatched)).To(Succeed())
		account := testenv.Account{Namespace: namespace, Name: pod.ServiceAccountName}
		h.mayFollowSettings(account.User(), gitops)
		watchesAll, reported := len(targets) == 0, unwatched.Status.Conditions != nil
		Expect(reported).To(Equal(watchesAll))
		Expect(h.may(account.User(), "get", "", "secrets", "other", "")).To(Equal(watchesAll))
	},
		Entry("in its own namespace", gitops, gitops, gitops),
		Entry("in a single namespace", gitops, "fleet", "fleet"),
		Entry("in several namespaces", "operators", "fleet", "fleet", gitops),
		Entry("in all namespaces", "operators", "fleet"),
	)
})
