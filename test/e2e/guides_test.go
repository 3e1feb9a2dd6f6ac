package e2e_test

import (
	"fmt"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

const gitFilesSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  generators:
    - git: {repoURL: %[2]q, revision: HEAD, files: [{path: "%[1]s-clusters/*.yaml"}]}
      selector: {matchLabels: {workloads.%[1]s: deployed}}
  template:
    metadata: {name: "%[1]s-{{cluster.name}}"}
    spec:
      project: default
      source: {repoURL: %[2]q, path: %[1]s}
      destination: {name: "{{cluster.name}}", namespace: default}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
`

// The guides for Crossplane and Cluster API are run beside those producers.
var _ = Describe("The guide", Label("guides"), func() {
	It("to rings rolls a revision out to the canaries, and then to the rest", func() {
		w := newWorkload("default")
		tag := func(name string) string {
			Expect(exec.Command("git", "-C", world.Repo.Dir, "tag", name).Run()).To(Succeed())
			return w.revision
		}
		old := &workload{name: w.name, namespace: w.namespace, revision: tag("v1")}
		w.change()
		tag("v2")
		commit(nil)
		staging, prod := registeredCluster(world.East), registeredCluster(world.West)
		g := openGuide("rings.md", "shop", w.name, "staging", staging.name, "prod-eu", prod.name)

		g.next()
		g.next()
		old.arrivesOn(world.East)
		uid := old.arrivesOn(world.West)

		// Nothing waits here but the gate.
		g.next()
		Expect(w.on(world.East)).To(HaveField("Data", HaveKeyWithValue("revision", w.revision)))
		Expect(w.on(world.West)).To(HaveField("Data", HaveKeyWithValue("revision", old.revision)))
		Expect(g.next()).To(And(ContainSubstring("0 added, 1 updated, 0 deleted"), MatchRegexp(`%s .*stable +v2`, prod.name)))
		Expect(w.on(world.West)).To(And(HaveField("Data", HaveKeyWithValue("revision", w.revision)), HaveField("UID", uid)))
	})

	It("to maintenance pauses Argo CD, pauses the operator, and drains", func() {
		w := offeredWorkload("default")
		c := registeredCluster(world.East, w.optIn)
		registeredCluster(world.West, w.optIn)
		uid, before := w.arrivesOn(world.East), w.revision
		g := openGuide("maintenance.md", "prod-eu", c.name)

		g.next()
		c.becomesReady()
		Expect(c.secret()).To(HaveField("Annotations", HaveKey("argocd.argoproj.io/skip-reconcile")))
		for range 2 { // By the second, a sync of the first would have arrived.
			w.change()
			w.arrivesOn(world.West)
		}
		Expect(w.on(world.East)).To(HaveField("Data", HaveKeyWithValue("revision", before)))
		g.next()
		c.becomesReady()
		w.keeps(uid, world.East)

		g.next()
		c.becomesReady()
		held := must(c.registeredConfig())
		c.provideCertificate()
		c.reports(v1alpha1.ReasonSuspended)
		g.next()
		Eventually(c.registeredConfig).ShouldNot(Equal(held))

		g.next()
		w.isAbsentFrom(world.East)
		g.next()
		w.arrivesOn(world.East)
	})

	It("to blue and green moves a workload with no gap", func() {
		w := offeredWorkload("default")
		blue, green := registeredCluster(world.East, w.optIn), newCluster(world.West)
		green.provideCertificate()
		uid := w.arrivesOn(world.East)
		g := openGuide("replacing.md", "shop", w.name, "prod-blue", blue.name, "prod-green", green.name)

		g.next()
		greenUID := w.arrivesOn(world.West)
		Expect(g.next()).To(And(ContainSubstring(w.generatedFor(blue.name).Name), ContainSubstring(w.generatedFor(green.name).Name)))
		w.keeps(uid, world.East)
		g.next()
		w.isAbsentFrom(world.East)
		w.keeps(greenUID, world.West)
	})

	It("to renaming keeps the workload, for a label and for a cluster", func() {
		w := offeredWorkload("default")
		c, renamed := registeredCluster(world.East, w.optIn), uniqueName("renamed")
		uid := w.arrivesOn(world.East)
		g := openGuide("renaming.md", "shop", w.name, "prod-europe", renamed, "prod-eu", c.name)

		g.next()
		g.next()
		g.next()
		Eventually(c.secret).Should(HaveField("Labels", Not(HaveKey("workloads."+w.name))))
		w.keeps(uid, world.East)

		g.next()
		syncedApplication(w.generatedFor(renamed).Name)
		w.keeps(uid, world.East)
	})

	It("to decommissioning removes the workloads of a protected cluster, and then the cluster", func() {
		w := offeredWorkload("default")
		c := registeredCluster(world.East, w.optIn, protected)
		w.arrivesOn(world.East)
		g := openGuide("decommissioning.md", "prod-eu", c.name)

		Expect(g.next()).To(MatchRegexp(`%s +deleting it deletes its workloads; from %s`, w.generatedFor(c.name).Name, w.name))
		g.next()
		g.next()
		g.next()
		w.isAbsentFrom(world.East)
		Expect(c.secret()).Error().To(HaveOccurred())
	})

	It("to backups restores an emptied hub, whose Applications take the workloads over", func() {
		w, c := offeredWorkload("default"), newCluster(world.East)
		kubectl("delete", "configmaps", "--all", "--namespace="+harness.FleetNamespace)
		c.provideCertificate()
		c.provideInventory(w.inventory())
		c.declare(withInventory)
		uid := w.arrivesOn(world.East)
		kubectl("label", "--namespace=argocd", "secret/"+must(c.secret()).Name, "undeclared=kept")
		g := openGuide("backup.md")
		g.next()

		c.delete()
		c.disappears()
		emptyTheHub()
		Expect(hub.Delete(ctx, c.inventory())).To(Succeed())

		Expect(g.next()).To(ContainSubstring("1 of 1 healthy"))
		Expect(c.secret()).To(HaveField("Labels", HaveKey("undeclared")))
		Expect(world.Hub.Apply(ctx, harness.ApplicationSet(w.name, w.namespace, world.Repo.URL))).To(Succeed())
		w.keeps(uid, world.East)
	})

	It("to cluster generators keeps the Application, and protects it from a damaged file", func() {
		w, c := newWorkload("default"), newCluster(world.East)
		file, path := "cluster: {name: "+c.name+"}\n"+w.inventory(), w.name+"-clusters/a.yaml"
		c.provideCertificate()
		c.provideInventory(file)
		c.declare(withInventory)
		c.becomesReady()
		commit(harness.Files{path: file})
		Expect(world.Hub.Apply(ctx, fmt.Sprintf(gitFilesSet, w.name, world.Repo.URL))).To(Succeed())
		uid, application := w.arrivesOn(world.East), syncedApplication(w.generatedFor(c.name).Name)
		g := openGuide("cluster-generators.md", "shop", w.name)

		Expect(g.next()).To(ContainSubstring("1 of 1 healthy"))
		Expect(g.next()).NotTo(ContainSubstring("leaves"))
		g.next()

		cut := "cluster: {name: " + c.name + "}\n"
		commit(harness.Files{path: cut})
		c.provideInventory(cut)
		c.reports(v1alpha1.ReasonInventoryInvalid)
		w.keeps(uid, world.East)
		Expect(syncedApplication(application.Name).UID).To(Equal(application.UID))
	})
})
