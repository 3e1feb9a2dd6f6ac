package registration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

const webSet = "argocd/web"

// newRollingCluster has an Application that syncs by itself, and whose version is the value of the label web.
func newRollingCluster(t *testing.T) *guardedCluster {
	t.Helper()
	c := newGuardedCluster(t)
	c.Expect(c.rules.Updates.Limit.Set("10%")).To(Succeed())
	c.Statuses = applications.NewStatuses()
	set := generate.Parse([]byte(`{"metadata": {"namespace": "argocd", "name": "web"}, "spec": {
		"generators": [{"clusters": {"selector": {"matchLabels": {"lb": "on"}}}}],
		"template": {"metadata": {"name": "web-{{name}}"}, "spec": {"destination": {"server": "{{server}}"},
			"source": {"targetRevision": "{{metadata.labels.web}}"}, "syncPolicy": {"automated": {}}}}}}`))
	c.sets.Sets[0] = impact.NewLiveSet(set, []impact.LiveApplication{
		{Name: "web-prod", Destination: impact.Destination{Server: prod}, Automated: true},
	})
	return c
}

func TestAnUpdateThatEndsAfterItsRolloutLeavesNothingInStatus(t *testing.T) {
	c := newRollingCluster(t)
	// The write of status that told of its end has failed, and the ledger has gone on.
	c.FleetCluster.Status.Updates = []v1alpha1.Update{{
		ApplicationSet: webSet,
		Started:        &v1alpha1.StartedUpdate{State: v1alpha1.UpdateStateInFlight, Since: metav1.NewMicroTime(now)},
	}}

	c.reconcile()

	c.Expect(c.FleetCluster.Status.Updates).To(BeEmpty())
}

func TestStatusPutsANewChangeInNoRolloutUntilTheLedgerHasHeardOfIt(t *testing.T) {
	c := newRollingCluster(t)
	earlier := rollout.Standing{Since: now.Add(-time.Hour), Accepted: []v1alpha1.UpdateResult{{Cause: v1alpha1.UpdateCausePruned}}}
	c.Rollouts = rollout.Standings{webSet: earlier}
	c.FleetCluster.Labels["web"] = "v2"

	c.reconcile()

	// A restart at this moment must not let the change inherit what was accepted.
	c.Expect(c.FleetCluster.Status.Updates).To(ConsistOf(And(
		HaveField("Waiting", Not(BeNil())), HaveField("Accepted", BeEmpty()), HaveField("RolloutSince.Time", BeTemporally("==", now)),
	)))

	earlier.Change = c.FleetCluster.Status.Updates[0].Waiting.Change
	c.Rollouts[webSet] = earlier
	c.reconcile()
	c.Expect(c.FleetCluster.Status.Updates).To(ConsistOf(And(
		HaveField("Accepted", earlier.Accepted), HaveField("RolloutSince.Time", BeTemporally("==", earlier.Since)),
	)))
}
