package e2e_test

import (
	"fmt"
	"strings"
	"time"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// race takes clusters from Argo CD while its application controller stalls, and counts the workloads that this costs.
// All tries run at once: each is a cluster of its own, with the workload in a namespace of the cluster's name.
type race struct {
	*workload
	tries []*try
	// applicationNamespace has the set and the Applications.
	applicationNamespace string
	// generatedPrefix begins the names of the Applications that the set itself makes.
	generatedPrefix string
	// reapply is whether a FleetCluster that has gone is applied again.
	reapply bool
}

// try is one cluster, and the UIDs that it began with.
type try struct {
	*cluster
	secretUID, generatedUID, applicationUID, workloadUID types.UID
}

func newRace() *race {
	GinkgoHelper()
	r := &race{workload: newWorkload(`"{{name}}"`), applicationNamespace: testenv.ArgoCDNamespace, reapply: true}
	r.generatedPrefix = r.name
	for range tries {
		r.tries = append(r.tries, &try{cluster: r.addCluster()})
	}
	return r
}

func (r *race) addCluster() *cluster {
	GinkgoHelper()
	c := newCluster(world.East)
	Expect(c.plane.CreateNamespace(ctx, c.name)).To(Succeed())
	c.provideCertificate()
	Expect(hub.Create(ctx, r.manifest(c))).To(Succeed())
	c.becomesReady()
	return c
}

func (r *race) manifest(c *cluster) *v1alpha1.FleetCluster {
	return c.manifest(r.optIn, limitedTo(c.name), withPolicy(v1alpha1.DeletionPolicyDelete))
}

func (r *race) plainSet(finalizers ...string) string {
	set := harness.ApplicationSet(r.name, r.namespace, world.Repo.URL, finalizers...)
	return strings.Replace(set, "namespace: "+testenv.ArgoCDNamespace, "namespace: "+r.applicationNamespace, 1)
}

// deploy applies a set, and waits for the workload on every cluster.
func (r *race) deploy(set string) {
	GinkgoHelper()
	Expect(world.Hub.Apply(ctx, set)).To(Succeed())
	r.awaitSync()
	for _, t := range r.tries {
		t.secretUID, t.workloadUID = must(t.secret()).UID, must(r.deployed(t)).UID
		t.generatedUID, t.applicationUID = must(r.application(r.generatedPrefix, t)).UID, must(r.application(r.name, t)).UID
	}
}

func (r *race) stallAround(leave func(*cluster)) {
	GinkgoHelper()
	Expect(world.ArgoCD.Stall()).To(Succeed())
	for _, t := range r.tries {
		leave(t.cluster)
	}
	r.resumeOnceDecided()
}

// resumeOnceDecided ends the stall when the operator has, for each cluster, either gone ahead or kept to a wait for two seconds.
func (r *race) resumeOnceDecided() {
	GinkgoHelper()
	decided := func(g Gomega, t *try) {
		secret, err := t.secret()
		g.Expect(client.IgnoreNotFound(err)).To(Succeed())
		if err == nil && secret.UID != t.secretUID {
			return // It is back.
		}
		if err != nil {
			g.Expect(r.dropped(g, t)).To(BeTrue(), "the set has not dropped %s", t.name)
			return
		}
		g.Expect(readyReason(g, t.cluster)).To(Equal(v1alpha1.ReasonDeleting))
	}
	r.await(decided)
	since := time.Now()
	r.await(func(g Gomega, t *try) {
		decided(g, t)
		g.Expect(time.Since(since)).To(BeNumerically(">", 2*time.Second))
	})
	Expect(world.ArgoCD.Resume()).To(Succeed())
}

// returnWithEveryWorkload waits until Argo CD syncs to every cluster again, and checks what has survived.
func (r *race) returnWithEveryWorkload() {
	GinkgoHelper()
	r.await(func(g Gomega, t *try) {
		g.Expect(readyReason(g, t.cluster)).To(Equal(v1alpha1.ReasonReconciled))
		g.Expect(t.secret()).To(HaveField("UID", Not(Equal(t.secretUID))))
	})
	r.awaitSync()
	r.change()
	r.awaitSync()
	r.countLosses()
	for _, t := range r.tries {
		Expect(must(r.application(r.name, t)).UID).NotTo(Equal(t.applicationUID), "Argo CD never deleted the Application, so there was no race")
	}
}

func (r *race) countLosses() {
	GinkgoHelper()
	var lost []string
	for _, t := range r.tries {
		deployed, err := r.deployed(t)
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		if err != nil || deployed.UID != t.workloadUID || deployed.DeletionTimestamp != nil {
			lost = append(lost, t.name)
		}
	}
	result := fmt.Sprintf("%d of %d tries lost the workload", len(lost), len(r.tries))
	AddReportEntry(result, ReportEntryVisibilityFailureOrVerbose)
	Expect(lost).To(BeEmpty(), result)
}

// await polls until a check passes for every try. Meanwhile it applies the FleetClusters that have gone.
func (r *race) await(check func(Gomega, *try)) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		for _, t := range r.tries {
			if r.reapply && reload(t.manifest()) != nil {
				g.Expect(hub.Create(ctx, r.manifest(t.cluster))).To(Succeed())
			}
		}
		for _, t := range r.tries {
			check(g, t)
		}
	}).WithTimeout(fleetTimeout + time.Duration(len(r.tries))*5*time.Second).Should(Succeed())
}

func (r *race) awaitSync() {
	GinkgoHelper()
	r.await(func(g Gomega, t *try) {
		for _, prefix := range []string{r.generatedPrefix, r.name} {
			application, err := r.application(prefix, t)
			g.Expect(err).NotTo(HaveOccurred())
			expectSynced(g, application)
		}
		g.Expect(r.deployed(t)).To(HaveField("Data", HaveKeyWithValue("revision", r.revision)))
	})
}

// dropped reports whether the set has begun to delete the Application that it first made for a cluster.
func (r *race) dropped(g Gomega, t *try) bool {
	application, err := r.application(r.generatedPrefix, t)
	g.Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err != nil || application.UID != t.generatedUID || application.DeletionTimestamp != nil
}

func (r *race) application(prefix string, t *try) (*argov1.Application, error) {
	application := &argov1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: r.applicationNamespace, Name: prefix + "-" + t.name}}
	return application, reload(application)
}

func (r *race) deployed(t *try) (*corev1.ConfigMap, error) {
	return t.plane.Clientset.CoreV1().ConfigMaps(t.name).Get(ctx, r.name, metav1.GetOptions{})
}

func readyReason(g Gomega, c *cluster) string {
	fc := c.manifest()
	g.Expect(reload(fc)).To(Succeed())
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	g.Expect(ready).NotTo(BeNil())
	return ready.Reason
}
