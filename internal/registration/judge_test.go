package registration_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func TestARotationNeedsNoJudgement(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Protected = true
	c.Inputs.Connection.Credential.Token = "rotated"

	d := c.reconcileUnjudged()

	c.Expect(d.IsJudged()).To(BeTrue())
	c.Expect(tokenOf(d.Secret)).To(Equal("rotated"))
}

func TestOnlyTheCredentialIsWrittenWhileAChangeIsBeingJudged(t *testing.T) {
	for name, change := range map[string]func(*guardedCluster){
		"a dropped label":     func(c *guardedCluster) { delete(c.FleetCluster.Labels, "web") },
		"a new label":         func(c *guardedCluster) { c.FleetCluster.Labels["new"] = "on" },
		"a drain":             func(c *guardedCluster) { c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true} },
		"a deletion":          func(c *guardedCluster) { c.delete(v1alpha1.DeletionPolicyDelete) },
		"a draining deletion": func(c *guardedCluster) { c.delete(v1alpha1.DeletionPolicyDrain) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.FleetCluster.Spec.Protected = true
			c.reconcile()
			labels := c.Current.Labels
			c.FleetCluster.Spec.Protected = false
			c.reconcile()
			change(c)
			c.Inputs.Connection.Credential.Token = "rotated"
			c.Now = now.Add(time.Hour)

			d := c.reconcileUnjudged()

			c.Expect(d.IsJudged()).To(BeFalse())
			c.Expect(tokenOf(d.Secret)).To(Equal("rotated"))
			c.Expect(d.Secret.Labels).To(Equal(labels))
			c.Expect(d.Secret.Annotations).To(HaveKey(v1alpha1.ProtectedAnnotation))
			c.Expect(d.Removal).To(BeNil())
		})
	}
}

func TestStatusStandsWhileItIsBeingJudgedAgain(t *testing.T) {
	for name, given := range map[string]func(*guardedCluster){
		"a held change": func(c *guardedCluster) {
			delete(c.FleetCluster.Labels, "web")
			c.reconcileOverBudget()
		},
		"a held drain": func(c *guardedCluster) {
			c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
			c.reconcileOverBudget()
		},
		"a held deletion": func(c *guardedCluster) {
			c.delete(v1alpha1.DeletionPolicyDrain)
			c.reconcileOverBudget()
		},
		"a drain that is complete": func(c *guardedCluster) {
			c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
			c.reconcile()
			c.remove()
			c.remove()
		},
		"a drain that has stalled": func(c *guardedCluster) {
			c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
			c.Applications.Targeting[0].Unknown = true
			c.sets.Sets = nil
			c.reconcile()
			c.Now = now.Add(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			given(c)
			c.reconcile()
			before := c.FleetCluster.Status.DeepCopy()

			d := c.reconcileUnjudged()

			c.Expect(d.IsJudged()).To(BeFalse())
			c.Expect(d.Action).To(Equal(registration.ActionNone))
			c.Expect(c.FleetCluster.Status).To(Equal(*before))

			c.sets.Err = applications.ErrPending
			c.Expect(c.reconcile().Action).To(Equal(registration.ActionNone))
			c.Expect(c.FleetCluster.Status).To(Equal(*before), "while the sets are being listed")
		})
	}
}

func TestNoLabelReachesADrainedClusterWhileItIsBeingJudged(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
	c.reconcile()

	c.FleetCluster.Labels["new"] = "on"
	c.Expect(c.reconcileUnjudged().Secret.Labels).NotTo(HaveKey("new"))

	c.Current, c.Applications.Targeting = nil, nil
	c.Expect(c.reconcileUnjudged().Action).To(Equal(registration.ActionNone))
	c.Expect(c.reconcile().Secret.Labels).NotTo(Or(HaveKey("new"), HaveKey("web")))
}

func TestNeitherDecideNorReportChangesWhatItIsGiven(t *testing.T) {
	c := newGuardedCluster(t)
	c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
	duplicate := c.withDuplicate().Secret
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
	c.FleetCluster.Labels["new"] = "on"
	fc, current, second := c.FleetCluster.DeepCopy(), c.Current.DeepCopy(), duplicate.DeepCopy()

	d := c.decide()
	c.rules.Report(c.Observation, d, registration.Outcome{Err: errors.New("timeout")})

	c.Expect(c.FleetCluster).To(Equal(fc))
	c.Expect(c.Current).To(Equal(current))
	c.Expect(duplicate).To(Equal(second))
	c.Expect(d).To(Equal(c.decide()))
}
