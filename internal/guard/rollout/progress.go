package rollout

import (
	"fmt"
	"slices"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// An Application that was unwell cannot show that an update is good, and must not hold the others up.
// Its sync is waited for a little all the same, as that can still show a prune.
const (
	patienceForSpec = 5 * time.Second
	patienceForSync = 2 * time.Minute
)

// Finding is one bad result, on one Application.
type Finding struct {
	v1alpha1.UpdateResult
	Application string
	// Pruned are the resources, if the sync's result is still there.
	Pruned []applications.Resource
	State  applications.State
}

// Progress is how an update is going.
type Progress struct {
	// Findings leave out the results that are accepted.
	Findings []Finding
	// IsOver is whether each Application has settled well or with an accepted result, or need not be waited for.
	IsOver bool
	// Gone is whether none of the Applications exists any more.
	Gone bool
	// Followed are the IDs of the Applications that it depends on, and RecheckAt is when time alone can change it.
	Followed  []string
	RecheckAt time.Time
}

// stateNotUpdated is that of an Application whose ApplicationSet has not given it the new spec.
const stateNotUpdated applications.State = "not updated by its ApplicationSet yet"

// Check is the question of how an update is going.
type Check struct {
	Update   v1alpha1.StartedUpdate
	Accepted []v1alpha1.UpdateResult
	Statuses applications.Statuses
	Timeout  time.Duration
	Now      time.Time
}

// application is one of an update's, as it was and as it is.
type application struct {
	was v1alpha1.UpdatedApplication
	// is is nil for a child that does not exist yet.
	is *applications.Status
	// isNew is true of a child that the update may have brought.
	isNew     bool
	isUpdated bool
}

// Progress answers it. Of an update that has settled, only a later Degraded counts.
func (c Check) Progress() Progress {
	all := c.applications()
	p := Progress{Gone: len(all) == 0}
	var unsettled []application
	for _, a := range all {
		p.Followed = append(p.Followed, a.was.ID)
		findings := c.findingsOn(a)
		hasEnded := slices.ContainsFunc(findings, func(f Finding) bool { return f.Cause != v1alpha1.UpdateCausePruned })
		if !hasEnded && !c.isAcceptedAsDegraded(a) && !c.hasSettled(&p, a) {
			unsettled = append(unsettled, a)
		}
		p.Findings = append(p.Findings, slices.DeleteFunc(findings, c.isAccepted)...)
	}
	p.IsOver = len(unsettled) == 0
	if !p.IsOver && c.Update.State == v1alpha1.UpdateStateInFlight && len(p.Findings) == 0 && c.hasPassed(&p, c.Timeout) {
		p.Findings = slices.DeleteFunc(timedOut(unsettled), c.isAccepted)
		p.IsOver = len(p.Findings) == 0
	}
	return p
}

func (c Check) isAccepted(finding Finding) bool {
	return slices.Contains(c.Accepted, finding.UpdateResult)
}

// isAcceptedAsDegraded is for a fix that has not helped. It gives no finding, as the Application was not Healthy before it.
func (c Check) isAcceptedAsDegraded(a application) bool {
	isDegraded := a.isUpdated && a.is.State() == applications.State(applications.HealthDegraded)
	return isDegraded && slices.Contains(c.Accepted, v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseDegraded})
}

// applications leaves out those that have been deleted since, and adds the children that have come.
func (c Check) applications() []application {
	var all []application
	var parents []*applications.Status
	anyUpdated := false
	for _, was := range c.Update.Applications {
		is := c.Statuses.Get(was.ID)
		if is == nil || is.Deleting {
			continue
		}
		isUpdated := !slices.Contains(was.OutdatedSpecs, is.Spec)
		anyUpdated = anyUpdated || isUpdated && len(was.OutdatedSpecs) > 0
		all = append(all, application{was: was, is: is, isUpdated: isUpdated})
		parents = append(parents, is)
	}
	// Argo CD updates all of a set's Applications in one go, so one that is the same then has stayed.
	for i := range all {
		all[i].isUpdated = all[i].isUpdated || all[i].was.MayStay && anyUpdated
	}
	for _, child := range c.Statuses.Descendants(parents...) {
		was := v1alpha1.UpdatedApplication{Name: child.Name, ID: child.ID(), MustSettle: IsChecked(c.Update.Applications)}
		all = append(all, application{was: was, is: c.Statuses.Get(was.ID), isNew: true, isUpdated: true})
	}
	return all
}

func (c Check) findingsOn(a application) []Finding {
	if a.is == nil || !a.isUpdated || !a.is.Compared {
		return nil
	}
	var findings []Finding
	found := func(cause v1alpha1.UpdateCause) {
		findings = append(findings, Finding{UpdateResult: v1alpha1.UpdateResult{Cause: cause}, Application: a.is.Name, State: a.is.State()})
	}
	if a.was.WasHealthy && a.is.Health == applications.HealthDegraded {
		found(v1alpha1.UpdateCauseDegraded)
	}
	if c.Update.State != v1alpha1.UpdateStateInFlight {
		return findings
	}
	if a.was.MustSettle && (a.is.State() == applications.StateSyncFailed || a.is.ComparisonFailed) {
		found(v1alpha1.UpdateCauseSyncFailed)
	}
	if a.isNew {
		return findings // What it has pruned may be from long ago.
	}
	return append(findings, c.prunes(a)...)
}

// prunes asks the sync's result, and also looks for what has gone, as a later sync may have replaced that result.
func (c Check) prunes(a application) []Finding {
	had := applications.Resources(a.was.Resources)
	var pruned []applications.Resource
	if a.is.LastSync.ID != a.was.LastSync {
		pruned = a.is.LastSync.Pruned
	}
	if c.Update.Repairs {
		pruned = had.Among(pruned)
	}
	kinds := had.KindsLostIn(a.is.Resources)
	for _, resource := range pruned {
		kinds = append(kinds, resource.GroupKind())
	}
	slices.Sort(kinds)

	var findings []Finding
	for _, kind := range slices.Compact(kinds) {
		ofKind := slices.DeleteFunc(slices.Clone(pruned), func(r applications.Resource) bool { return r.GroupKind() != kind })
		result := v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCausePruned, Kind: kind}
		findings = append(findings, Finding{UpdateResult: result, Application: a.is.Name, Pruned: ofKind})
	}
	return findings
}

func (c Check) hasSettled(p *Progress, a application) bool {
	switch {
	case a.isUpdated && a.is.IsWell():
		return true
	case a.was.MustSettle:
		return false
	case !a.isUpdated:
		return c.hasPassed(p, min(patienceForSpec, c.Timeout))
	default:
		return hasSynced(a) || c.hasPassed(p, min(patienceForSync, c.Timeout))
	}
}

// hasSynced reports whether Argo CD has done what it will do about an update, and the Application's health is no worse.
func hasSynced(a application) bool {
	if a.is == nil || !a.is.Compared || a.is.Syncing {
		return false
	}
	wasTried := a.is.SyncFailed || a.is.LastSync.IsOfSpec && a.is.LastSync.ID != a.was.LastSync
	isNoWorse := !a.was.WasHealthy || a.is.Health == applications.HealthHealthy
	return a.is.Sync == applications.SyncStatusUnknown || isNoWorse && (wasTried || a.is.Sync == applications.SyncStatusSynced)
}

// hasPassed notes when to look again if it has not.
func (c Check) hasPassed(p *Progress, limit time.Duration) bool {
	end := c.Update.Since.Add(limit)
	if !c.Now.Before(end) {
		return true
	}
	if p.RecheckAt.IsZero() || end.Before(p.RecheckAt) {
		p.RecheckAt = end
	}
	return false
}

func timedOut(unsettled []application) []Finding {
	var findings []Finding
	for _, a := range unsettled {
		state := a.is.State()
		if !a.isUpdated {
			state = stateNotUpdated
		}
		result := v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseTimedOut}
		findings = append(findings, Finding{UpdateResult: result, Application: a.was.Name, State: state})
	}
	return findings
}

// IsChecked reports whether an update of some Applications can show that it is good.
func IsChecked(updated []v1alpha1.UpdatedApplication) bool {
	return slices.ContainsFunc(updated, func(a v1alpha1.UpdatedApplication) bool { return a.MustSettle })
}

// String words a finding for a message.
func (f Finding) String() string {
	name := "Application " + f.Application
	switch f.Cause {
	case v1alpha1.UpdateCauseDegraded:
		return name + " has become Degraded"
	case v1alpha1.UpdateCauseSyncFailed:
		return name + " " + f.State.String()
	case v1alpha1.UpdateCausePruned:
		return name + " has pruned " + f.whatWasPruned()
	default:
		return fmt.Sprintf("%s has not settled within --update-timeout (it %s)", name, f.State)
	}
}

func (f Finding) whatWasPruned() string {
	switch len(f.Pruned) {
	case 0:
		return "a " + f.Kind
	case 1:
		return f.Kind + " " + f.Pruned[0].Name
	default:
		return fmt.Sprintf("%s %s and %d more", f.Kind, f.Pruned[0].Name, len(f.Pruned)-1)
	}
}
