package e2e_test

import (
	"fmt"
	"math/rand/v2"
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
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	guardedNamespace = "guarded"
	removalDelay     = 3 * time.Second
	// fleetTimeout is for what Argo CD or the operator does on every cluster.
	fleetTimeout = 5 * time.Minute
)

var _ = Describe("A fleet of 20 clusters with the default removal budget", func() {
	// One spec, as it takes Argo CD longer to connect to the clusters than to do all the rest.
	It("loses nothing to bad commits while the operator crashes, and removes what is meant to go", func() {
		f := deployGuardedFleet(20)
		good, intact := f.manifests("ring: prod", f.inventory()), f.state()

		for _, bad := range []struct{ name, manifests string }{
			{"a commit that drops a label from every cluster", f.manifests("", f.inventory())},
			{"a generator that empties the section of every inventory", f.manifests("ring: prod", "workloads: {}")},
		} {
			By(bad.name)
			f.isHeldThroughCrashes(func() error { return world.Hub.Apply(ctx, bad.manifests) })
			Expect(f.state()).To(Equal(intact))
			Expect(world.Hub.Apply(ctx, good)).To(Succeed())
			f.allReport(v1alpha1.ReasonReconciled)
		}

		By("a deleted namespace")
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: guardedNamespace}}
		f.isHeldThroughCrashes(func() error { return hub.Delete(ctx, namespace) })
		Expect(f.state()).To(Equal(intact))

		By("rejecting that, and applying the fleet again")
		f.run("reject", "--all")
		disappears(namespace)
		f.register()
		f.change()
		f.awaitWorkloads()
		Expect(f.state()).To(Equal(intact))

		By("one cluster's change, which needs no approval")
		optedOut, drained, deleted := f.clusters[0], f.clusters[1], f.clusters[2]
		f.patch(optedOut, `{"labels": null}`)
		f.loses(optedOut)

		By("a drain")
		f.patch(drained, `{"drain": {"active": true}}`)
		f.awaitCondition(drained, v1alpha1.ConditionDrained, v1alpha1.ReasonDrained)
		Expect(f.state()).To(And(HaveKey("Secret "+drained.name), Not(HaveKey("workload "+drained.name))))
		f.patch(drained, `{"drain": null}`)
		Eventually(f.state).WithTimeout(fleetTimeout).WithPolling(time.Second).Should(HaveKey("workload " + drained.name))

		By("deletionPolicy: Drain, which is the third removal and so needs approval")
		f.patch(deleted, `{"deletionPolicy": "Drain"}`)
		Expect(hub.Delete(ctx, f.fleetCluster(deleted))).To(Succeed())
		f.awaitCondition(deleted, v1alpha1.ConditionReady, v1alpha1.ReasonRemovalHeld)
		Expect(f.run("approve", deleted.name)).To(ContainSubstring(f.generatedFor(deleted.name).Name))
		disappears(f.fleetCluster(deleted))
		end := f.state()
		Expect(end).NotTo(Or(HaveKey("Secret "+deleted.name), HaveKey("workload "+deleted.name)))

		for _, c := range f.clusters[3:] {
			for _, key := range []string{"Secret " + c.name, "Application " + c.name, "workload " + c.name} {
				Expect(end).To(HaveKeyWithValue(key, intact[key]))
			}
		}
	})
})

// guardedFleet has a workload that needs a label and an inventory's entry, in a namespace of each cluster's name.
type guardedFleet struct {
	*workload
	clusters []*cluster
	random   *rand.Rand
}

func deployGuardedFleet(size int) *guardedFleet {
	GinkgoHelper()
	f := &guardedFleet{workload: newWorkload(`"{{name}}"`), random: rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))}
	for range size {
		c := newCluster(world.East)
		Expect(c.plane.CreateNamespace(ctx, c.name)).To(Succeed())
		f.clusters = append(f.clusters, c)
	}
	guardWith("--removal-delay=" + removalDelay.String())
	f.register()
	set := harness.ApplicationSet(f.name, f.namespace, world.Repo.URL)
	Expect(world.Hub.Apply(ctx, strings.Replace(set, "matchLabels: {", "matchLabels: {ring: prod, ", 1))).To(Succeed())
	f.awaitWorkloads()
	Expect(f.state()).To(HaveLen(3 * size))
	return f
}

func (f *guardedFleet) restartOperator() {
	GinkgoHelper()
	Expect(world.RestartOperator(ctx, "--removal-delay="+removalDelay.String())).To(Succeed())
}

// register creates the namespace and all that is in it.
func (f *guardedFleet) register() {
	GinkgoHelper()
	Expect(world.Hub.CreateNamespace(ctx, guardedNamespace)).To(Succeed())
	kubeconfig := string(must(world.East.CertificateKubeconfig(must(world.East.ClientCertificate("fleet", testenv.AdminGroup)))))
	for _, c := range f.clusters {
		Expect(hub.Create(ctx, &corev1.Secret{
			ObjectMeta: f.fleetCluster(c).ObjectMeta,
			StringData: map[string]string{"kubeconfig": strings.ReplaceAll(kubeconfig, c.plane.Server, c.server)},
		})).To(Succeed())
	}
	Expect(world.Hub.Apply(ctx, f.manifests("ring: prod", f.inventory()))).To(Succeed())
	f.allReport(v1alpha1.ReasonReconciled)
}

func (f *guardedFleet) manifests(labels, inventory string) string {
	var all strings.Builder
	for _, c := range f.clusters {
		fmt.Fprintf(&all, `---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: %[1]s, name: %[2]s}
data: {cluster.yaml: %[3]q}
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: %[1]s, name: %[2]s}
spec: {secretRef: {name: %[2]s}, inventoryRef: {name: %[2]s}, namespaces: [%[2]s], deletionPolicy: Delete, labels: {%[4]s}}
`, guardedNamespace, c.name, inventory, labels)
	}
	return all.String()
}

// isHeldThroughCrashes kills the operator while a change is made and judged, and once more when all of it is held.
func (f *guardedFleet) isHeldThroughCrashes(change func() error) {
	GinkgoHelper()
	done := make(chan error, 1)
	go func() { done <- change() }()
	for _, within := range []time.Duration{removalDelay / 3, removalDelay, 2 * removalDelay} {
		time.Sleep(time.Duration(f.random.Int64N(int64(within))))
		f.restartOperator()
	}
	Expect(<-done).To(Succeed())
	f.allReport(v1alpha1.ReasonRemovalHeld)
	f.restartOperator()
	Consistently(f.reasons).WithTimeout(removalDelay + time.Second).WithPolling(time.Second).Should(f.allAre(v1alpha1.ReasonRemovalHeld))
	reconcileSets()
}

// reasons returns why each FleetCluster is Ready or not.
func (f *guardedFleet) reasons() (reasons []string) {
	GinkgoHelper()
	var fleet v1alpha1.FleetClusterList
	Expect(hub.List(ctx, &fleet, client.InNamespace(guardedNamespace))).To(Succeed())
	for _, fc := range fleet.Items {
		if ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.ObservedGeneration == fc.Generation {
			reasons = append(reasons, ready.Reason)
		}
	}
	return reasons
}

func (f *guardedFleet) allAre(reason string) OmegaMatcher {
	return And(HaveLen(len(f.clusters)), HaveEach(reason))
}

func (f *guardedFleet) allReport(reason string) {
	GinkgoHelper()
	Eventually(f.reasons).WithTimeout(fleetTimeout).WithPolling(500 * time.Millisecond).Should(f.allAre(reason))
}

func (f *guardedFleet) workloads() []corev1.ConfigMap {
	GinkgoHelper()
	return must(world.East.Clientset.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + f.name})).Items
}

func (f *guardedFleet) awaitWorkloads() {
	GinkgoHelper()
	Eventually(f.workloads).WithTimeout(fleetTimeout).WithPolling(time.Second).
		Should(And(HaveLen(len(f.clusters)), HaveEach(HaveField("Data", HaveKeyWithValue("revision", f.revision)))))
}

// state has the UID of each cluster's Secret, Application and workload. An Application on its way out is left out.
func (f *guardedFleet) state() map[string]types.UID {
	GinkgoHelper()
	uids := map[string]types.UID{}
	var secrets corev1.SecretList
	Expect(hub.List(ctx, &secrets, client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster})).To(Succeed())
	for _, secret := range secrets.Items {
		uids["Secret "+string(secret.Data["name"])] = secret.UID
	}
	var applications argov1.ApplicationList
	Expect(hub.List(ctx, &applications)).To(Succeed())
	for _, application := range applications.Items {
		if application.DeletionTimestamp == nil {
			uids["Application "+application.Spec.Destination.Namespace] = application.UID
		}
	}
	for _, deployed := range f.workloads() {
		uids["workload "+deployed.Namespace] = deployed.UID
	}
	return uids
}

func (f *guardedFleet) loses(c *cluster) {
	GinkgoHelper()
	Eventually(f.state).WithTimeout(fleetTimeout).WithPolling(time.Second).Should(And(HaveKey("Secret "+c.name), Not(HaveKey("workload "+c.name))))
}

func (f *guardedFleet) fleetCluster(c *cluster) *v1alpha1.FleetCluster {
	return &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: guardedNamespace, Name: c.name}}
}

func (f *guardedFleet) patch(c *cluster, spec string) {
	GinkgoHelper()
	Expect(hub.Patch(ctx, f.fleetCluster(c), client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)))).To(Succeed())
}

func (f *guardedFleet) awaitCondition(c *cluster, condition, reason string) {
	GinkgoHelper()
	Eventually(func() ([]metav1.Condition, error) {
		fc := f.fleetCluster(c)
		err := reload(fc)
		return fc.Status.Conditions, err
	}).WithTimeout(fleetTimeout).Should(ContainElement(And(HaveField("Type", condition), HaveField("Reason", reason))))
}

// run runs the fleetcluster command in the fleet's namespace.
func (f *guardedFleet) run(args ...string) string {
	GinkgoHelper()
	return fleetcluster(append(args, "--namespace", guardedNamespace)...)
}
