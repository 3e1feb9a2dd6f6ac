package registration

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// The reasons of the events about a wait.
const (
	eventWaitTimedOut = "ApplicationWaitTimedOut"
	eventWaitApproved = "WaitApproved"
)

// riskyStep is a step that is not known to be safe. Only knowledge or a person lets it be taken, never time.
type riskyStep struct {
	step v1alpha1.WaitStep
	// subject and since tell it from any other, so that an approval is good once.
	subject string
	since   time.Time
	// why says what is waited for.
	why string
}

// waitState is how far the wait before a riskyStep has come.
type waitState int

const (
	waitRunning waitState = iota
	waitStalled
	waitApproved
)

// await puts a step in status.waits.
func (d *decider) await(risky riskyStep) waitState {
	fc := d.FleetCluster
	wait := v1alpha1.Wait{
		ID:      fmt.Sprintf("%.9x", sha256.Sum256(fmt.Appendln(nil, fc.UID, risky.step, risky.subject, risky.since.Unix()))),
		Step:    risky.step,
		Message: fmt.Sprintf("%.*s", maxListedText, risky.why),
	}
	limit := risky.since.Add(d.ApplicationWait)
	if risky.step == v1alpha1.WaitStepRotate {
		limit = risky.since.Add(outageTimeout)
	}
	wait.Approved = fc.IsApproved(wait.ID)
	wait.Stalled = !wait.Approved && !d.Now.Before(limit)
	if !slices.ContainsFunc(d.Waits, func(other v1alpha1.Wait) bool { return other.ID == wait.ID }) {
		d.Waits = append(slices.Clip(d.Waits), wait)
		d.announceWait(wait)
	}

	switch {
	case wait.Approved:
		return waitApproved
	case wait.Stalled:
		return waitStalled
	default:
		d.Recheck(limit, d.Now)
		return waitRunning
	}
}

func (d *decider) announceWait(wait v1alpha1.Wait) {
	told := slices.ContainsFunc(d.FleetCluster.Status.Waits, func(last v1alpha1.Wait) bool {
		return last.ID == wait.ID && last.Stalled == wait.Stalled && last.Approved == wait.Approved
	})
	forApplications := wait.Step != v1alpha1.WaitStepRotate && wait.Step != v1alpha1.WaitStepLeaveServiceAccount
	switch {
	case told:
	case wait.Approved:
		d.Events = append(d.Events, Event{corev1.EventTypeNormal, eventWaitApproved, fmt.Sprintf("Wait %s was ended by approval: %s", wait.ID, wait.Message)})
	case wait.Stalled && forApplications:
		d.Events = append(d.Events, Event{corev1.EventTypeWarning, eventWaitTimedOut, fmt.Sprintf("Still waiting after %s: %s", d.ApplicationWait, wait.Message)})
	}
}

// holdUntilApproved adds a hold for a step, and returns true, unless a person has approved it.
func (d *decider) holdUntilApproved(part Part, reason string, risky riskyStep) bool {
	state := d.await(risky)
	if state == waitApproved {
		return false
	}
	hold := Hold{Part: part, Reason: reason, Message: risky.why}
	if state == waitStalled {
		hold.Message += "; to go ahead all the same, run " + d.approveCommand()
	}
	d.Holds = append(d.Holds, hold)
	return true
}

func (o Observation) approveCommand() string {
	return fmt.Sprintf("'fleetcluster approve %s -n %s'", o.FleetCluster.Name, o.FleetCluster.Namespace)
}
