package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// author is a user who may write FleetClusters in a namespace. Changes are merge patches, in YAML.
type author struct {
	client.Client
	kubeconfig string
}

func (h *hub) newAuthor(user, namespace string) author {
	GinkgoHelper()
	h.grant(user, namespace, rbacv1.PolicyRule{
		APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"fleetclusters", "fleetclusters/status"}, Verbs: []string{"*"},
	})
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, must(h.CertificateKubeconfig(must(h.ClientCertificate(user)))), 0o600)).To(Succeed())
	return author{h.clientFor(user), kubeconfig}
}

func (a author) change(object client.Object, change string, options ...client.PatchOption) error {
	patch := client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(change))))
	return a.Patch(ctx, object.DeepCopyObject().(client.Object), patch, options...)
}

func (a author) tryChange(object client.Object, change string) error {
	return a.change(object, change, client.DryRunAll)
}

func (a author) tryCreate(object client.Object) error {
	return a.Create(ctx, object.DeepCopyObject().(client.Object), client.DryRunAll)
}

// canWindDown checks the writes that no policy may block, on a FleetCluster that the author could not create.
func (a author) canWindDown(fc *v1alpha1.FleetCluster) {
	GinkgoHelper()
	Expect(a.change(fc, "metadata: {finalizers: ["+v1alpha1.Finalizer+"]}")).To(Succeed())
	Expect(a.Get(ctx, fc.Key(), fc)).To(Succeed())
	fc.Status.Name = fc.Name
	Expect(a.Status().Update(ctx, fc)).To(Succeed())
	Expect(a.change(fc, "spec: {suspend: true}")).To(Succeed())
	Expect(a.change(fc, "spec: {protected: true}")).To(Succeed())
	Expect(a.change(fc, "spec: {waves: [{labels: [lb]}]}")).To(Succeed())
	Expect(a.change(fc, "spec: {drain: {active: true, keepLabels: [lb]}}")).To(Succeed())
	Expect(a.change(fc, "spec: {protected: null, drain: null}")).To(Succeed())
	Expect(a.change(fc, "spec: {expendable: true}")).To(Succeed())
	Expect(a.change(fc, "spec: {expendable: null}")).To(Succeed())
	Expect(a.Delete(ctx, fc)).To(Succeed())

	Expect(a.Get(ctx, fc.Key(), fc)).To(Succeed())
	fc.Status.Removal = &v1alpha1.Removal{ID: "held", State: v1alpha1.RemovalStateOverBudget}
	Expect(a.Status().Update(ctx, fc)).To(Succeed())
	for _, command := range []string{"approve", "reject"} {
		must(run(must(testenv.BuildOperator(ctx)), command, fc.Name, "--namespace="+fc.Namespace, "--kubeconfig="+a.kubeconfig))
	}
	Expect(a.Get(ctx, fc.Key(), fc)).To(Succeed())
	Expect(fc.Annotations).To(HaveKeyWithValue(v1alpha1.ApproveRemovalAnnotation, "held"))
	Expect(fc.Spec.DeletionPolicy).To(Equal(v1alpha1.DeletionPolicyOrphan))

	Expect(a.change(fc, "metadata: {finalizers: null}")).To(Succeed())
	Expect(a.Get(ctx, fc.Key(), fc)).To(Satisfy(apierrors.IsNotFound))
}

func numbered(count int, format string) (values []string) {
	for i := range count {
		values = append(values, fmt.Sprintf(format, i))
	}
	return values
}

func fromSecrets(names ...string) (entries []v1alpha1.AnnotationsSource) {
	for _, name := range names {
		entries = append(entries, v1alpha1.AnnotationsSource{SecretRef: &v1alpha1.LocalReference{Name: name}, Keys: []string{"vpc_id"}})
	}
	return entries
}

// overriding returns a change to a set's spec that gives it an override for each template.
func overriding(templates ...string) string {
	var overrides []string
	for _, template := range templates {
		overrides = append(overrides, "{selector: {matchLabels: {a: b}}, template: "+template+"}")
	}
	return "overrides: [" + strings.Join(overrides, ", ") + "]"
}

func beRefused(message string) OmegaMatcher {
	return And(MatchError(ContainSubstring(message)), Satisfy(apierrors.IsForbidden))
}
