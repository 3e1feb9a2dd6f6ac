package registration_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

func TestWhatADeletionDoesNext(t *testing.T) {
	type setUp = func(*guardedCluster)
	policy := func(p v1alpha1.DeletionPolicy) setUp {
		return func(c *guardedCluster) { c.FleetCluster.Spec.DeletionPolicy = p }
	}
	after := func(d time.Duration) setUp { return func(c *guardedCluster) { c.Now = c.Now.Add(d) } }
	var (
		orphan      = policy(v1alpha1.DeletionPolicyOrphan)
		drain       = policy(v1alpha1.DeletionPolicyDrain)
		waitForApps = policy(v1alpha1.DeletionPolicyWaitForApplications)
		reconciled  = func(c *guardedCluster) { c.reconcile() }
		approved    = func(c *guardedCluster) { approve(c.FleetCluster, c.reconcile().Waits) }
		appsGone    = func(c *guardedCluster) { c.remove(); c.remove() }
		handMadeApp = func(c *guardedCluster) { c.Applications.Targeting[0].Sets = nil }
		hidden      = func(c *guardedCluster) { c.Applications.Hidden = errors.New("hidden") }
		protected   = func(c *guardedCluster) { c.Current.Annotations[v1alpha1.ProtectedAnnotation] = "true" }
		suspended   = func(c *guardedCluster) { c.FleetCluster.Spec.Suspend = true }
		newToken    = func(c *guardedCluster) { c.Inputs.Connection.Credential.Token = "new" }
		finalized   = func(c *guardedCluster) { c.Current.Finalizers = []string{"example.com/backup"} }
		timeout     = func(c *guardedCluster) { c.Current, c.CurrentErr = nil, errors.New("timeout") }
		denied      = func(c *guardedCluster) { c.Current, c.CurrentErr = nil, problem.New(v1alpha1.ReasonNotAllowed, "no") }
		second      = func(c *guardedCluster) { c.withDuplicate() }
		bareSecond  = func(c *guardedCluster) { delete(c.withDuplicate().Secret.Labels, "web") }
		hub         = func(c *guardedCluster) { c.FleetCluster.Spec.InCluster = true }
		account     = func(c *guardedCluster) {
			c.FleetCluster.Status.ServiceAccounts = []v1alpha1.ServiceAccountReference{{Namespace: "kube-system", Name: "a"}}
			c.Inputs.Admin = c.Inputs.Connection
		}
	)
	const (
		none, update, deletes = registration.ActionNone, registration.ActionUpdate, registration.ActionDelete
		// released stands in the place of a message, as no FleetCluster is left to have one.
		released = ""
	)
	for name, test := range map[string]struct {
		given  []setUp
		action registration.Action
		says   string
	}{
		"Delete, with no Application":       {[]setUp{appsGone}, deletes, released},
		"Delete, with Applications":         {nil, deletes, "waiting for Argo CD to remove"},
		"they are still going":              {[]setUp{reconciled, after(time.Hour)}, none, "fleetcluster approve"},
		"they have gone":                    {[]setUp{reconciled, appsGone}, none, released},
		"the wait is approved":              {[]setUp{reconciled, approved}, none, released},
		"suspended":                         {[]setUp{suspended, appsGone}, deletes, released},
		"the Secret has a finalizer":        {[]setUp{finalized, appsGone}, deletes, "example.com/backup"},
		"the Secret cannot be read":         {[]setUp{timeout}, none, "timeout"},
		"the Secret may not be read":        {[]setUp{denied}, none, "deletionPolicy: Orphan"},
		"an account is left to remove":      {[]setUp{account, appsGone}, deletes, "removing the service account"},
		"a second Secret stands in":         {[]setUp{second}, deletes, "is deleted next"},
		"a second Secret exposes workloads": {[]setUp{bareSecond}, none, "delete the workloads of lb-prod, web-prod"},
		"protected":                         {[]setUp{protected}, none, "the cluster is protected"},
		"protected, with a new token":       {[]setUp{protected, newToken}, update, "the cluster is protected"},
		"protected, and approved":           {[]setUp{protected, approved}, deletes, "waiting for Argo CD to remove"},
		"Orphan":                            {[]setUp{orphan, protected}, registration.ActionOrphan, released},
		"Orphan is the hub's default":       {[]setUp{hub}, registration.ActionOrphan, released},
		"Orphan, with no access":            {[]setUp{orphan, denied}, none, released},
		"Orphan, in an outage":              {[]setUp{orphan, after(time.Hour), timeout}, none, "timeout"},
		"Orphan, in a long outage":          {[]setUp{orphan, after(time.Hour), timeout, reconciled, after(time.Minute)}, none, released},
		"Wait, with generated Applications": {[]setUp{waitForApps}, deletes, "waiting for Argo CD to remove"},
		"Wait, with a hand-made one":        {[]setUp{waitForApps, handMadeApp, newToken}, update, "still target the cluster (web-prod)"},
		"Wait, with some hidden":            {[]setUp{waitForApps, hidden}, none, "cannot tell whether Applications target"},
		"Drain":                             {[]setUp{drain}, update, "draining the cluster"},
		"Drain, suspended":                  {[]setUp{drain, suspended}, update, "draining the cluster"},
		"Drain, protected":                  {[]setUp{drain, protected}, none, "the cluster is drained"},
		"Drain, under way":                  {[]setUp{drain, reconciled, after(time.Hour)}, none, "remove lb-prod, web-prod"},
		"Drain, complete":                   {[]setUp{drain, reconciled, appsGone}, deletes, released},
		"Drain, approved and given up":      {[]setUp{drain, protected, approved, reconciled, policy("")}, deletes, "waiting for Argo CD to remove"},
		"Drain, added after an approval":    {[]setUp{protected, approved, drain}, none, "the cluster is protected"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGuardedCluster(t)
			c.reconcile()
			c.delete("")
			for _, given := range test.given {
				given(c)
			}

			d := c.reconcile()

			c.Expect(d.Phase).To(Equal(registration.PhaseLeaving))
			c.Expect(d.Action).To(Equal(test.action))
			c.Expect(d.RemoveFinalizer).To(Equal(test.says == released))
			if test.says != released {
				c.Expect(d.Err()).To(MatchError(ContainSubstring(test.says)))
			}
		})
	}
}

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
			c.Expect(d.SpendsBudget).To(BeFalse())
			c.Expect(d.HoldsForRemoval()).To(Equal(test.want == registration.ActionNone))
		})
	}
}

func TestOurDeletedSecretInACacheReleasesNoFinalizer(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	stale := registered(g, fc, inputs("t", nil))
	fc.DeletionTimestamp = new(metav1.NewTime(now))
	fc.Status = v1alpha1.FleetClusterStatus{Name: "prod", Server: prod, ArgoCDSecretRef: &v1alpha1.ArgoCDSecretReference{Namespace: "argocd", Name: stale.Name}}
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("t", nil), Now: now, Applications: going}
	g.Expect(patient.Decide(o).RemoveFinalizer).To(BeFalse(), "without it")
	o.Conflicts = []clustersecret.Conflict{{Claim: clustersecret.ClaimsOf(stale)[0], Secret: stale, FleetCluster: fc.Key()}}
	g.Expect(patient.Decide(o).RemoveFinalizer).To(BeFalse(), "with it")
}

func TestADeletionThatStatusKnowsNothingOfGoesByTheSource(t *testing.T) {
	theirs := clustersecret.Conflict{Claim: clustersecret.Claim{Namespace: "argocd", Kind: clustersecret.ClaimServer, Value: prod}, FleetCluster: types.NamespacedName{Name: "other"}}
	for name, test := range map[string]struct {
		edit     func(*registration.Observation)
		released bool
	}{
		"an Application is going": {func(*registration.Observation) {}, false},
		"the source was not read": {func(o *registration.Observation) { o.Inputs.ConnectionErr = errors.New("timeout") }, false},
		"the source is gone": {func(o *registration.Observation) {
			o.Inputs.ConnectionErr = problem.New(v1alpha1.ReasonSourceNotFound, "gone")
		}, true},
		"the server is another's":    {func(o *registration.Observation) { o.Conflicts = []clustersecret.Conflict{theirs} }, true},
		"no Application is going":    {func(o *registration.Observation) { o.Applications = applications.View{} }, true},
		"it was never seen to exist": {func(o *registration.Observation) { o.Applications = applications.View{Hidden: errors.New("hidden")} }, true},
	} {
		fc := fleetCluster()
		fc.DeletionTimestamp = new(metav1.NewTime(now))
		o := registration.Observation{FleetCluster: fc, Inputs: inputs("t", nil), Now: now, Applications: going}
		test.edit(&o)
		NewWithT(t).Expect(patient.Decide(o).RemoveFinalizer).To(Equal(test.released), name)
	}
}

func TestAnAccountIsRemovedDuringTheWait(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	own := registered(g, fc, inputs("t", nil))
	fc.DeletionTimestamp, fc.Spec.Auth = new(metav1.NewTime(now)), &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}
	fc.Status.ServiceAccounts = []v1alpha1.ServiceAccountReference{{Namespace: "kube-system", Name: "a"}}
	in := inputs("admin", nil)
	in.Admin = in.Connection
	d := patient.Decide(registration.Observation{FleetCluster: fc, Inputs: in, Current: own, Now: now, Applications: going, Checks: check.Results{}})
	g.Expect(d.Action).To(Equal(registration.ActionDelete))
	g.Expect(d.Requests.AccountRemoval).NotTo(BeNil())
}

func TestADeletionThat020AllowedGoesOn(t *testing.T) {
	c := newGuardedCluster(t)
	c.FleetCluster.Spec.Protected = true
	c.delete(v1alpha1.DeletionPolicyDrain)
	c.FleetCluster.Status.Removal = &v1alpha1.Removal{
		ID: "0123456789-01234567", State: v1alpha1.RemovalStateAllowed, Changes: []string{"the cluster is drained", "the cluster is unregistered"},
	}

	c.Expect(c.reconcile().Secret.Labels).NotTo(HaveKey("web"))
}
