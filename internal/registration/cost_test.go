package registration_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

func TestExpendableNeverTakesEffectWhileARemovalWaits(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Expendable = true
	c.reconcile()
	delete(c.FleetCluster.Labels, "web")
	c.Now = now.Add(time.Hour) // The operator was down, and sees the rest of the commit only now.
	c.reconcileOverBudget()
	c.Now = now.Add(2 * time.Hour)
	c.Expect(c.reconcile().Secret.Labels).To(HaveKey("web"))

	c.FleetCluster.Labels["web"] = "on"
	c.Expect(c.reconcile().RecheckAt).To(Equal(c.Now.Add(c.rules.Budget.Delay)))
	c.Now = c.Now.Add(c.rules.Budget.Delay)
	c.reconcile()
	delete(c.FleetCluster.Labels, "web")

	d := c.reconcile()
	c.Expect(d.Secret.Labels).NotTo(HaveKey("web"))
	c.Expect(d.Removal).To(BeNil())
}

func TestAChangeToOneClusterIsJudgedByAllThatItTakesFrom(t *testing.T) {
	for name, test := range map[string]struct {
		budget     string
		protected  bool
		expendable bool
		want       v1alpha1.RemovalState
	}{
		"within the budget":      {"2", false, false, v1alpha1.RemovalStatePending},
		"past the budget":        {"1", false, false, v1alpha1.RemovalStateOverBudget},
		"one is protected":       {"2", true, false, v1alpha1.RemovalStateOtherProtected},
		"it alone is expendable": {"1", false, true, v1alpha1.RemovalStateOverBudget},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.Expect(c.rules.Budget.Limit.Set(test.budget)).To(Succeed())
			if test.expendable {
				expendable(c)
			}
			c.others = []*corev1.Secret{appsettest.Cluster("a", "edge=yes"), appsettest.Cluster("b", "edge=yes")}
			if test.protected {
				c.others[0].Annotations = pairs{v1alpha1.ProtectedAnnotation: "true"}
			}
			agents := generate.Parse([]byte(`{"spec": {"goTemplate": true, "generators": [{"matrix": {"generators": [
				{"clusters": {"selector": {"matchLabels": {"edge": "yes"}}}}, {"clusters": {"selector": {"matchLabels": {"web": "on"}}}}]}}],
				"template": {"metadata": {"name": "agent-{{.name}}"}, "spec": {"destination": {"server": "{{.server}}"}}}}}`))
			c.sets.Sets = []impact.LiveSet{impact.NewLiveSet(agents, nil)}
			delete(c.FleetCluster.Labels, "web")

			c.Expect(c.reconcile().Removal).To(And(HaveField("State", test.want), HaveField("Applications", HaveLen(2))))

			c.others[0].Annotations = nil // Lifting the protection releases no hold.
			c.Expect(c.reconcile().Removal).To(HaveField("State", test.want))
		})
	}
}

func TestADrainingDeletionCountsWhatGoesWithTheSecret(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Protected, c.Applications.Targeting = true, nil
	c.sets.Sets = []impact.LiveSet{impact.NewLiveSet(generate.Parse([]byte(`{"spec": {"generators": [{"clusters": {}}],
		"template": {"metadata": {"name": "infra-{{name}}"}, "spec": {"destination": {"server": "https://kubernetes.default.svc"}}}}}`)), nil)}
	c.delete(v1alpha1.DeletionPolicyDrain)

	c.Expect(c.reconcile().Removal).To(HaveField("Applications", ConsistOf("infra-prod (its workloads are deleted)")))
}

func TestAnExpendableClusterIsGuardedWhereOthersMayBeHarmed(t *testing.T) {
	for name, given := range map[string]func(*guardedCluster){
		"the sets cannot be seen": func(c *guardedCluster) { c.sets.Err = errors.New("timeout") },
		"a set would stop": func(c *guardedCluster) {
			c.sets.Sets = []impact.LiveSet{impact.NewLiveSet(generate.Parse([]byte(`{"spec": {"goTemplate": true, "goTemplateOptions": ["missingkey=error"],
				"generators": [{"clusters": {"selector": {"matchLabels": {"lb": "on"}}}}], "template": {"metadata": {"name": "{{.metadata.labels.web}}"}}}}`)), nil)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
			expendable(c)
			given(c)
			delete(c.FleetCluster.Labels, "web")

			c.Expect(c.reconcile().Removal).To(HaveField("State", v1alpha1.RemovalStatePending))
		})
	}
}
