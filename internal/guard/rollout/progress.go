package rollout

import (
	"slices"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	// An Application that was unwell cannot show that an update is good, and must not hold the others up.
	// Its sync is waited for a little all the same, as that can still show a prune.
	patienceForSpec = 5 * time.Second
	patienceForSync = 2 * time.Minute
	// patienceForChange is how long an ApplicationSet has to alter an Application that it may leave as it is.
	patienceForChange = time.Minute
)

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

// Check is the question of how an update is going.
type Check struct {
	Update   v1alpha1.StartedUpdate
	Accepted []v1alpha1.UpdateResult
	// HasWellCluster is as in the cluster's Standing.
	HasWellCluster bool
	Statuses       applications.Statuses
	Timeout        time.Duration
	Now            time.Time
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

// HasReached reports whether the update has altered any of its Applications.
func (c Check) HasReached() bool {
	return slices.ContainsFunc(c.Update.Applications, func(was v1alpha1.UpdatedApplication) bool {
		is := c.Statuses.Get(was.ID)
		return is != nil && len(was.OutdatedSpecs) > 0 && !slices.Contains(was.OutdatedSpecs, is.Spec)
	})
}

// HasLeftAllAsItWas reports whether the update was not certain to alter any Application, and has altered none.
func (c Check) HasLeftAllAsItWas() bool {
	mayStay := func(was v1alpha1.UpdatedApplication) bool { return was.MayStay && len(was.OutdatedSpecs) > 0 }
	return slices.ContainsFunc(c.Update.Applications, mayStay) && !c.HasReached()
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
	// Argo CD updates all of a set's Applications in one go, so one that is the same by then has stayed.
	hasReached := c.HasReached()
	for _, was := range c.Update.Applications {
		is := c.Statuses.Get(was.ID)
		if is == nil || is.Deleting {
			continue
		}
		isUpdated := !slices.Contains(was.OutdatedSpecs, is.Spec) || was.MayStay && hasReached
		all = append(all, application{was: was, is: is, isUpdated: isUpdated})
		parents = append(parents, is)
	}
	for _, child := range c.Statuses.Descendants(parents...) {
		was := v1alpha1.UpdatedApplication{Name: child.Name, ID: child.ID(), MustSettle: IsChecked(c.Update.Applications)}
		all = append(all, application{was: was, is: c.Statuses.Get(was.ID), isNew: true, isUpdated: true})
	}
	return all
}

func (c Check) hasSettled(p *Progress, a application) bool {
	switch {
	case a.isUpdated && a.is.IsWell():
		return true
	case !a.isUpdated && a.was.MayStay && c.hasPassed(p, min(patienceForChange, c.Timeout)):
		return true
	case a.was.MustSettle:
		return false
	case a.isUpdated && hasSynced(a, c.mustNotWorsen(a)):
		return true
	case c.mustNotWorsen(a) && a.was.WasHealthy:
		return false
	case a.isUpdated || c.mustNotWorsen(a):
		return c.hasPassed(p, min(patienceForSync, c.Timeout))
	default:
		return c.hasPassed(p, min(patienceForSpec, c.Timeout))
	}
}

// mustNotWorsen is true of an unwell Application that has to show what it can, as no well one has the update.
func (c Check) mustNotWorsen(a application) bool {
	return !c.HasWellCluster && !IsChecked(c.Update.Applications) && !a.isNew && !a.was.WasFailing
}

// hasSynced reports whether Argo CD has done what it will do about an update, and the Application's health is no worse.
func hasSynced(a application, mustBeHealthy bool) bool {
	if a.is == nil || !a.is.Compared || a.is.Syncing {
		return false
	}
	wasTried := a.is.SyncFailed || a.is.LastSync.IsOfSpec && a.is.LastSync.ID != a.was.LastSync
	isNoWorse := !a.was.WasHealthy && !mustBeHealthy || a.is.Health == applications.HealthHealthy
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

// IsChecked reports whether an update of some Applications can show that it is good.
func IsChecked(updated []v1alpha1.UpdatedApplication) bool {
	return slices.ContainsFunc(updated, func(a v1alpha1.UpdatedApplication) bool { return a.MustSettle })
}
