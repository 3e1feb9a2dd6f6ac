package e2e_test

import (
	"fmt"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

// Each spec ends with an approval, which shows that the loss that was held is real.
var _ = Describe("With the chart's default values", func() {
	withoutLabels := func(fc *v1alpha1.FleetCluster) { fc.Labels = nil }

	BeforeEach(func() { guardWith(chartFlags()...) })

	It("a commit that drops a selected label from every cluster deletes no workload", func() {
		w := offeredWorkload("default")
		east, west := registeredCluster(world.East, w.optIn), registeredCluster(world.West, w.optIn)
		eastUID, westUID := w.arrivesOn(world.East), w.arrivesOn(world.West)

		east.update(withoutLabels)
		west.update(withoutLabels)

		east.reports(v1alpha1.ReasonRemovalHeld)
		west.reports(v1alpha1.ReasonRemovalHeld)
		reconcileSets()
		w.keeps(eastUID, world.East)
		east.approve()
		w.isAbsentFrom(world.East)
		w.keeps(westUID, world.West)
	})

	Context("and a set that preserves resources, whose workload has a PostDelete hook,", func() {
		const hook = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {argocd.argoproj.io/hook: PostDelete}}\n"
		var w, uninstall *workload

		deploy := func(c *cluster) *argov1.Application {
			GinkgoHelper()
			w.arrivesOn(c.plane)
			Eventually(syncedApplication).WithArguments(w.generatedFor(c.name).Name).Should(HaveField("Finalizers", ContainElement(HavePrefix("post-delete-finalizer"))))
			return syncedApplication(w.generatedFor(c.name).Name)
		}
		hasNotRunOn := func(c *cluster) {
			GinkgoHelper()
			_, err := uninstall.on(c.plane)
			Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		}

		BeforeEach(func() {
			w = newWorkload("default")
			uninstall = &workload{name: w.name + "-uninstall", namespace: w.namespace}
			commit(harness.Files{w.name + "/hook.yaml": fmt.Sprintf(hook, uninstall.name)})
			set := harness.ApplicationSet(w.name, w.namespace, world.Repo.URL) + "  syncPolicy: {preserveResourcesOnDeletion: true}\n"
			Expect(world.Hub.Apply(ctx, set)).To(Succeed())
		})

		It("such a commit runs no hook", func() {
			east, west := registeredCluster(world.East, w.optIn), registeredCluster(world.West, w.optIn)
			deploy(east)
			kept := deploy(west)

			east.update(withoutLabels)
			west.update(withoutLabels)

			Expect(east.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("its workloads are deleted"))
			west.reports(v1alpha1.ReasonRemovalHeld)
			reconcileSets()
			hasNotRunOn(east)
			east.approve()
			disappears(w.generatedFor(east.name))
			Expect(uninstall.on(world.East)).To(HaveField("Name", uninstall.name), "the hook has run, and has left its mark")
			hasNotRunOn(west)
			Expect(syncedApplication(kept.Name).UID).To(Equal(kept.UID))
		})

		It("a Secret that is deleted by hand does not return in time for the hook to run", func() {
			c := registeredCluster(world.East, w.optIn)
			before := deploy(c)
			Expect(world.ArgoCD.Stall()).To(Succeed())

			Expect(hub.Delete(ctx, must(c.secret()))).To(Succeed())

			Expect(c.reports(v1alpha1.ReasonWaitingToRegister)).To(ContainSubstring(before.Name))
			Expect(world.ArgoCD.Resume()).To(Succeed())
			Eventually(syncedApplication).WithArguments(before.Name).ShouldNot(HaveField("UID", before.UID))
			hasNotRunOn(c)
		})
	})

	It("a label that gives a pruning Application another path deletes nothing from a protected cluster", func() {
		w, other := newWorkload("default"), newWorkload("default")
		at := func(path string) edit {
			return func(fc *v1alpha1.FleetCluster) { metav1.SetMetaDataLabel(&fc.ObjectMeta, "path", path) }
		}
		set := strings.Replace(harness.ApplicationSet(w.name, w.namespace, world.Repo.URL), "path: "+w.name, `path: "{{metadata.labels.path}}"`, 1)
		Expect(world.Hub.Apply(ctx, set)).To(Succeed())
		c := registeredCluster(world.East, w.optIn, at(w.name), protected)
		uid := w.arrivesOn(world.East)

		c.update(at(other.name))

		Expect(c.reports(v1alpha1.ReasonRemovalHeld)).To(ContainSubstring("prunes"))
		reconcileSets()
		w.keeps(uid, world.East)
		c.approve()
		other.arrivesOn(world.East)
		w.isAbsentFrom(world.East)
	})
})
