package status

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

var degraded = &v1alpha1.UpdateFailure{ID: "1", Cluster: "fleet/failed", Message: "Application web\x1b has become Degraded"}

func updating(name string, waiting *v1alpha1.WaitingUpdate, started *v1alpha1.StartedUpdate) v1alpha1.FleetCluster {
	fc := fleetCluster(name)
	fc.Labels = map[string]string{"name": name}
	fc.Status.Updates = []v1alpha1.Update{{ApplicationSet: "argocd/web", Waiting: waiting, Started: started}}
	return fc
}

func rollingFleet() *Hub {
	waiting := &v1alpha1.WaitingUpdate{}
	in := func(state v1alpha1.UpdateState) *v1alpha1.StartedUpdate { return &v1alpha1.StartedUpdate{State: state} }
	held := updating("held", &v1alpha1.WaitingUpdate{HeldBy: degraded}, nil)
	held.Status.Conditions[0] = metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonUpdateHeld}
	held.Status.Conditions[0].Message = "worded by another version"
	held.Status.WaitingKeys = []v1alpha1.WaitingKey{{Key: "version", Annotation: true, Kept: new("private")}}
	return hubOf(
		updating("settled", nil, in(v1alpha1.UpdateStateSettled)),
		updating("unchecked", nil, in(v1alpha1.UpdateStateUnchecked)),
		updating("starting", &v1alpha1.WaitingUpdate{Turn: &v1alpha1.UpdateTurn{}}, nil),
		updating("in-flight", nil, in(v1alpha1.UpdateStateInFlight)),
		updating("waiting", waiting, nil),
		updating("waiting-again", waiting, in(v1alpha1.UpdateStateSettled)),
		updating("failed", nil, &v1alpha1.StartedUpdate{State: v1alpha1.UpdateStateInFlight, Failure: degraded}),
		held,
		fleetCluster("apart"),
	)
}

func textOf(t *testing.T, result Result) string {
	var text strings.Builder
	NewWithT(t).Expect(result.WriteText(&text, now)).To(Succeed())
	return text.String()
}

func TestARolloutIsOneLineForTheWholeFleet(t *testing.T) {
	g := NewWithT(t)
	report := rollingFleet().Report(Scope{Selector: labels.SelectorFromSet(labels.Set{"name": "held"})}, now)
	g.Expect(report.Clusters).To(ConsistOf(HaveField("State", Held)))
	g.Expect(report.Rollouts).To(ConsistOf(HaveField("Failures", HaveLen(1))))
	g.Expect(textOf(t, report)).To(ContainSubstring("\nRollout of argocd/web: 2 done, 2 in flight, 3 waiting, 1 failed; " +
		`held, as it went wrong on fleet/failed: Application web\x1b has become Degraded` + "\n"))

	apart, err := labels.Parse("!name")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(rollingFleet().Report(Scope{Selector: apart}, now)).To(And(HaveField("Clusters", HaveLen(1)), HaveField("Rollouts", BeEmpty())))
}

func TestAHeldRolloutIsShownOnce(t *testing.T) {
	hub := rollingFleet()
	for _, name := range []string{"held-b", "held-c"} {
		another := hub.FleetClusters[7].DeepCopy()
		another.Name = name
		hub.FleetClusters = append(hub.FleetClusters, *another)
	}
	text := textOf(t, hub.Report(everything, now))
	g := NewWithT(t)
	g.Expect(text).To(ContainSubstring("  held (3 clusters):\n    - the update of argocd/web waits: version\n"))
	g.Expect(strings.Count(text, "UpdateHeld: worded by another version")).To(Equal(1))
	g.Expect(text).To(HaveSuffix("\n  fleetcluster approve -n fleet --id 1\n"))
	g.Expect(strings.Count(text, "Held, as an update went wrong on fleet/failed")).To(Equal(1))
}

func TestOnlyAnUpdateThatIsDonePassesTheCheck(t *testing.T) {
	hub := rollingFleet()
	reasons := map[string]string{}
	for _, fc := range hub.FleetClusters {
		cluster := hub.evaluate(&fc, nil, now)
		newSettling(hub, nil).judge(&cluster, &fc, nil)
		for _, problem := range cluster.Problems {
			reasons[fc.Name] += problem.Reason
		}
	}
	NewWithT(t).Expect(reasons).To(Equal(map[string]string{
		"starting": "UpdateInFlight", "in-flight": "UpdateInFlight", "waiting": "UpdatePending", "waiting-again": "UpdatePending",
		"failed": "UpdateFailed", "held": "UpdateHeld",
	}))
}

func TestOneClusterShowsItsWavesAndUpdates(t *testing.T) {
	g := NewWithT(t)
	hub := rollingFleet()
	fc := &hub.FleetClusters[7]
	fc.Spec.Waves = []v1alpha1.Wave{{Labels: []string{"w.cni"}}, {Labels: []string{"w.dns", "w.cert*"}}, {Labels: []string{"w.*"}}}
	fc.Status.Waves = &v1alpha1.WavesStatus{HeldBack: []string{"w.certs", "w.shop"}}
	g.Expect(workloadsReadyOf(fc)).To(HaveField("Status", metav1.ConditionUnknown))

	fc.Status.Conditions = append(fc.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionWorkloadsReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonWaitingForWave, Message: "wave 2 waits",
	})
	detail := hub.explain(fc, nil, inventory.Inventory{}, now)
	g.Expect(textOf(t, detail)).To(And(
		MatchRegexp(`WorkloadsReady: +False: wave 2 waits\n`),
		ContainSubstring("Waves:\n  1. w.cni\n  2. w.dns, w.cert*; held back: w.certs\n  3. w.*; held back: w.shop\n"),
		ContainSubstring("Updates:\n  The update of argocd/web is held, as it went wrong on fleet/failed: Application"),
		ContainSubstring("  The change of annotation version waits\n  Rollout of argocd/web: 2 done"),
		Not(ContainSubstring("private")),
	))
	newSettling(hub, nil).judge(&detail.Cluster, fc, nil)
	g.Expect(detail.Problems).To(ContainElement(And(HaveField("Reason", v1alpha1.ReasonWaitingForWave), HaveField("Message", "wave 2 waits"))))
}

func TestAClusterWhoseLastWaveHasNotComeUpIsNotHealthy(t *testing.T) {
	g := NewWithT(t)
	hub := rollingFleet()
	fc := &hub.FleetClusters[0]
	fc.Spec.Waves = []v1alpha1.Wave{{Labels: []string{"w.cni"}}}
	g.Expect(hub.evaluate(fc, nil, now).State).To(Equal(Healthy))

	fc.Status.Conditions = append(fc.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionWorkloadsReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonWaitingForWave, Message: "wave 1 waits",
	})
	g.Expect(hub.evaluate(fc, nil, now)).To(And(HaveField("State", Unsettled), HaveField("Problems", ConsistOf(HaveField("Message", "wave 1 waits")))))
}
