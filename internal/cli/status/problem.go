package status

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
)

// The reasons of problems that no condition has.
const (
	reasonLockedOut               = "LockedOut"
	reasonRenewalOverdue          = "RenewalOverdue"
	reasonNotObserved             = "NotObserved"
	reasonOperatorNotRunning      = "OperatorNotRunning"
	reasonUpdateInFlight          = "UpdateInFlight"
	reasonApplicationUnsettled    = "ApplicationUnsettled"
	reasonApplicationSetUnsettled = "ApplicationSetUnsettled"
	// reasonForbidden means that the user may not read what the operator reports, or what a flag asks about.
	reasonForbidden = "Forbidden"
)

// Problem is something that a person may have to fix.
type Problem struct {
	Reason string `json:"reason"`
	// Message names the cause and the fix.
	Message string `json:"message"`
	// Since is absent where the hub has no record of it.
	Since metav1.Time `json:"since,omitzero"`

	state State
	// toldBy is what else in the text tells of it. rest is the part of Message that a Hold leaves out.
	toldBy teller
	rest   string
}

// teller is a part of the text that speaks for many clusters.
type teller int

const (
	toldByNone teller = iota
	toldByHold
	toldBySet
	toldByCluster
)

func problemOf(condition *metav1.Condition) Problem {
	return Problem{Reason: condition.Reason, Message: condition.Message, Since: condition.LastTransitionTime}
}

// notObserved tells of an object whose status is older than its spec.
func notObserved(object metav1.Object) Problem {
	return Problem{
		Reason: reasonNotObserved,
		Message: "the operator has not reported on this spec; if that lasts, check that it runs and watches namespace " +
			object.GetNamespace(),
		Since: lastEdited(object),
	}
}

// lastEdited is when anything but an object's status was last written.
func lastEdited(object metav1.Object) metav1.Time {
	times := []*metav1.Time{object.GetDeletionTimestamp()}
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" {
			times = append(times, entry.Time)
		}
	}
	last := object.GetCreationTimestamp()
	for _, each := range times {
		if last.Before(each) {
			last = *each
		}
	}
	return last
}

func hasReason(problems []Problem, reason string) bool {
	return slices.ContainsFunc(problems, func(problem Problem) bool { return problem.Reason == reason })
}

// earlier takes the zero time for one that is not known.
func earlier(a, b metav1.Time) metav1.Time {
	if a.IsZero() || !b.IsZero() && b.Before(&a) {
		return b
	}
	return a
}

func (p Problem) line(now time.Time) string {
	return p.Reason + since(p.Since, now) + ": " + p.Message
}

// since follows a word, and is empty for the zero time.
func since(at metav1.Time, now time.Time) string {
	if at.IsZero() {
		return ""
	}
	age := max(now.Sub(at.Time), 0)
	layout := "15:04 MST"
	if age >= 12*time.Hour {
		layout = "2006-01-02 15:04 MST"
	}
	return " since " + at.UTC().Format(layout) + " (" + duration.HumanDuration(age) + " ago)"
}
