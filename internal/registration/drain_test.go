package registration_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// remove plays Argo CD, which deletes the first Application that is left.
func (c *guardedCluster) remove() {
	set := &c.sets.Sets[len(c.sets.Sets)-len(c.Applications.Targeting)]
	*set = impact.NewLiveSet(set.Set, nil)
	c.Applications.Targeting = c.Applications.Targeting[1:]
}

func TestADrainWaitsForTheApplicationsOfLabelsThatAreNoLongerDeclared(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Labels = nil
	c.delete(v1alpha1.DeletionPolicyDrain)
	c.reconcile()
	c.remove()

	d := c.reconcile()
	c.Expect(d.Action).To(Equal(registration.ActionNone))
	c.Expect(d.Drained.Message).To(Equal("waiting for Argo CD to remove lb-prod (its ApplicationSet does not select the cluster, but has not removed it)"))

	c.remove()
	c.Expect(c.reconcile().Action).To(Equal(registration.ActionDelete))
}

func TestEachStageOfADrainThatCannotTellNeedsApproval(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true, KeepLabels: []string{"lb"}}
	c.sets.Sets = nil
	c.Applications.Targeting = []applications.Targeting{{Name: "opaque", Destination: applications.Destination{Server: prod}, Unknown: true}}

	for range 2 {
		c.Expect(c.reconcile().Drained.Status).To(Equal(metav1.ConditionFalse))
		c.Now = c.Now.Add(c.rules.ApplicationWait - time.Second)
		c.Expect(c.reconcile().Waits).To(ConsistOf(HaveField("Stalled", false)))
		c.Now = c.Now.Add(time.Hour)
		stalled := c.reconcile()
		c.Expect(stalled.Drained.Status).To(Equal(metav1.ConditionFalse))
		c.Expect(stalled.Stalled()).To(BeTrue())
		approve(c.FleetCluster, stalled.Waits)
		c.Expect(c.reconcile().Drained.Status).To(Equal(metav1.ConditionTrue))
		c.FleetCluster.Annotations = nil
		c.Expect(c.reconcile().Drained.Status).To(Equal(metav1.ConditionTrue), "once the approval is replaced")
		c.FleetCluster.Spec.Drain.KeepLabels = nil
	}
}

func TestADrainReachesASecondSecretOnce(t *testing.T) {
	c := newGuardedCluster(t)
	duplicate := c.withDuplicate()
	c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true, KeepLabels: []string{"lb"}}

	duplicate.Secret = c.reconcile().Duplicate

	c.Expect(duplicate.Secret).To(And(Not(BeNil()), HaveField("Labels", And(HaveKey("lb"), Not(HaveKey("web"))))))
	c.Expect(c.reconcile().Duplicate).To(BeNil())
}

func TestADrainKeepsWhatAKeptApplicationMayRead(t *testing.T) {
	for name, generator := range map[string]string{
		"in its template": `{"clusters": {"selector": {"matchLabels": {"lb": "on"}}}}`,
		"in a generator that cannot be evaluated": `{"matrix": {"generators": [{"clusters": {"selector": {"matchLabels": {"lb": "on"}}}},
			{"plugin": {"input": {"parameters": {"env": "{{metadata.labels.env}}"}}}}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.FleetCluster.Labels["env"] = "prod"
			c.reconcile()
			c.sets.Sets[1].Set = generate.Parse(fmt.Appendf(nil, `{"spec": {"generators": [%s], "template": {"metadata": {"name": "lb-{{name}}"},
				"spec": {"source": {"path": "lb/{{metadata.labels.env}}"}, "destination": {"server": "{{server}}"}}}}}`, generator))
			c.FleetCluster.Spec.Drain = &v1alpha1.Drain{Active: true, KeepLabels: []string{"lb"}}

			c.Expect(c.reconcile().Secret.Labels).To(And(HaveKey("lb"), HaveKey("env"), Not(HaveKey("web"))))
		})
	}
}
