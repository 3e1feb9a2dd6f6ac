package registration_test

import (
	"cmp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const prod = "https://prod.example.com"

var (
	patient = registration.Rules{ArgoCDNamespaces: []string{"argocd"}, ApplicationWait: 5 * time.Minute}
	going   = applications.View{Targeting: []applications.Targeting{{Name: "app", Destination: applications.Destination{Server: prod}, Uninstalls: true, EverValid: true, Unknown: true}}}
)

func TestAPastedInventoryGivesNoLabelsWhileTheOtherSecretIsAway(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	own := registered(g, fc, inputs("t", pairs{"workloads.mine": "x"}))
	in := inputs("t", pairs{"workloads.theirs": "x"})
	in.Inventory.ClusterName = "other"
	d := rules.Decide(registration.Observation{FleetCluster: fc, Inputs: in, Current: own, Now: now, Conflicts: []clustersecret.Conflict{{
		Claim: clustersecret.Claim{Namespace: "argocd", Kind: clustersecret.ClaimName, Value: "other"}, FleetCluster: types.NamespacedName{Namespace: "team", Name: "other"}}}})
	g.Expect(d.Secret.Labels).To(HaveKey("workloads.mine"))

	fc.Status.ForeignInventory = d.ForeignInventory
	d = rules.Decide(registration.Observation{FleetCluster: fc, Inputs: in, Current: own, Now: now})
	g.Expect(d.Secret.Labels).To(HaveKey("workloads.mine"), "once the other has gone")
}

func TestAnOverrideThatChangesNothingLetsNoWrongCAThrough(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	fc.Spec.Connection = &v1alpha1.Connection{InsecureSkipTLSVerify: new(false)}
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("t", nil), Now: now, Current: registered(g, fc, inputs("t", nil))}
	o.Inputs.Connection.CAData = []byte("wrong")
	g.Expect(answered(&o, works, v1alpha1.ReasonTLSFailed).Action).To(Equal(registration.ActionNone))
}

func TestAnAdoptionRemembersARejection(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	hand := registered(g, fc, inputs("good", nil))
	hand.Annotations = pairs{v1alpha1.AdoptAnnotation: "team/prod"}
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("bad", nil), Now: now, Current: hand}
	d := answered(&o, works, rejected)
	g.Expect(d.Action).To(Equal(registration.ActionNone))
	g.Expect(answered(&o, noAnswer, noAnswer).Action).To(Equal(registration.ActionNone))
}

func TestARestoredSecretIsNotGivenAnUnverifiedCredential(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	own, restored := registered(g, fc, inputs("bad", nil)), registered(g, fc, inputs("good", nil))
	restored.Name = "adopted"
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("bad", nil), Current: own, Now: now,
		Conflicts: []clustersecret.Conflict{{Claim: clustersecret.ClaimsOf(own)[0], Secret: restored, FleetCluster: fc.Key()}}}
	o.Checks = check.Results{Probing: true, Probe: check.Result[connection.ProbeResult]{Subject: check.Probe(registration.TargetOf(own)).Subject(), Done: true, Value: connection.ProbeResult{Reason: rejected}}}
	g.Expect(tokenOf(cmp.Or(rules.Decide(o).Duplicate, restored))).To(Equal("good"))

	o.Checks.Probe.Value.Reason = works
	g.Expect(tokenOf(rules.Decide(o).Duplicate)).To(Equal("bad"))
}

func TestAnOldOutageDoesNotCountTowardsANewOne(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("a", nil), Now: now, Current: registered(g, fc, inputs("good", nil))}
	fc.Status.Connection = &v1alpha1.ConnectionStatus{Verified: true}
	answered(&o, noAnswer, noAnswer)
	o.Now, o.Inputs.ConnectionErr = now.Add(time.Hour), problem.New(v1alpha1.ReasonSourceNotFound, "gone")
	o.Checks.Probe = check.Result[connection.ProbeResult]{Subject: check.Probe(registration.TargetOf(o.Current)).Subject(), Done: true, Value: connection.ProbeResult{Reason: works}}
	fc.Status.Connection = new(rules.Decide(o).Connection)
	o.Inputs = inputs("b", nil)
	g.Expect(answered(&o, noAnswer, noAnswer).Action).To(Equal(registration.ActionNone))
}
