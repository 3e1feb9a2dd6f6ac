package registration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

type probed = connection.ProbeResult

// movingCluster is a registered cluster that has answered, and whose source has a new token.
func movingCluster(t *testing.T) *guardedCluster {
	c := newGuardedCluster(t)
	c.Applications.Targeting, c.Checks.Probing = nil, true
	c.FleetCluster.Status.Connection = &v1alpha1.ConnectionStatus{Verified: true}
	c.Inputs.Connection.Credential.Token = "new"
	return c
}

// offer reconciles with the answers to the check that the decision asks for.
func (c *guardedCluster) offer(present, offered probed) registration.Decision {
	if request := c.rules.Decide(c.Observation).Requests.Rotation; request != nil {
		c.Checks.Rotation = check.Result[check.RotationResult]{Subject: request.Subject(), Done: true, Value: check.RotationResult{Present: present, New: offered}}
	}
	return c.reconcile()
}

func newServer(c *guardedCluster) { c.Inputs.Connection.Server = "https://other.example.com" }
func newCA(c *guardedCluster)     { c.Inputs.Connection.CAData = []byte("other") }

func TestWhichConnectionLeadsToAnotherCluster(t *testing.T) {
	type setUp = func(*guardedCluster)
	var (
		one, two   = probed{Reason: works, ClusterUID: "1"}, probed{Reason: works, ClusterUID: "2"}
		unnamed    = probed{Reason: works}
		silent     = probed{Reason: noAnswer}
		held       = func(c *guardedCluster) { c.offer(one, two) }
		gone       = func(c *guardedCluster) { c.Checks.Liveness = check.LivenessGone }
		neverWorks = func(c *guardedCluster) { c.FleetCluster.Status.Connection.Verified = false }
		skipCheck  = func(c *guardedCluster) { c.FleetCluster.Spec.Rotation = &v1alpha1.Rotation{SkipCheck: true} }
		noProbes   = func(c *guardedCluster) { c.Checks.Probing = false }
		newToken   = func(c *guardedCluster) { c.Inputs.Connection.Credential.Token = "newer" }
		inUse      = func(c *guardedCluster) { c.Applications = going }
		bothSilent = func(c *guardedCluster) { c.offer(silent, silent) }
		noSecret   = func(c *guardedCluster) { c.Current = nil }
	)
	for name, test := range map[string]struct {
		present, offered probed
		given            []setUp
		held             bool
	}{
		"another UID":                          {one, two, []setUp{newServer}, true},
		"another UID behind the same address":  {one, two, nil, true},
		"the same UID, with all else new":      {one, one, []setUp{newServer, newCA}, false},
		"no UID, a new server and a new CA":    {one, unnamed, []setUp{newServer, newCA}, true},
		"no UID, and only a new server":        {unnamed, unnamed, []setUp{newServer}, false},
		"no UID, and only a new CA":            {unnamed, unnamed, []setUp{newCA}, false},
		"the old one has stopped answering":    {silent, two, []setUp{newServer, newCA}, false},
		"the old one answers with an error":    {probed{Reason: v1alpha1.ReasonUnexpectedReply}, two, []setUp{newServer, newCA}, true},
		"rebuilt at the same address":          {probed{Reason: v1alpha1.ReasonTLSFailed}, two, []setUp{newCA}, false},
		"the old credential is rejected":       {probed{Reason: rejected}, two, []setUp{newServer, newCA}, false},
		"the old one has never worked":         {silent, two, []setUp{newServer, newCA, neverWorks}, false},
		"only Argo CD can reach either":        {silent, silent, []setUp{newServer, newCA, neverWorks}, true},
		"held, and the old one has an outage":  {silent, two, []setUp{newServer, held}, true},
		"held, and its credential is rejected": {probed{Reason: rejected}, two, []setUp{newServer, held}, true},
		"held, and the Secret is deleted":      {silent, two, []setUp{newServer, held, noSecret}, true},
		"held, and the old one has gone":       {silent, two, []setUp{newServer, held, gone}, true},
		"held, and a proxy now leads back":     {probed{Reason: rejected}, one, []setUp{held, newToken}, false},
		"it has never worked, but is in use":   {silent, two, []setUp{newServer, newCA, neverWorks, inUse}, true},
		"skipCheck, in an outage of the hub":   {silent, silent, []setUp{newServer, newCA, skipCheck}, true},
		"its successor was slow to come up":    {silent, two, []setUp{newServer, newCA, skipCheck, bothSilent}, false},
		"skipCheck":                            {one, two, []setUp{newServer, skipCheck}, true},
		"expendable":                           {one, two, []setUp{newServer, expendable}, true},
		"probes are off":                       {probed{}, probed{}, []setUp{newServer, newCA, noProbes}, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := movingCluster(t)
			for _, given := range test.given {
				given(c)
			}

			d := c.offer(test.present, test.offered)

			c.Expect(d.HeldBy(v1alpha1.ReasonClusterChanged)).To(Equal(test.held))
			if test.held {
				c.Expect(d.Action).To(Equal(registration.ActionNone))
				approve(c.FleetCluster, nil)
				d = c.offer(test.present, test.offered)
			}
			c.Expect(tokenOf(d.Secret)).To(Equal(c.Inputs.Connection.Credential.Token))
		})
	}
}

func TestLabelsFlowWhileAnotherClusterIsHeld(t *testing.T) {
	c := movingCluster(t)
	one, two := probed{Reason: works, ClusterUID: "1"}, probed{Reason: works, ClusterUID: "2"}
	newServer(c)
	id := c.offer(one, two).Removal.ID

	delete(c.FleetCluster.Labels, "web")
	c.FleetCluster.Spec.Project, c.Now = "wider", now.Add(time.Hour)
	d := c.offer(one, two)

	c.Expect(d.Secret.Labels).NotTo(HaveKey("web"))
	c.Expect(clustersecret.Server(d.Secret)).To(Equal(prod))
	c.Expect(clustersecret.ScopeOf(d.Secret).Project).To(BeEmpty())
	c.Expect(d.Removal.ID).NotTo(Equal(id), "the project waits with it")
	c.Now = now.Add(2 * time.Hour)
	c.Expect(c.offer(one, two).Action).To(Equal(registration.ActionNone))
}

func TestADrainingDeletionIsNotPointedAtAnotherCluster(t *testing.T) {
	c := newGuardedCluster(t)
	c.delete(v1alpha1.DeletionPolicyDrain)
	newServer(c)
	newCA(c)

	d := c.reconcile()

	c.Expect(d.Secret.Labels).NotTo(HaveKey("web"))
	c.Expect(clustersecret.Server(d.Secret)).To(Equal(prod))
}

func TestAnUnverifiedEditWaitsForApprovalIfApplicationsNeedTheCluster(t *testing.T) {
	c := movingCluster(t)
	newServer(c)
	c.FleetCluster.Spec.Connection = &v1alpha1.Connection{Server: c.Inputs.Connection.Server}
	c.Applications = going

	held := c.offer(probed{Reason: works}, probed{Reason: noAnswer})
	c.Expect(held.Action).To(Equal(registration.ActionNone))
	c.Expect(held.Waits).To(ConsistOf(HaveField("Step", v1alpha1.WaitStepRotate)))

	c.Applications.Targeting = nil
	c.Expect(clustersecret.Server(c.offer(probed{Reason: works}, probed{Reason: noAnswer}).Secret)).To(Equal(c.Inputs.Connection.Server))
}
