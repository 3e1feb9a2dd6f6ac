package registration_test

import (
	"encoding/base64"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func TestAHeldDeletionStaysHeldWhileItAlsoWaitsForApplications(t *testing.T) {
	c := newGuardedCluster(t)
	c.delete(v1alpha1.DeletionPolicyWaitForApplications)
	c.reconcileOverBudget()
	held := c.FleetCluster.Status.Removal

	c.Applications.Err = applications.ErrPending
	c.reconcile()
	c.Applications.Err = nil

	c.Expect(c.reconcile().Removal).To(Equal(held))
}

func TestAClusterThatAnExpiredSourceKeepsOutKeepsItsStatusWhileApplicationsAreListed(t *testing.T) {
	c := newGuardedCluster(t)
	c.Current, c.Applications.Targeting = nil, nil
	c.Inputs.Connection.Credential.Token = "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1000}`)) + ".x"
	c.Expect(c.reconcile().HeldBy(v1alpha1.ReasonCredentialsExpired)).To(BeTrue())
	atRest := c.FleetCluster.Status.DeepCopy()

	c.Applications.Err = applications.ErrPending
	c.reconcile()

	c.Expect(c.FleetCluster.Status).To(Equal(*atRest))
}

func TestAHeldDrainStaysHeldWhileTheSetsAreUnknown(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true}
	c.reconcileOverBudget()
	held := c.FleetCluster.Status.Removal

	c.sets.Err = applications.ErrPending
	c.reconcile()
	c.sets.Err = nil

	c.Expect(c.reconcile().Removal).To(Equal(held))
}

func TestAChangeIsNotCountedOrWrittenWhileTheSetsAreBeingListed(t *testing.T) {
	c := newGuardedCluster(t)
	c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
	c.withDuplicate()
	delete(c.FleetCluster.Labels, "web")
	c.Inputs.Connection.Credential.Token, c.sets.Err = "rotated", applications.ErrPending

	d := c.reconcile()

	c.Expect(d.Removal).To(BeNil())
	c.Expect(d.HeldBy(v1alpha1.ReasonRemovalPending)).To(BeTrue())
	c.Expect(tokenOf(d.Secret)).To(Equal("rotated"))
	c.Expect(d.Secret.Labels).To(HaveKey("web"))
	c.Expect(d.Duplicate.Labels).To(HaveKey("web"))

	c.sets.Err = nil
	c.Expect(c.reconcile().Removal).To(HaveField("State", v1alpha1.RemovalStatePending))
}

func TestARevertEndsAHoldWhileSuspended(t *testing.T) {
	c := newGuardedCluster(t)
	delete(c.FleetCluster.Labels, "web")
	c.reconcileOverBudget()
	c.FleetCluster.Spec.Suspend = true
	c.Expect(c.reconcile().Removal.IsHeld()).To(BeTrue())

	c.FleetCluster.Labels["web"] = "on"

	c.Expect(c.reconcile().Removal).To(BeNil())
}

func TestProtectionOutlastsAFaultThatHidesARemoval(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Protected = true
	c.reconcile()

	c.FleetCluster.Spec.Protected, c.Inputs.InventoryErr = false, problem.New(v1alpha1.ReasonInventoryInvalid, "broken")
	delete(c.FleetCluster.Labels, "web")
	c.reconcile()
	c.Now = now.Add(time.Hour)
	c.reconcile()
	c.Inputs.InventoryErr = nil

	c.Expect(c.reconcile().Secret.Labels).To(HaveKey("web"))
	c.Expect(c.FleetCluster.Status.Removal).To(HaveField("State", v1alpha1.RemovalStateProtected))
}

func TestAnAdoptionDoesNotLiftProtectionAndUseThat(t *testing.T) {
	c := newGuardedCluster(t)
	c.Current.Annotations = pairs{v1alpha1.AdoptAnnotation: "team/prod", v1alpha1.ProtectedAnnotation: "true"}
	c.FleetCluster.Labels["web"] = "off"

	d := c.reconcile()

	c.Expect(d.Action).To(Equal(registration.ActionNone))
	c.Expect(d.Removal).To(HaveField("State", v1alpha1.RemovalStateProtected))
}

func TestASecondSecretKeepsItsLabelsWhileARemovalWaits(t *testing.T) {
	c := newGuardedCluster(t)
	c.withDuplicate()
	delete(c.FleetCluster.Labels, "web")
	c.reconcileOverBudget()
	c.Expect(c.reconcile().Duplicate).To(BeNil())

	c.Inputs.Connection.Credential.Token = "rotated"
	rotated := c.reconcile().Duplicate
	c.Expect(tokenOf(rotated)).To(Equal("rotated"))
	c.Expect(rotated.Labels).To(HaveKey("web"))

	c.FleetCluster.Annotations = pairs{v1alpha1.ApproveRemovalAnnotation: c.FleetCluster.Status.Removal.ID}
	c.Expect(c.reconcile().Duplicate.Labels).NotTo(HaveKey("web"))
}

func TestAnApprovalOfADrainingDeletionNamesWhatIsKept(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{KeepLabels: []string{"lb"}}
	c.delete(v1alpha1.DeletionPolicyDrain)
	c.reconcileOverBudget()

	c.FleetCluster.Spec.Drain = nil
	c.FleetCluster.Annotations = pairs{v1alpha1.ApproveRemovalAnnotation: c.FleetCluster.Status.Removal.ID}

	c.Expect(c.reconcile().Secret.Labels).To(HaveKey("lb"))
}

func TestDeletingTheSecretDoesNotCarryOutAHeldChangeOfAnnotations(t *testing.T) {
	type annotations = map[string]v1alpha1.AnnotationValue
	for name, end := range map[string]func(*v1alpha1.FleetCluster){
		"reverted": func(fc *v1alpha1.FleetCluster) { fc.Spec.Annotations = annotations{"vpc": "vpc-1"} },
		"approved": func(fc *v1alpha1.FleetCluster) { approve(fc, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.sets.Sets[0].Set = generate.Parse([]byte(`{"spec": {"generators": [{"clusters": {}}], "template": {"metadata": {"name": "web-{{name}}"},
				"spec": {"source": {"path": "{{metadata.annotations.vpc}}"}, "destination": {"server": "{{server}}"}}}}}`))
			c.FleetCluster.Spec.Annotations = annotations{"vpc": "vpc-1"}
			c.reconcile()
			c.FleetCluster.Spec.Annotations = nil
			c.reconcileOverBudget()
			held := c.FleetCluster.Status.Removal

			c.Current, c.Applications.Targeting = nil, nil
			c.Expect(c.reconcile()).To(And(HaveField("Action", registration.ActionNone), HaveField("Removal", held)))

			end(c.FleetCluster)
			c.Expect(c.reconcile().Action).To(Equal(registration.ActionCreate))
		})
	}
}
