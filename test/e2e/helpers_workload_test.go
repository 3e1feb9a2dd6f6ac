package e2e_test

import (
	"cmp"
	"fmt"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// workload is a ConfigMap in Git.
type workload struct {
	name, namespace string
	revision        string
}

func newWorkload(namespace string) *workload {
	GinkgoHelper()
	w := &workload{name: uniqueName("workload"), namespace: namespace}
	w.change()
	return w
}

// offeredWorkload returns a workload that an ApplicationSet deploys to the clusters that opt in.
func offeredWorkload(namespace string, finalizers ...string) *workload {
	GinkgoHelper()
	w := newWorkload(namespace)
	Expect(world.Hub.Apply(ctx, harness.ApplicationSet(w.name, w.namespace, world.Repo.URL, finalizers...))).To(Succeed())
	return w
}

// change commits a new revision.
func (w *workload) change() {
	GinkgoHelper()
	w.revision = uniqueName("revision")
	commit(harness.Workload(w.name, w.revision))
}

// optIn labels a FleetCluster for the workload.
func (w *workload) optIn(fc *v1alpha1.FleetCluster) {
	metav1.SetMetaDataLabel(&fc.ObjectMeta, "workloads."+w.name, "deployed")
}

// inventory returns an inventory file that opts in to the workload.
func (w *workload) inventory() string {
	return fmt.Sprintf("workloads:\n  %s: deployed\n", w.name)
}

// target creates an Application for the workload by hand.
func (w *workload) target(destination argov1.ApplicationDestination) *argov1.Application {
	GinkgoHelper()
	application := applicationNamed(w.name)
	destination.Namespace = w.namespace
	application.Finalizers = []string{argov1.ResourcesFinalizerName}
	application.Spec = argov1.ApplicationSpec{
		Project:     "default",
		Source:      &argov1.ApplicationSource{RepoURL: world.Repo.URL, Path: w.name},
		Destination: destination,
		SyncPolicy:  &argov1.SyncPolicy{Automated: &argov1.SyncPolicyAutomated{Prune: true, SelfHeal: true}},
	}
	Expect(hub.Create(ctx, application)).To(Succeed())
	return application
}

// generatedFor returns the Application that the workload's ApplicationSet makes for a cluster of that name.
func (w *workload) generatedFor(cluster string) *argov1.Application {
	return applicationNamed(w.name + "-" + cluster)
}

func (w *workload) on(plane *testenv.ControlPlane) (*corev1.ConfigMap, error) {
	return plane.Clientset.CoreV1().ConfigMaps(w.namespace).Get(ctx, w.name, metav1.GetOptions{})
}

// arrivesOn waits for the latest revision, and for Argo CD to have seen it there. It returns the ConfigMap's UID.
//
// If an Application is deleted any sooner, Argo CD may heal the workload that it has just deleted, and leave it behind.
func (w *workload) arrivesOn(plane *testenv.ControlPlane) (uid types.UID) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		deployed, err := w.on(plane)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(deployed.Data).To(HaveKeyWithValue("revision", w.revision))
		expectSynced(g, applicationTracking(deployed))
		uid = deployed.UID
	}).Should(Succeed())
	return uid
}

// keeps proves that Argo CD has caught up and still syncs, and that the workload was never deleted.
func (w *workload) keeps(uid types.UID, plane *testenv.ControlPlane) {
	GinkgoHelper()
	w.change()
	Expect(w.arrivesOn(plane)).To(Equal(uid), "the workload was deleted and created again")
}

func (w *workload) isAbsentFrom(plane *testenv.ControlPlane) {
	GinkgoHelper()
	Eventually(func() error { _, err := w.on(plane); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func applicationNamed(name string) *argov1.Application {
	return &argov1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.ArgoCDNamespace, Name: name}}
}

// applicationTracking returns the Application that deployed a ConfigMap, under either tracking method.
func applicationTracking(deployed *corev1.ConfigMap) *argov1.Application {
	name, _, _ := strings.Cut(deployed.Annotations["argocd.argoproj.io/tracking-id"], ":")
	return applicationNamed(cmp.Or(name, deployed.Labels["app.kubernetes.io/instance"]))
}

// syncedApplication waits for an Application to be Synced and Healthy, and not on its way out.
func syncedApplication(name string) (application *argov1.Application) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		application = applicationNamed(name)
		expectSynced(g, application)
		g.Expect(application.Status.Health.Status).To(BeEquivalentTo("Healthy"))
	}).Should(Succeed())
	return application
}

// expectSynced reloads an Application. Until its refresh has ended, its status may be of the commit before.
func expectSynced(g Gomega, application *argov1.Application) {
	g.Expect(reload(application)).To(Succeed())
	g.Expect(application.DeletionTimestamp).To(BeNil())
	g.Expect(application.Operation).To(BeNil())
	g.Expect(application.Annotations).NotTo(HaveKey(argov1.AnnotationKeyRefresh))
	g.Expect(application.Status.Sync.Status).To(BeEquivalentTo("Synced"), "%s: %v", application.Name, application.Status.Conditions)
}
