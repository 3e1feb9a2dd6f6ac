package approval

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var pruned = &v1alpha1.UpdateFailure{
	ID: "failure", Cluster: "fleet/dev", Message: "Application db-dev has pruned StatefulSet\x1b db",
	Results: []v1alpha1.UpdateResult{{Cause: v1alpha1.UpdateCausePruned, Kind: "StatefulSet.apps"}},
}

func heldCluster(name, approved string) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: name}}
	fc.Annotations = map[string]string{v1alpha1.ApproveRemovalAnnotation: approved}
	fc.Status.Updates = []v1alpha1.Update{{ApplicationSet: "argocd/db", Waiting: &v1alpha1.WaitingUpdate{HeldBy: pruned}}}
	return fc
}

func TestAnApprovalHasWhatIsShownAndWhatIsStillInForce(t *testing.T) {
	for name, c := range map[string]struct {
		removal  v1alpha1.RemovalState
		approved string
		isNamed  bool
		want     string
	}{
		"an approved removal that waits for its turn": {v1alpha1.RemovalStateAllowed, "spent, removal", false, "removal,failure"},
		"one that only the budget has allowed":        {v1alpha1.RemovalStateAllowed, "", false, "failure"},
		"a pending one, on a cluster that is named":   {v1alpha1.RemovalStatePending, "", true, "removal,wait,failure"},
		"a pending one, on one that is not":           {v1alpha1.RemovalStatePending, "", false, "failure"},
		"approvals that the operator has yet to see":  {v1alpha1.RemovalStatePending, "removal,wait", false, "removal,wait,failure"},
		"a held one": {v1alpha1.RemovalStateProtected, "", false, "removal,wait,failure"},
	} {
		t.Run(name, func(t *testing.T) {
			fc := heldCluster("prod", c.approved)
			fc.Status.Removal = &v1alpha1.Removal{ID: "removal", State: c.removal}
			fc.Status.Waits = []v1alpha1.Wait{{ID: "wait"}}
			NewWithT(t).Expect(strings.Join(approvalOf(fc, c.isNamed).ids(), ",")).To(Equal(c.want))
		})
	}
}

func TestAFailureIsShownOnceWithWhatApprovalMeans(t *testing.T) {
	var out strings.Builder
	Print(&out, []Approval{approvalOf(heldCluster("a", ""), false), approvalOf(heldCluster("b", ""), false)})
	NewWithT(t).Expect(out.String()).To(Equal(`fleet/dev (failed update failure)
  ! Application db-dev has pruned StatefulSet\x1b db
  - the updates of ApplicationSet argocd/db go on, on every cluster
  - for the rest of this rollout, they go on even if resources of the kind StatefulSet.apps are pruned

`))
}

func TestAHoldApprovesNothingElse(t *testing.T) {
	fc := heldCluster("prod", "earlier")
	fc.Status.Removal = &v1alpha1.Removal{ID: "removal", State: v1alpha1.RemovalStateProtected}
	fc.Status.Waits = []v1alpha1.Wait{{ID: "earlier", Approved: true}, {ID: "young"}, {ID: "stalled", Stalled: true}}
	var granted []string
	for _, hold := range HoldsOf([]*v1alpha1.FleetCluster{fc}) {
		granted = append(granted, strings.Join(hold.Approvals[0].ids(), ","))
	}
	NewWithT(t).Expect(granted).To(HaveExactElements("removal,earlier", "earlier,stalled", "earlier,failure"))
}
