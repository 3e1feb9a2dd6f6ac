package registration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const (
	works    = v1alpha1.ReasonAuthenticated
	rejected = v1alpha1.ReasonUnauthorized
	noAnswer = v1alpha1.ReasonTimeout
	written  = "written"
)

// answered decides as the controller does: once to learn what to check, and again with the answer.
func answered(o *registration.Observation, present, offered string) registration.Decision {
	o.Checks = check.Results{Probing: true}
	if request := rules.Decide(*o).Requests.Rotation; request != nil {
		o.Checks.Rotation = check.Result[check.RotationResult]{Subject: request.Subject(), Done: true, Value: check.RotationResult{
			Present: connection.ProbeResult{Reason: present}, New: connection.ProbeResult{Reason: offered},
		}}
	}
	decision := rules.Decide(*o)
	o.FleetCluster.Status.Connection = &decision.Connection
	return decision
}

func TestWhichConnectionArgoCDGets(t *testing.T) {
	type setUp = func(*registration.Observation)
	var (
		hasWorked      = func(o *registration.Observation) { o.FleetCluster.Status.Connection.Verified = true }
		rejectedBefore = func(o *registration.Observation) { answered(o, works, rejected) }
		unanswered     = func(o *registration.Observation) { answered(o, noAnswer, noAnswer) }
		approved       = func(o *registration.Observation) {
			o.FleetCluster.Status.Connection.Verified = true
			approve(o.FleetCluster, answered(o, noAnswer, noAnswer).Waits)
		}
		anotherToken  = func(o *registration.Observation) { o.Inputs.Connection.Credential.Token = "another" }
		movedBySource = func(o *registration.Observation) { o.Inputs.Connection.Server += "/moved" }
		wrongCA       = func(o *registration.Observation) { o.Inputs.Connection.CAData = []byte("other") }
		movedByHand   = func(o *registration.Observation) {
			movedBySource(o)
			o.FleetCluster.Spec.Connection = &v1alpha1.Connection{Server: o.Inputs.Connection.Server}
		}
		overrideRemoved = func(o *registration.Observation) {
			movedBySource(o)
			o.FleetCluster.Status.Connection.Overrides = []string{"server"}
		}
		skipCheck = func(o *registration.Observation) { o.FleetCluster.Spec.Rotation = &v1alpha1.Rotation{SkipCheck: true} }
		upgraded  = func(o *registration.Observation) {
			o.FleetCluster.Status = v1alpha1.FleetClusterStatus{Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionTrue}}}
		}
	)
	after := func(d time.Duration) setUp { return func(o *registration.Observation) { o.Now = o.Now.Add(d) } }
	nearExpiry, expired := after(56*time.Minute), after(61*time.Minute)

	for name, test := range map[string]struct {
		present, offered string
		given            []setUp
		want             string
	}{
		"the new one works":                  {noAnswer, works, []setUp{rejectedBefore}, written},
		"the new one is a cloud login":       {works, v1alpha1.ReasonConnectionOnly, nil, written},
		"the present one is rejected":        {rejected, rejected, []setUp{hasWorked}, written},
		"the present one has expired":        {noAnswer, rejected, []setUp{hasWorked, expired}, written},
		"the new one is rejected":            {works, rejected, nil, v1alpha1.ReasonCredentialsRejected},
		"and the present one is near expiry": {works, rejected, []setUp{nearExpiry}, v1alpha1.ReasonCredentialsRejected},
		"no answer near expiry":              {works, noAnswer, []setUp{nearExpiry}, written},
		"no answer on the new one":           {works, noAnswer, nil, v1alpha1.ReasonCredentialsUnverified},
		"the source moves":                   {works, noAnswer, []setUp{movedBySource}, v1alpha1.ReasonCredentialsUnverified},
		"a person moves it":                  {works, noAnswer, []setUp{movedByHand}, written},
		"a person removes an override":       {works, noAnswer, []setUp{overrideRemoved}, written},
		"an edit beside a wrong CA":          {works, noAnswer, []setUp{movedByHand, wrongCA}, v1alpha1.ReasonCredentialsUnverified},
		"an edit beside a rejected token":    {works, noAnswer, []setUp{rejectedBefore, movedByHand}, v1alpha1.ReasonCredentialsUnverified},
		"an outage, and rejected now":        {noAnswer, rejected, []setUp{hasWorked}, v1alpha1.ReasonCredentialsRejected},
		"an outage, and rejected before":     {noAnswer, noAnswer, []setUp{rejectedBefore, unanswered, after(30 * time.Minute)}, v1alpha1.ReasonCredentialsRejected},
		"an outage of 50 minutes":            {noAnswer, noAnswer, []setUp{hasWorked, unanswered, after(50 * time.Minute)}, v1alpha1.ReasonCredentialsUnverified},
		"an outage, and an approval":         {noAnswer, noAnswer, []setUp{hasWorked, approved}, written},
		"no answer, and an approval":         {works, noAnswer, []setUp{approved}, written},
		"an approval, and then a move":       {works, noAnswer, []setUp{approved, movedBySource}, v1alpha1.ReasonCredentialsUnverified},
		"an approval, and then a rejection":  {works, rejected, []setUp{approved}, v1alpha1.ReasonCredentialsRejected},
		"with a token after a rejected one":  {noAnswer, noAnswer, []setUp{rejectedBefore, anotherToken, approved}, written},
		"an outage right after an upgrade":   {noAnswer, noAnswer, []setUp{upgraded}, v1alpha1.ReasonCredentialsUnverified},
		"it has never worked from here":      {noAnswer, rejected, nil, written},
		"skipCheck":                          {works, rejected, []setUp{skipCheck}, written},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			fc := fleetCluster()
			o := registration.Observation{
				FleetCluster: fc, Inputs: inputs("new", nil), Now: now,
				Current: registered(g, fc, inputs(sourcetest.JWT(now, now.Add(time.Hour)), nil)),
			}
			fc.Status.Connection = &v1alpha1.ConnectionStatus{}
			for _, given := range test.given {
				given(&o)
			}

			decision := answered(&o, test.present, test.offered)

			if test.want == written {
				g.Expect(decision.Holds).To(BeEmpty())
				g.Expect(tokenOf(decision.Secret)).To(Equal(o.Inputs.Connection.Credential.Token))
				g.Expect(decision.Connection.Verified).To(Equal(connection.ProbeResult{Reason: test.offered}.Works()))
				return
			}
			g.Expect(decision.Action).To(Equal(registration.ActionNone))
			g.Expect(decision.Holds).To(ConsistOf(And(
				HaveField("Part", registration.PartConnection), HaveField("Reason", test.want), HaveField("Message", ContainSubstring("rotation.skipCheck")))))
		})
	}
}

// The probe goes on through the repair with the same result, so nothing would bring a second look.
func TestARecreatedSecretKeepsTheVerdictOfItsProbe(t *testing.T) {
	for reason, want := range map[string]bool{works: true, rejected: false, noAnswer: false} {
		g := NewWithT(t)
		fc, in := fleetCluster(), inputs("token", nil)
		probe := check.Probe(registration.TargetOf(registered(g, fc, in)))

		decision := rules.Decide(registration.Observation{FleetCluster: fc, Inputs: in, Now: now, Checks: check.Results{
			Probing: true,
			Probe:   check.Result[connection.ProbeResult]{Subject: probe.Subject(), Done: true, Value: connection.ProbeResult{Reason: reason}},
		}})

		g.Expect(decision.Action).To(Equal(registration.ActionCreate))
		g.Expect(decision.Connection.Verified).To(Equal(want), reason)
	}
}

func TestAnUnverifiedConnectionStallsAfterFifteenMinutes(t *testing.T) {
	g, fc := NewWithT(t), fleetCluster()
	o := registration.Observation{FleetCluster: fc, Inputs: inputs("new", nil), Now: now, Current: registered(g, fc, inputs("old", nil))}
	fc.Status.Connection = &v1alpha1.ConnectionStatus{Verified: true}
	g.Expect(answered(&o, noAnswer, noAnswer).RecheckAt).To(Equal(now.Add(15 * time.Minute)))

	o.Now = now.Add(15 * time.Minute)
	decision := answered(&o, noAnswer, noAnswer)

	g.Expect(decision.Stalled()).To(BeTrue())
	g.Expect(decision.Err()).To(MatchError(ContainSubstring("fleetcluster approve")))
	g.Expect(decision.Action).To(Equal(registration.ActionNone))
}
