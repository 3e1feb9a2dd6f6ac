package registration_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// guardedCluster is a registered cluster with the labels web and lb, for each of which a set has made an Application.
type guardedCluster struct {
	*WithT
	registration.Observation
	rules registration.Rules
	sets  applications.SetsView
}

func newGuardedCluster(t *testing.T) *guardedCluster {
	t.Helper()
	c := &guardedCluster{WithT: NewWithT(t), rules: patient}
	c.rules.Budget = budget.Budget{Window: time.Hour, Delay: 30 * time.Second}
	c.FleetCluster, c.Inputs, c.Now, c.Checks = fleetCluster(), inputs("t", nil), now, &check.Results{}
	c.FleetCluster.Labels = pairs{"web": "on", "lb": "on"}
	c.Current = registered(c, c.FleetCluster, c.Inputs)
	c.Fleet = func() registration.Fleet {
		return registration.Fleet{SetsView: c.sets, Clusters: []*corev1.Secret{c.Current}}
	}
	for _, label := range []string{"web", "lb"} {
		set := setSelecting(label)
		c.sets.Sets = append(c.sets.Sets, impact.NewLiveSet(set, []impact.LiveApplication{
			{Name: label + "-prod", Destination: impact.Destination{Server: prod}, Cascades: true},
		}))
		c.Applications.Targeting = append(c.Applications.Targeting, applications.Targeting{
			Name: label + "-prod", Destination: applications.Destination{Server: prod}, Uninstalls: true, EverValid: true, Sets: []*generate.Set{set},
		})
	}
	return c
}

// setSelecting is named after the label that it selects.
func setSelecting(label string) *generate.Set {
	return generate.Parse(fmt.Appendf(nil, `{"metadata": {"namespace": "argocd", "name": %[1]q}, "spec": {
		"generators": [{"clusters": {"selector": {"matchLabels": {%[1]q: "on"}}}}],
		"template": {"metadata": {"name": "%[1]s-{{name}}"}, "spec": {"destination": {"server": "{{server}}"}}}}}`, label))
}

// reconcile decides, and keeps what the controller would store.
func (c *guardedCluster) reconcile() registration.Decision {
	d, status := c.rules.Decide(c.Observation), &c.FleetCluster.Status
	if d.Action != registration.ActionNone {
		c.Current = d.Secret
	}
	status.Removal, status.Waits = d.Removal, d.Waits
	status.UnprotectedSince, status.ExpendableSince = nil, nil
	if !d.ExpendableSince.IsZero() {
		status.ExpendableSince = new(metav1.NewMicroTime(d.ExpendableSince))
	}
	if !d.UnprotectedSince.IsZero() {
		status.UnprotectedSince = new(metav1.NewMicroTime(d.UnprotectedSince))
	}
	if d.Drained != nil {
		d.Drained.LastTransitionTime = metav1.NewTime(c.Now)
		meta.SetStatusCondition(&status.Conditions, *d.Drained)
	}
	return d
}

// reconcileOverBudget has the budget hold the removal that is due, and then forget it, as in a restart.
func (c *guardedCluster) reconcileOverBudget() {
	c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
	c.Verdict.Held = true
	c.Expect(c.reconcile().Removal).To(HaveField("State", v1alpha1.RemovalStateOverBudget))
	c.Verdict.Held = false
}

func (c *guardedCluster) delete(policy v1alpha1.DeletionPolicy) {
	c.FleetCluster.DeletionTimestamp, c.FleetCluster.Spec.DeletionPolicy = new(metav1.NewTime(c.Now)), policy
}

// withDuplicate adds a second Secret of the FleetCluster, as a restore can.
func (c *guardedCluster) withDuplicate() *registration.Conflict {
	restored := c.Current.DeepCopy()
	restored.Name = "restored"
	c.Conflicts = []registration.Conflict{{Claim: registration.ClaimsOf(restored)[0], Secret: restored, FleetCluster: c.FleetCluster.Key()}}
	return &c.Conflicts[0]
}

// approve does as the command does.
func approve(fc *v1alpha1.FleetCluster, waits []v1alpha1.Wait) {
	var ids []string
	if removal := fc.Status.Removal; removal != nil {
		ids = append(ids, removal.ID)
	}
	for _, wait := range waits {
		ids = append(ids, wait.ID)
	}
	fc.Annotations = pairs{v1alpha1.ApproveRemovalAnnotation: strings.Join(ids, ",")}
}

// expendable is as if spec.expendable had been set long ago.
func expendable(c *guardedCluster) {
	c.FleetCluster.Spec.Expendable = true
	c.Current.Annotations[v1alpha1.ExpendableAnnotation] = "true"
}
