package controllers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Each trial is a small fleet with an Argo CD of its own, and a commit. The trials of one budget share an operator.
var _ = Describe("What plan says the guard holds", Ordered, ContinueOnFailure, func() {
	const trialsPerBudget = 10
	// seen counts the clusters by what becomes of them. The empty state is for those that go ahead.
	seen := map[v1alpha1.RemovalState]int{}
	var clusters, predictions int

	BeforeAll(installArgoCRDs)

	DescribeTable("is what the operator holds", func(budget string, seed int) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		flags := []string{"--removal-budget=" + budget}
		var trials []*trial
		for range trialsPerBudget {
			t := drawTrial(random)
			flags = append(flags, "--argocd-namespace="+t.argoCD)
			trials = append(trials, t)
		}
		each := func(step func(*trial)) {
			for _, t := range trials {
				step(t)
			}
		}

		By("registering the fleets")
		each((*trial).prepare)
		startOperator(flags...)
		DeferCleanup(each, (*trial).release)
		each((*trial).register)

		By("planning the commits, and applying them while no delay can end")
		startOperator(append(flags, "--removal-delay=1h")...)
		each((*trial).beginEarlierRemoval)
		each(func(t *trial) { t.plan(flags) })
		each(func(t *trial) { t.applySetsIf(!t.setsLast) })
		for _, name := range drawnNames {
			each(func(t *trial) { t.apply(name) })
			each(func(t *trial) { t.awaitJudgement(name) })
		}
		each(func(t *trial) { t.applySetsIf(t.setsLast) })

		By("ending the delays")
		startOperator(flags...)
		for _, t := range trials {
			for name, states := range t.predicted {
				Eventually(t.heldAs).WithArguments(name).Should(BeElementOf(states), func() string { return name + t.describe() })
				seen[states[0]]++
			}
			clusters += len(t.names())
			predictions += len(t.predicted)
		}
	},
		Entry("under the default budget", "10%", 1),
		Entry("under a budget of two", "2", 2),
		Entry("under a budget of none", "0", 3),
		Entry("with no budget", "off", 4),
	)

	It("has met each outcome, and has left few to the order", func() {
		GinkgoWriter.Println(seen, "of", clusters)
		Expect(predictions).To(BeNumerically(">", clusters*9/10))
		Expect(slices.Collect(maps.Keys(seen))).To(ConsistOf(v1alpha1.RemovalState(""),
			v1alpha1.RemovalStateOverBudget, v1alpha1.RemovalStateProtected, v1alpha1.RemovalStateOtherProtected))
	})
})

var _ = Describe("The plan of a deletion that the operator would not see", func() {
	DescribeTable("names the flag that is lacking", func(flag, says string) {
		c := registeredCluster(withSpec("deletionPolicy: Drain"))
		DeferCleanup(c.update, orphaning)
		cmd := command("plan", "-f", "-", "--prune", "-n", namespace, "-o", "json", flag)
		cmd.Stdin = strings.NewReader(
			"{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, metadata: {name: other}, spec: {secretRef: {name: other}}}")

		var report planned
		Expect(json.Unmarshal([]byte(execute(cmd).Stdout), &report)).To(Succeed())
		Expect(report.Verdict).To(Equal("Refused"))
		Expect(report.Clusters).To(ContainElement(
			And(HaveField("FleetCluster", c.key().String()), HaveField("Refusal", ContainSubstring(says)))))
	},
		Entry("for its namespace", "--watch-namespace=other", "--watch-namespace"),
		Entry("for its Argo CD", "--argocd-namespace=other", "--argocd-namespace="+firstArgoCD),
	)
})

// planned is what these specs read of a plan.
type planned struct {
	Verdict  string
	Clusters []struct{ FleetCluster, Held, Refusal, Note string }
}

// trial is one commit to one fleet, and what plan says of it.
type trial struct {
	drawnCommit
	argoCD, namespace string
	// predicted has the states that each FleetCluster may end up in. It lacks those that the order decides about.
	predicted map[string][]v1alpha1.RemovalState
	printed   string
}

func drawTrial(random *rand.Rand) *trial {
	return &trial{drawnCommit: drawCommit(random), argoCD: newNamespace(), namespace: newNamespace()}
}

func (t *trial) cluster(name string) *cluster {
	return &cluster{namespace: t.namespace, sourceNamespace: t.namespace, name: name, server: "https://" + name + ".fleet.test"}
}

func (t *trial) fleetCluster(name string, spec v1alpha1.FleetClusterSpec) *v1alpha1.FleetCluster {
	fc := t.cluster(name).manifest()
	fc.TypeMeta = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind}
	spec.SecretRef = fc.Spec.SecretRef
	spec.ArgoCDNamespace = t.argoCD
	fc.Spec = spec
	return fc
}

func (t *trial) argoObject(kind, name, spec string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal(fmt.Appendf(nil, argoObject, kind, name, "", spec), object)).To(Succeed())
	object.SetNamespace(t.argoCD)
	return object
}

// prepare creates all but the FleetClusters.
func (t *trial) prepare() {
	Expect(hub.GrantArgoCD(ctx, testenv.OperatorAccount, t.argoCD)).To(Succeed())
	for _, name := range t.names() {
		t.cluster(name).provideToken(firstToken)
	}
	for name, spec := range t.before.sets {
		// Discovery lags a little behind a new CRD.
		Eventually(k8s.Create).WithArguments(ctx, t.argoObject("ApplicationSet", name, spec)).Should(Succeed())
	}
	for name, labels := range t.offered {
		c := t.cluster(name)
		registerByHand(name, c.server, func(s *corev1.Secret) {
			s.Namespace = t.argoCD
			s.Annotations[v1alpha1.AdoptAnnotation] = c.key().String()
			for key, value := range labels {
				s.Labels[key] = string(value)
			}
		})
	}
}

// register returns once the fleet is as it is before the commit.
func (t *trial) register() {
	for name, spec := range t.before.clusters {
		Expect(k8s.Create(ctx, t.fleetCluster(name, spec))).To(Succeed())
	}
	for name := range t.before.clusters {
		t.cluster(name).becomesReady()
	}
	for _, name := range t.targeted {
		Expect(k8s.Create(ctx, t.argoObject("Application", name, "{destination: {name: "+name+"}}"))).To(Succeed())
	}
	if t.hasRecentRemoval {
		Expect(k8s.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: t.argoCD, Name: "fleetcluster-removals"},
			Data:       map[string]string{"removals.json": fmt.Sprintf(`{"fleet/gone": %q}`, time.Now().Format(time.RFC3339))},
		})).To(Succeed())
	}
}

// beginEarlierRemoval applies one cluster's change before the commit is planned.
func (t *trial) beginEarlierRemoval() {
	if _, stays := t.after.clusters[t.earlier]; stays {
		t.apply(t.earlier)
		t.awaitJudgement(t.earlier)
	}
}

func (t *trial) manifests(state drawnState) string {
	var documents []string
	for _, name := range slices.Sorted(maps.Keys(state.clusters)) {
		documents = append(documents, string(must(json.Marshal(t.fleetCluster(name, state.clusters[name])))))
	}
	for _, name := range slices.Sorted(maps.Keys(state.sets)) {
		documents = append(documents, string(must(json.Marshal(t.argoObject("ApplicationSet", name, state.sets[name])))))
	}
	return strings.Join(documents, "\n---\n")
}

// statesIn returns those that a plan gives as the reason for a hold.
func statesIn(held string) []v1alpha1.RemovalState {
	wordsOf := map[v1alpha1.RemovalState]string{
		v1alpha1.RemovalStateProtected:      "the cluster is protected",
		v1alpha1.RemovalStateOtherProtected: "another cluster",
		v1alpha1.RemovalStateOverBudget:     "--removal-budget",
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wordsOf)), func(state v1alpha1.RemovalState) bool {
		return !strings.Contains(held, wordsOf[state])
	})
}

func (t *trial) plan(flags []string) {
	cmd := command(append([]string{"plan", "-f", "-", "--prune", "-o", "json"}, flags...)...)
	cmd.Stdin = strings.NewReader(t.manifests(t.after))
	got := must(testenv.Run(cmd))
	t.printed = got.Stdout + got.Stderr
	var report planned
	Expect(json.Unmarshal([]byte(got.Stdout), &report)).To(Succeed(), t.describe)
	Expect(report.Verdict).NotTo(Equal("Refused"), t.describe)

	t.predicted = map[string][]v1alpha1.RemovalState{}
	for _, name := range t.names() {
		t.predicted[name] = []v1alpha1.RemovalState{""}
	}
	for _, c := range report.Clusters {
		name := strings.TrimPrefix(c.FleetCluster, t.namespace+"/")
		if c.Held != "" {
			t.predicted[name] = statesIn(c.Held)
		}
		if strings.Contains(c.Note, "depends on the order") {
			delete(t.predicted, name)
		}
	}
}

// apply makes the commit's change to one FleetCluster, if the trial has that.
func (t *trial) apply(name string) {
	spec, stays := t.after.clusters[name]
	declared := t.fleetCluster(name, spec)
	if stays {
		put(declared, func(fc *v1alpha1.FleetCluster) { fc.Spec = declared.Spec })
	} else {
		Expect(client.IgnoreNotFound(k8s.Delete(ctx, declared))).To(Succeed())
	}
}

func (t *trial) applySetsIf(isTime bool) {
	if !isTime {
		return
	}
	for name, spec := range t.after.sets {
		set := client.ApplyConfigurationFromUnstructured(t.argoObject("ApplicationSet", name, spec))
		Expect(k8s.Apply(ctx, set, client.FieldOwner("trial"), client.ForceOwnership)).To(Succeed())
	}
	for name, spec := range t.before.sets {
		if t.after.sets[name] == "" {
			Expect(k8s.Delete(ctx, t.argoObject("ApplicationSet", name, spec))).To(Succeed())
		}
	}
}

func (t *trial) awaitJudgement(name string) {
	Eventually(t.isJudged).WithArguments(name).Should(BeTrue(), t.describe)
}

// isJudged reports whether the guard has answered a FleetCluster's present spec.
func (t *trial) isJudged(name string) bool {
	var fc v1alpha1.FleetCluster
	err := k8s.Get(ctx, t.cluster(name).key(), &fc)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	isPresent := ready != nil && ready.ObservedGeneration == fc.Generation
	return err != nil || isPresent && (ready.Reason != v1alpha1.ReasonRemovalPending || fc.Status.Removal != nil)
}

// heldAs returns the state of a FleetCluster's outstanding removal, if it has one.
func (t *trial) heldAs(name string) v1alpha1.RemovalState {
	var fc v1alpha1.FleetCluster
	Expect(client.IgnoreNotFound(k8s.Get(ctx, t.cluster(name).key(), &fc))).To(Succeed())
	if !fc.Status.Removal.IsOutstanding() {
		return ""
	}
	return fc.Status.Removal.State
}

// release lets the FleetClusters go, whatever is held.
func (t *trial) release() {
	for _, name := range t.names() {
		Expect(client.IgnoreNotFound(t.cluster(name).tryUpdate(orphaning))).To(Succeed())
	}
}

func (t *trial) describe() string {
	return fmt.Sprintf("\nbefore:\n%s\nafter:\n%s\n%+v\nplan:\n%s", t.manifests(t.before), t.manifests(t.after), t.circumstances, t.printed)
}
