// Package hubtest gives Ginkgo specs a hub that any version of the operator can run against.
package hubtest

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2" //nolint:revive // As in the specs that call this.
	. "github.com/onsi/gomega"    //nolint:revive // As in the specs that call this.
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/upgrade/release"
)

// Namespace holds the FleetClusters and their inputs.
const Namespace = "fleet"

var ctx = context.Background()

// Hub is a control plane with one version's CRD and RBAC.
type Hub struct {
	*testenv.ControlPlane
	// Client is an administrator's, without a cache.
	Client client.Client
}

// Must fails the spec on an error.
func Must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// Start returns a hub with the tree's CRD and RBAC. It ends with the calling node.
func Start(tree release.Tree) *Hub {
	GinkgoHelper()
	log.SetLogger(logr.Discard())
	plane := Must(testenv.Start(ctx, testenv.Options{Audit: true}))
	DeferCleanup(plane.Stop)
	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(v1alpha1.AddToScheme(scheme)).To(Succeed())
	h := &Hub{ControlPlane: plane, Client: Must(client.New(plane.Config, client.Options{Scheme: scheme}))}

	for _, namespace := range []string{Namespace, testenv.ArgoCDNamespace, testenv.OperatorNamespace} {
		Expect(h.CreateNamespace(ctx, namespace)).To(Succeed())
	}
	Expect(h.InstallStandIns(ctx, testenv.ArgoCDCRDs...)).To(Succeed())
	h.InstallFrom(tree)
	return h
}

// InstallFrom applies the tree's CRD and RBAC.
func (h *Hub) InstallFrom(tree release.Tree) {
	GinkgoHelper()
	for _, folder := range []string{"rbac", "crd"} {
		Must(h.Kubectl(ctx, "apply", "--kustomize", filepath.Join(tree.Dir, "config", folder)))
	}
	Expect(h.AwaitCRDs(ctx)).To(Succeed())
}

// Run starts the tree's operator. It ends with the calling node, and its log is shown if that failed.
func (h *Hub) Run(tree release.Tree, flags ...string) *testenv.Operator {
	GinkgoHelper()
	operator := Must(h.StartOperator(ctx, testenv.OperatorOptions{Binary: tree.Binary, Flags: flags}))
	DeferCleanup(func() {
		AddReportEntry(tree.Binary, Must(operator.Log()), ReportEntryVisibilityFailureOrVerbose)
		if operator.Running() {
			Expect(operator.Kill()).To(Succeed())
		}
	})
	return operator
}

// Create creates the object in a manifest.
func (h *Hub) Create(manifest string) client.Object {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	// Discovery lags a little behind a new CRD.
	Eventually(func() error { return h.Client.Create(ctx, object) }).Should(Succeed())
	return object
}

// Patch merges a patch, written in YAML, into an object.
func (h *Hub) Patch(object client.Object, patch string) {
	GinkgoHelper()
	Expect(h.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, Must(yaml.YAMLToJSON([]byte(patch)))))).To(Succeed())
}

// Manifest returns a FleetCluster that reads the Secret of its own name. fields are the rest of its spec.
func Manifest(name, fields string) string {
	return fmt.Sprintf("{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {namespace: %s, name: %s}, spec: {secretRef: {name: %[2]s}, %s}}",
		Namespace, name, fields)
}

// Declare creates the FleetCluster that Manifest returns.
func (h *Hub) Declare(name, fields string) {
	GinkgoHelper()
	h.Create(Manifest(name, fields))
}

// Get returns a FleetCluster.
func (h *Hub) Get(name string) *v1alpha1.FleetCluster {
	GinkgoHelper()
	fc := &v1alpha1.FleetCluster{}
	Expect(h.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, fc)).To(Succeed())
	return fc
}

// Condition returns a FleetCluster's condition, or an empty one until its status describes its present generation.
func (h *Hub) Condition(name, conditionType string) metav1.Condition {
	GinkgoHelper()
	fc := h.Get(name)
	condition := meta.FindStatusCondition(fc.Status.Conditions, conditionType)
	if condition == nil || fc.Status.ObservedGeneration != fc.Generation {
		return metav1.Condition{}
	}
	return *condition
}

// AwaitReason waits for a reason of Ready.
func (h *Hub) AwaitReason(name, reason string) {
	GinkgoHelper()
	Eventually(h.Condition).WithArguments(name, v1alpha1.ConditionReady).Should(HaveField("Reason", reason), "FleetCluster "+name)
}

// Delete asks for a FleetCluster's deletion.
func (h *Hub) Delete(name string) {
	GinkgoHelper()
	Expect(h.Client.Delete(ctx, h.Get(name))).To(Succeed())
}

// AwaitGone waits until a FleetCluster is gone.
func (h *Hub) AwaitGone(name string) {
	GinkgoHelper()
	Eventually(func() ([]v1alpha1.FleetCluster, error) {
		var list v1alpha1.FleetClusterList
		err := h.Client.List(ctx, &list)
		return list.Items, err
	}).ShouldNot(ContainElement(HaveField("Name", name)))
}
