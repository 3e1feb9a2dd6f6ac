package discovery_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const secretSource = "source: {preset: Secret}, selector: {}"

var errNoAnswer = errors.New("the hub did not answer")

func TestASetIsStalledByAStalledClusterWhateverItsReason(t *testing.T) {
	set := newSet(t, secretSource)
	for _, reason := range []string{v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonSourceNotFound, v1alpha1.ReasonValueMissing} {
		g := NewWithT(t)
		fc := created(t, set, "")
		fc.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: "why"}}
		g.Expect(set.Decide(observe(read(t, set, ""), fc)).Stalled).To(BeFalse(), reason)

		fc.Status.Conditions = append(fc.Status.Conditions, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue})
		g.Expect(set.Decide(observe(read(t, set, ""), fc))).To(And(HaveField("Stalled", true), onlyReports(reason, "why")), reason)
	}
}

func TestAFailureThatPassesEndsNoStallOfTheSameSpec(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, secretSource).FleetClusterSet
	isStalledAfterFailure := func() bool {
		return meta.IsStatusConditionTrue(discovery.FailedStatus(set, errNoAnswer).Conditions, v1alpha1.ConditionStalled)
	}
	g.Expect(isStalledAfterFailure()).To(BeFalse())

	set.Status = discovery.Status(set, discovery.Decision{Stalled: true, Problems: []v1alpha1.ClusterProblem{{Reason: v1alpha1.ReasonConflict}}})
	g.Expect(isStalledAfterFailure()).To(BeTrue())

	set.Generation++
	g.Expect(isStalledAfterFailure()).To(BeFalse())
}

func TestAFailedReadStopsOnlyItsOwnCluster(t *testing.T) {
	g := NewWithT(t)
	set := newSet(t, secretSource)
	prod := read(t, set, "")
	dev := read(t, set, "metadata: {namespace: fleet, name: dev}")
	o := observe(append(prod, dev...))
	o.FailedReads = map[types.NamespacedName]error{prod[0].FleetCluster: errNoAnswer}

	decision := set.Decide(o)
	g.Expect(decision.Writes).To(ConsistOf(HaveField("Name", "dev")))
	g.Expect(decision.Problems).To(ConsistOf(problemOf(v1alpha1.ReasonRequestFailed, errNoAnswer.Error())))
	g.Expect(decision.Stalled).To(BeFalse())
}
