package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Each Application has the name of its set, and deploys to a namespace of that name.
// Without a limit, Argo CD would retry a failing sync for five minutes.
const (
	setWithOneSource = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators: [{clusters: {selector: {matchExpressions: [{key: version, operator: Exists}]}}}]
  template:
    metadata: {name: %[1]s}
    spec:
      project: default
      source: {repoURL: %[2]q, path: %[3]s, targetRevision: "%[3]s-{{metadata.labels.version}}", directory: {recurse: false}}
      destination: {server: "{{server}}", namespace: %[1]s}
      syncPolicy: {automated: {prune: true}, retry: {limit: 0}}
`
	selfHealingSetWithTwoSources = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators: [{clusters: {selector: {matchExpressions: [{key: version, operator: Exists}]}}}]
  template:
    metadata: {name: %[1]s}
    spec:
      project: default
      sources:
        - {repoURL: %[2]q, path: %[3]s, targetRevision: "%[3]s-{{metadata.labels.version}}"}
        - {repoURL: %[2]q, ref: values}
      destination: {name: "{{name}}", namespace: %[1]s}
      syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: 0}}
`
	unhealthyChild = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {namespace: argocd, name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, path: %[3]s, targetRevision: %[3]s-%[4]s}
  destination: {name: %[5]s, namespace: default}
  syncPolicy: {automated: {}}
`
)

// unknownVersion has no tag.
const unknownVersion = "v0"

var _ = Describe("What the operator reads from an Application", core, func() {
	It("is true of its present spec, in every version that Argo CD writes", func() {
		s := newSettlingService()
		plain := s.offer(setWithOneSource)
		selfHealing := s.offer(selfHealingSetWithTwoSources)
		s.becomes(harness.FirstVersion, applications.StateWell)

		By("an unhealthy update, and its revert")
		s.update(harness.UnhealthyVersion, applications.State(applications.HealthDegraded))
		s.update(harness.FirstVersion, applications.StateWell)

		By("an unknown revision, and a sync that fails")
		s.update(unknownVersion, applications.StateSyncUnknown)
		s.update(harness.FirstVersion, applications.StateWell)
		s.update(harness.InvalidVersion, applications.StateSyncFailed)

		By("a good update, which prunes a ConfigMap")
		s.update(harness.GoodVersion, applications.StateWell)
		before := s.latest(selfHealing)
		Expect(before.LastSync.Pruned).To(BeEmpty())

		By("an update that prunes the database")
		s.update(harness.PruningVersion, applications.StateWell)
		Expect(s.latest(plain).LastSync.Pruned).To(ConsistOf(HaveField("Name", s.name+"-database")))

		By("a sync that heals a drift, and replaces the record of that")
		configMaps := world.East.Clientset.CoreV1().ConfigMaps(selfHealing)
		Expect(configMaps.Delete(ctx, s.name+"-"+harness.PruningVersion, metav1.DeleteOptions{})).To(Succeed())
		Eventually(s.latest).WithArguments(selfHealing).Should(And(HaveField("IsWell()", true), HaveField("LastSync.Pruned", BeEmpty())))
		Expect(before.Resources.KindsLostIn(s.latest(selfHealing).Resources)).To(ConsistOf("StatefulSet.apps"))

		By("a parent, which is Healthy although its child is not")
		parent, child := &workload{name: uniqueName("parent"), namespace: testenv.ArgoCDNamespace}, uniqueName("child")
		commit(harness.Files{parent.name + "/child.yaml": fmt.Sprintf(unhealthyChild, child, world.Repo.URL, s.name, harness.UnhealthyVersion, s.cluster.name)})
		parent.target(argov1.ApplicationDestination{Name: "in-cluster"})
		s.history.first(child, isDegraded)
		commit(nil)
		syncedApplication(parent.name)
		Expect(s.latest(parent.name).Children).To(ConsistOf(HaveField("Name", child)))

		s.wasNeverWellTooEarly(plain)
		s.wasNeverWellTooEarly(selfHealing)
	})
})

// settlingService is deployed to one cluster by several ApplicationSets, at the version in a label.
type settlingService struct {
	name    string
	cluster *cluster
	sets    []impact.LiveSet
	history *history[argov1.Application]
}

func newSettlingService() *settlingService {
	GinkgoHelper()
	s := &settlingService{name: uniqueName("service"), history: recordApplications()}
	DeferCleanup(must(harness.StartServiceControllers(world.East)).Kill)
	Expect(world.ReleaseService(ctx, s.name)).To(Succeed())
	s.cluster = registeredCluster(world.East, atVersion(harness.FirstVersion))
	return s
}

func atVersion(version string) edit {
	return func(fc *v1alpha1.FleetCluster) { metav1.SetMetaDataLabel(&fc.ObjectMeta, "version", version) }
}

// offer returns the name of the set.
func (s *settlingService) offer(set string) string {
	GinkgoHelper()
	name := uniqueName("set")
	Expect(world.East.CreateNamespace(ctx, name)).To(Succeed())
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(set, name, world.Repo.URL, s.name))).To(Succeed())
	stored := kubectl("get", "applicationset", name, "--namespace", testenv.ArgoCDNamespace, "--output=json")
	s.sets = append(s.sets, impact.NewLiveSet(generate.Parse([]byte(stored)), nil))
	return name
}

// update also expects the specs that the operator predicts.
func (s *settlingService) update(version string, state applications.State) {
	GinkgoHelper()
	before := must(s.cluster.secret())
	after := before.DeepCopy()
	after.Labels["version"] = version
	effects := impact.Fleet{Sets: s.sets, Clusters: impact.IndexClusters([]*corev1.Secret{before})}.Judge(before, after)
	Expect(effects).To(HaveLen(len(s.sets)))

	s.cluster.update(atVersion(version))

	s.becomes(version, state)
	for _, effect := range effects {
		Expect(effect.Applications).To(ConsistOf(HaveField("SpecAfter", s.latest(effect.Set.Name).Spec)))
	}
}

func (s *settlingService) becomes(version string, state applications.State) {
	GinkgoHelper()
	for _, set := range s.sets {
		Eventually(func(g Gomega) {
			versions := s.history.of(set.Name)
			g.Expect(versions).NotTo(BeEmpty())
			last := versions[len(versions)-1]
			g.Expect(last.object.Spec.GetSource().TargetRevision).To(Equal(s.name + "-" + version))
			g.Expect(statusOf(last).State()).To(Equal(state))
		}).WithTimeout(fleetTimeout).Should(Succeed())
	}
}

func (s *settlingService) latest(application string) *applications.Status {
	GinkgoHelper()
	versions := s.history.of(application)
	Expect(versions).NotTo(BeEmpty())
	return statusOf(versions[len(versions)-1])
}

// wasNeverWellTooEarly also shows that Argo CD's own fields do say so too early.
func (s *settlingService) wasNeverWellTooEarly(application string) {
	GinkgoHelper()
	wellToArgoCD, wellToUs := sets.New[string](), sets.New[string]()
	for _, a := range s.history.of(application) {
		revision := a.object.Spec.GetSource().TargetRevision
		version := strings.TrimPrefix(revision, s.name+"-")
		if isWell(a) {
			wellToArgoCD.Insert(version)
		}
		if statusOf(a).IsWell() {
			wellToUs.Insert(version)
			Expect(isComparedAt(a, revision)).To(BeTrue(), "%s", a.data)
			Expect(a.object.Operation).To(BeNil())
		}
	}
	Expect(wellToArgoCD.UnsortedList()).To(ContainElements(harness.UnhealthyVersion, unknownVersion, harness.InvalidVersion))
	Expect(wellToUs.UnsortedList()).To(ConsistOf(harness.FirstVersion, harness.GoodVersion, harness.PruningVersion))
}

func statusOf(a observedApplication) *applications.Status {
	GinkgoHelper()
	var manifest applications.Manifest
	Expect(json.Unmarshal(a.data, &manifest)).To(Succeed())
	return manifest.ApplicationStatus()
}
