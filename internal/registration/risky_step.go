package registration

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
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
	// stallsAfter is when a person is asked. warns is whether an event tells of that.
	stallsAfter time.Duration
	warns       bool
}

// forApplications returns a step that waits for Argo CD's Applications.
func (c *cluster) forApplications(step v1alpha1.WaitStep, subject string, since time.Time, why string) riskyStep {
	return riskyStep{step: step, subject: subject, since: since, why: why, stallsAfter: c.rules.ApplicationWait, warns: true}
}

// await puts a step in status.waits, and returns how it stands there.
func (c *cluster) await(f *Findings, risky riskyStep) v1alpha1.Wait {
	fc := c.FleetCluster
	limit := risky.since.Add(risky.stallsAfter)
	wait := v1alpha1.Wait{
		ID:      fmt.Sprintf("%.9x", sha256.Sum256(fmt.Appendln(nil, fc.UID, risky.step, risky.subject, risky.since.Unix()))),
		Step:    risky.step,
		Message: problem.Truncate(risky.why, maxListedText),
	}
	wait.Approved = fc.IsApproved(wait.ID)
	wait.Stalled = !wait.Approved && !c.Now.Before(limit)
	if !wait.Approved {
		f.recheck(limit, c.Now)
	}
	if slices.ContainsFunc(f.Waits, func(other v1alpha1.Wait) bool { return other.ID == wait.ID }) {
		return wait
	}
	f.Waits = append(f.Waits, wait)

	told := slices.ContainsFunc(fc.Status.Waits, func(last v1alpha1.Wait) bool {
		return last.ID == wait.ID && last.Stalled == wait.Stalled && last.Approved == wait.Approved
	})
	switch {
	case told:
	case wait.Approved:
		f.tell(corev1.EventTypeNormal, eventWaitApproved, fmt.Sprintf("Wait %s was ended by approval: %s", wait.ID, wait.Message))
	case wait.Stalled && risky.warns:
		f.tell(corev1.EventTypeWarning, eventWaitTimedOut, fmt.Sprintf("Still waiting after %s: %s", risky.stallsAfter, wait.Message))
	}
	return wait
}

// holdUntilApproved adds a hold for a step, and returns true, unless a person has approved it.
func (c *cluster) holdUntilApproved(f *Findings, part Part, reason string, risky riskyStep) bool {
	wait := c.await(f, risky)
	if wait.Approved {
		return false
	}
	message := risky.why
	if wait.Stalled {
		message += "; to go ahead all the same, run " + approveCommand(c.FleetCluster)
	}
	f.hold(part, problem.New(reason, "%s", message))
	return true
}

func approveCommand(fc *v1alpha1.FleetCluster) string {
	return fmt.Sprintf("'fleetcluster approve %s -n %s'", fc.Name, fc.Namespace)
}
