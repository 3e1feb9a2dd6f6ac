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
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

func TestWhichDeletionIsARemoval(t *testing.T) {
	type setUp = func(*guardedCluster)
	var (
		noSets     = func(c *guardedCluster) { c.sets.Sets = nil }
		noApps     = func(c *guardedCluster) { c.Applications.Targeting = nil }
		hidden     = func(c *guardedCluster) { c.Applications.Hidden = errors.New("hidden") }
		protected  = func(c *guardedCluster) { c.FleetCluster.Spec.Protected = true }
		silent     = func(c *guardedCluster) { c.Checks.Liveness = check.LivenessSilent }
		gone       = func(c *guardedCluster) { c.Checks.Liveness = check.LivenessGone }
		noSource   = func(c *guardedCluster) { c.Inputs.ConnectionErr = problem.New(v1alpha1.ReasonSourceNotFound, "gone") }
		noObject   = func(c *guardedCluster) { c.FleetCluster.Annotations = pairs{v1alpha1.ObjectGoneAnnotation: "true"} }
		draining   = func(c *guardedCluster) { c.FleetCluster.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDrain }
		asked      = func(c *guardedCluster) { c.FleetCluster.Spec.Expendable = true }
		overBudget = func(c *guardedCluster) { c.reconcileOverBudget() }
		noCRD      = func(c *guardedCluster) { c.CRDDeleted = true }
	)
	for name, test := range map[string]struct {
		given []setUp
		want  registration.Action
	}{
		"generated Applications go":           {nil, registration.ActionNone},
		"others lose their cluster":           {[]setUp{noSets}, registration.ActionNone},
		"some cannot be seen":                 {[]setUp{noSets, noApps, hidden}, registration.ActionNone},
		"no Application is touched":           {[]setUp{noSets, noApps, protected}, registration.ActionDelete},
		"silent, but not for long":            {[]setUp{silent, noSource}, registration.ActionNone},
		"gone, but its producer disagrees":    {[]setUp{gone}, registration.ActionNone},
		"gone, with its source":               {[]setUp{overBudget, gone, noSource}, registration.ActionDelete},
		"gone, with its object":               {[]setUp{protected, gone, noObject}, registration.ActionDelete},
		"gone, so that no drain can finish":   {[]setUp{draining, gone, noSource}, registration.ActionDelete},
		"expendable":                          {[]setUp{expendable}, registration.ActionDelete},
		"expendable only since this commit":   {[]setUp{asked}, registration.ActionNone},
		"the CRD is deleted, during its hold": {[]setUp{draining, overBudget, noCRD}, registration.ActionOrphan},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
			c.delete("")
			for _, given := range test.given {
				given(c)
			}

			d := c.reconcile()

			c.Expect(d.Action).To(Equal(test.want))
			c.Expect(d.RecordRemoval).To(BeEmpty())
			c.Expect(d.HoldsRemoval()).To(Equal(test.want == registration.ActionNone))
		})
	}
}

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
			others := []*corev1.Secret{appsettest.Cluster("a", "edge=yes"), appsettest.Cluster("b", "edge=yes")}
			if test.protected {
				others[0].Annotations = pairs{v1alpha1.ProtectedAnnotation: "true"}
			}
			agents := generate.Parse([]byte(`{"spec": {"goTemplate": true, "generators": [{"matrix": {"generators": [
				{"clusters": {"selector": {"matchLabels": {"edge": "yes"}}}}, {"clusters": {"selector": {"matchLabels": {"web": "on"}}}}]}}],
				"template": {"metadata": {"name": "agent-{{.name}}"}, "spec": {"destination": {"server": "{{.server}}"}}}}}`))
			c.Fleet = func() registration.Fleet {
				return registration.Fleet{SetsView: applications.SetsView{Sets: []applications.LiveSet{{Set: agents}}}, Clusters: append(others, c.Current)}
			}
			delete(c.FleetCluster.Labels, "web")

			c.Expect(c.reconcile().Removal).To(And(HaveField("State", test.want), HaveField("Applications", HaveLen(2))))
		})
	}
}

func TestADrainingDeletionCountsWhatGoesWithTheSecret(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Protected, c.Applications.Targeting = true, nil
	c.sets.Sets = []applications.LiveSet{{Set: generate.Parse([]byte(`{"spec": {"generators": [{"clusters": {}}],
		"template": {"metadata": {"name": "infra-{{name}}"}, "spec": {"destination": {"server": "https://kubernetes.default.svc"}}}}}`))}}
	c.delete(v1alpha1.DeletionPolicyDrain)

	c.Expect(c.reconcile().Removal).To(HaveField("Applications", ConsistOf("infra-prod (its workloads are deleted)")))
}

func TestAnExpendableClusterIsGuardedWhereOthersMayBeHarmed(t *testing.T) {
	for name, given := range map[string]func(*guardedCluster){
		"the sets cannot be seen": func(c *guardedCluster) { c.sets.Err = errors.New("timeout") },
		"a set would stop": func(c *guardedCluster) {
			c.sets.Sets = []applications.LiveSet{{Set: generate.Parse([]byte(`{"spec": {"goTemplate": true, "goTemplateOptions": ["missingkey=error"],
				"generators": [{"clusters": {"selector": {"matchLabels": {"lb": "on"}}}}], "template": {"metadata": {"name": "{{.metadata.labels.web}}"}}}}`))}}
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
