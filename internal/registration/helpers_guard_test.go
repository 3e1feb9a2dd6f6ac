package registration_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// guardedCluster is a registered cluster with the labels web and lb, for each of which a set has made an Application.
type guardedCluster struct {
	*WithT
	registration.Observation
	rules registration.Rules
	sets  applications.SetsView
	// others are the other clusters of its Argo CD.
	others []*corev1.Secret
}

func newGuardedCluster(t *testing.T) *guardedCluster {
	t.Helper()
	c := &guardedCluster{WithT: NewWithT(t), rules: patient}
	c.rules.Budget = budget.Budget{Window: time.Hour, Delay: 30 * time.Second}
	c.Observation = registration.Observation{FleetCluster: fleetCluster(), Inputs: inputs("t", nil), Now: now, GuardedClusters: 1}
	c.FleetCluster.Labels = pairs{"web": "on", "lb": "on"}
	c.Current = registered(c, c.FleetCluster, c.Inputs)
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

// decide makes the judgements, and then the decision.
func (c *guardedCluster) decide() registration.Decision {
	o := c.Observation
	o.Judgements = c.rules.Judge(o, removal.Fleet{SetsView: c.sets, Clusters: impact.IndexClusters(append(c.others, c.Current))})
	return c.rules.Decide(o)
}

// reconcile decides, and keeps what the controller would store.
func (c *guardedCluster) reconcile() registration.Decision {
	return c.store(c.decide())
}

// reconcileUnjudged is reconcile while the judgements are under way.
func (c *guardedCluster) reconcileUnjudged() registration.Decision {
	return c.store(c.rules.Decide(c.Observation))
}

func (c *guardedCluster) store(d registration.Decision) registration.Decision {
	c.FleetCluster.Status = c.rules.Report(c.Observation, d, registration.Outcome{}).Status
	if d.Action != registration.ActionNone {
		c.Current = d.Secret
	}
	return d
}

// reconcileOverBudget has the budget hold the removal that is due, and then forget it, as in a restart.
func (c *guardedCluster) reconcileOverBudget() {
	c.Expect(c.rules.Budget.Limit.Set("1")).To(Succeed())
	c.Standing.OverBudget = true
	c.Expect(c.reconcile().Removal).To(HaveField("State", v1alpha1.RemovalStateOverBudget))
	c.Standing.OverBudget = false
}

func (c *guardedCluster) delete(policy v1alpha1.DeletionPolicy) {
	c.FleetCluster.DeletionTimestamp, c.FleetCluster.Spec.DeletionPolicy = new(metav1.NewTime(c.Now)), policy
}

// withDuplicate adds a second Secret of the FleetCluster, as a restore can.
func (c *guardedCluster) withDuplicate() *clustersecret.Conflict {
	restored := c.Current.DeepCopy()
	restored.Name = "restored"
	c.Conflicts = []clustersecret.Conflict{{Claim: clustersecret.ClaimsOf(restored)[0], Secret: restored, FleetCluster: c.FleetCluster.Key()}}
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
