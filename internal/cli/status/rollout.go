package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Rollout counts the updates of one ApplicationSet, over all the FleetClusters that could be read.
type Rollout struct {
	// ApplicationSet is namespace/name.
	ApplicationSet string `json:"applicationSet"`
	Done           int    `json:"done"`
	InFlight       int    `json:"inFlight"`
	Failed         int    `json:"failed"`
	// Waiting includes those that are Held.
	Waiting int `json:"waiting"`
	Held    int `json:"held"`
	// Failures are the updates that have turned out badly, each once.
	Failures []v1alpha1.UpdateFailure `json:"failures,omitempty"`
}

// Update is a cluster's part in a Rollout.
type Update struct {
	ApplicationSet string      `json:"applicationSet"`
	State          UpdateState `json:"state"`
	// Failure is how its own update has turned out badly, and HeldBy the one that holds it.
	Failure *v1alpha1.UpdateFailure `json:"failure,omitempty"`
	HeldBy  *v1alpha1.UpdateFailure `json:"heldBy,omitempty"`
	// Since is when it was written, or else began to wait.
	Since metav1.Time `json:"since,omitzero"`
}

// UpdateState is the worst that can be said of an Update.
type UpdateState string

// The states, worst first.
const (
	UpdateFailed   UpdateState = "Failed"
	UpdateHeld     UpdateState = "Held"
	UpdateWaiting  UpdateState = "Waiting"
	UpdateInFlight UpdateState = "InFlight"
	// UpdateUnchecked is done, and proves nothing.
	UpdateUnchecked UpdateState = "Unchecked"
	UpdateSettled   UpdateState = "Settled"
)

func updatesOf(fc *v1alpha1.FleetCluster) []Update {
	var updates []Update
	for _, update := range fc.Status.Updates {
		if update.Waiting == nil && update.Started == nil {
			continue
		}
		since := notReadySince(fc)
		if update.Waiting == nil || update.Failure() != nil {
			since = metav1.NewTime(update.Started.Since.Time)
		}
		updates = append(updates, Update{
			ApplicationSet: update.ApplicationSet, State: stateOf(update), Failure: update.Failure(), HeldBy: update.HeldBy(), Since: since,
		})
	}
	return updates
}

// noteUpdates leaves out one that waits, if Ready has said so. One that has failed leaves its cluster Ready.
func (c *Cluster) noteUpdates() {
	for _, update := range c.Updates {
		switch update.State {
		case UpdateFailed:
			c.note(Failed, update.problem(v1alpha1.ReasonUpdateFailed, toldByHold))
		case UpdateHeld:
			c.noteOnce(Held, update.problem(v1alpha1.ReasonUpdateHeld, toldByHold))
		case UpdateWaiting:
			c.noteOnce(Unsettled, update.problem(v1alpha1.ReasonUpdatePending, toldByNone))
		default:
		}
	}
}

// noteUpdatesInFlight is only for those who wait for Applications. Such an update settles or fails within --update-timeout.
func (c *Cluster) noteUpdatesInFlight() {
	for _, update := range c.Updates {
		if update.State == UpdateInFlight {
			c.note(Unsettled, update.problem(reasonUpdateInFlight, toldByNone))
		}
	}
}

func (u Update) problem(reason string, toldBy teller) Problem {
	return Problem{Reason: reason, Message: "the update of " + u.ApplicationSet + " " + u.describe(), Since: u.Since, toldBy: toldBy}
}

func stateOf(update v1alpha1.Update) UpdateState {
	switch {
	case update.Failure() != nil:
		return UpdateFailed
	case update.HeldBy() != nil:
		return UpdateHeld
	case isWaiting(update):
		return UpdateWaiting
	case hasStarted(update, v1alpha1.UpdateStateSettled), hasStarted(update, v1alpha1.UpdateStateUnchanged):
		return UpdateSettled
	case hasStarted(update, v1alpha1.UpdateStateUnchecked):
		return UpdateUnchecked
	default:
		return UpdateInFlight
	}
}

// isWaiting is false of an update that has had its turn, and is about to be written.
func isWaiting(update v1alpha1.Update) bool {
	return update.Waiting != nil && update.Turn() == nil
}

func hasStarted(update v1alpha1.Update, state v1alpha1.UpdateState) bool {
	return update.Started != nil && update.Started.State == state
}

// rolloutsOf returns those in which some clusters take part. They are counted over the fleet, as any cluster can hold one.
func (h *Hub) rolloutsOf(clusters ...Cluster) []Rollout {
	bySet := map[string]*Rollout{}
	for _, cluster := range clusters {
		for _, update := range cluster.Updates {
			bySet[update.ApplicationSet] = &Rollout{ApplicationSet: update.ApplicationSet}
		}
	}
	for i := range h.FleetClusters {
		for _, update := range h.FleetClusters[i].Status.Updates {
			if rollout := bySet[update.ApplicationSet]; rollout != nil {
				rollout.count(update)
			}
		}
	}
	var rollouts []Rollout
	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		rollouts = append(rollouts, *bySet[set])
	}
	return rollouts
}

// count takes a cluster twice if one update has started, and the next waits behind it.
func (r *Rollout) count(update v1alpha1.Update) {
	switch {
	case update.Failure() != nil:
		r.Failed++
		r.addFailure(*update.Failure())
	case update.IsInFlight():
		r.InFlight++
	case update.Started != nil && update.Waiting == nil:
		r.Done++
	}
	if isWaiting(update) {
		r.Waiting++
	}
	if update.HeldBy() != nil {
		r.Held++
		r.addFailure(*update.HeldBy())
	}
}

func (r *Rollout) addFailure(failure v1alpha1.UpdateFailure) {
	if !slices.ContainsFunc(r.Failures, func(known v1alpha1.UpdateFailure) bool { return known.ID == failure.ID }) {
		r.Failures = append(r.Failures, failure)
	}
}

// line says how far it has come, and why it is held.
func (r Rollout) line() string {
	var line strings.Builder
	fmt.Fprintf(&line, "Rollout of %s: %d done, %d in flight, %d waiting", r.ApplicationSet, r.Done, r.InFlight, r.Waiting)
	if r.Failed > 0 {
		fmt.Fprintf(&line, ", %d failed", r.Failed)
	}
	if len(r.Failures) == 0 {
		return line.String()
	}
	line.WriteString("; ")
	if r.Held > 0 {
		line.WriteString("held, as ")
	}
	line.WriteString("it " + wentWrong(&r.Failures[0]))
	if others := len(r.Failures) - 1; others > 0 {
		fmt.Fprintf(&line, " (and %d more)", others)
	}
	return line.String()
}

// describe words the state so that it follows "the update".
func (u Update) describe() string {
	switch u.State {
	case UpdateFailed:
		return "has turned out badly: " + u.Failure.Message
	case UpdateHeld:
		return "is held, as it " + wentWrong(u.HeldBy)
	case UpdateWaiting:
		return "waits for its turn"
	case UpdateInFlight:
		return "is in flight"
	case UpdateUnchecked:
		return "is done, and proves nothing: the cluster was unreachable, or its Applications were unwell"
	default:
		return "has settled"
	}
}

func wentWrong(failure *v1alpha1.UpdateFailure) string {
	return "went wrong on " + failure.Cluster + ": " + failure.Message
}
