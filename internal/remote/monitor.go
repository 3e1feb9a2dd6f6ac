package remote

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

const (
	// concurrentProbes keeps the first round over a large fleet gentle. Nothing waits long for a probe.
	concurrentProbes = 32
	// concurrentJobs bounds the dialling that a write does wait for. It is far above the number of clusters likely to hang.
	concurrentJobs = 1024
	// rotationRetry is how often a credential that has not been accepted is tried again, unless probes are more frequent.
	rotationRetry = 20 * time.Second
	// firstRotationRetry is short, as a role that was granted a moment ago may not have taken effect.
	firstRotationRetry = time.Second
	// rotationHeadStart is how long a new connection is tried alone, so that two which hang do not take twice as long.
	rotationHeadStart = time.Second
	// setupRetry is the pause after a failure, and the least between two renewals, whatever the cluster's clock says.
	setupRetry = 15 * time.Second
	// removalTimeout bounds one attempt to remove accounts.
	removalTimeout = 30 * time.Second
	// firstRemovalRetry doubles, up to setupRetry.
	firstRemovalRetry = 500 * time.Millisecond
	maxDoublings      = 5
	jitter            = 0.1
)

// Monitor does all the dialling of fleet clusters, away from the controller's workers, so that a cluster
// which hangs delays no other.
type Monitor struct {
	dialer        Dialer
	probeInterval time.Duration
	subscribers   []func(types.NamespacedName)
	liveness      *liveness
	accountLocks  locks

	probes    *jobs[check.Probe, connection.ProbeResult]
	rotations *jobs[check.Rotation, check.RotationResult]
	setups    *jobs[check.AccountSetup, check.SetupResult]
	removals  *jobs[check.AccountRemoval, check.RemovalResult]
}

// NewMonitor returns a Monitor that works until ctx ends. It calls wake when a FleetCluster has a new result.
func NewMonitor(
	ctx context.Context, dialer Dialer, probeInterval, goneAfter time.Duration, wake func(types.NamespacedName),
) *Monitor {
	m := &Monitor{dialer: dialer, probeInterval: probeInterval, liveness: newLiveness(goneAfter)}
	m.Subscribe(wake)
	m.probes = newJobs(ctx, concurrentProbes, m.wake, m.probe)
	m.rotations = newJobs(ctx, concurrentJobs, m.wake, m.checkRotation)
	m.setups = newJobs(ctx, concurrentJobs, m.wake, m.setUp)
	m.removals = newJobs(ctx, concurrentJobs, m.wake, m.remove)
	return m
}

// Subscribe adds to those that are woken. It must be called before the first Sync.
func (m *Monitor) Subscribe(wake func(types.NamespacedName)) {
	m.subscribers = append(m.subscribers, wake)
}

func (m *Monitor) wake(fc types.NamespacedName) {
	for _, wake := range m.subscribers {
		wake(fc)
	}
}

// Results returns what is known of a FleetCluster's requests.
func (m *Monitor) Results(fc types.NamespacedName) *check.Results {
	results := &check.Results{Probing: m.probeInterval > 0}
	_, results.Probe = m.probes.latest(fc)
	_, results.Rotation = m.rotations.latest(fc)
	_, results.Setup = m.setups.latest(fc)
	_, results.AccountRemoval = m.removals.latest(fc)
	results.History, results.Liveness = m.liveness.of(fc)
	return results
}

// IsChecking reports whether a probe or the check of a rotation has yet to bring its first result.
func (m *Monitor) IsChecking(fc types.NamespacedName) bool {
	return m.probes.isPending(fc) || m.rotations.isPending(fc)
}

// Liveness returns whether a cluster still exists, by a probe that began at notBefore or later.
// If there is none, it starts one, whose end wakes the FleetCluster.
func (m *Monitor) Liveness(fc types.NamespacedName, notBefore time.Time) check.Liveness {
	state, needsProbe := m.liveness.since(fc, notBefore)
	if needsProbe {
		m.probes.rerun(fc)
	}
	return state
}

// FreshLiveness is Liveness for a caller that remembers no time: each result is of a probe that it has asked for.
func (m *Monitor) FreshLiveness(fc types.NamespacedName) check.Liveness {
	state, needsProbe := m.liveness.fresh(fc, time.Now())
	if needsProbe {
		m.probes.rerun(fc)
	}
	return state
}

// Sync starts the requests that are new for a FleetCluster, and stops those that it no longer makes.
func (m *Monitor) Sync(fc types.NamespacedName, requests check.Requests) {
	if m.probeInterval > 0 {
		m.liveness.follow(fc, requests.History)
		m.probes.sync(fc, requests.Probe)
		m.rotations.sync(fc, requests.Rotation)
	}
	last, result := m.setups.latest(fc)
	m.setups.sync(fc, requests.Setup)
	if requests.Setup != nil && result.Value.Err != nil && !last.Source.Credential.Equal(requests.Setup.Source.Credential) {
		m.setups.rerun(fc) // The new credential may succeed where the last one failed.
	}
	m.removals.sync(fc, requests.AccountRemoval)
}

func (m *Monitor) probe(
	ctx context.Context, fc types.NamespacedName, request check.Probe, previous connection.ProbeResult,
) (connection.ProbeResult, time.Duration) {
	began := time.Now()
	result := m.try(ctx, fc, request, previous)
	if errors.Is(ctx.Err(), context.Canceled) {
		return result, 0 // A probe that we stopped is no silence of the cluster's.
	}
	m.followUp(fc, request.Connection, result)

	news, next := m.liveness.note(fc, request.Connection.Server, result, began, time.Now())
	if news {
		m.wake(fc)
	}
	pause := wait.Jitter(m.probeInterval, jitter)
	if !next.IsZero() {
		pause = min(pause, max(time.Until(next), time.Millisecond))
	}
	return result, pause
}

// try asks a cluster no more than it must.
func (m *Monitor) try(
	ctx context.Context, fc types.NamespacedName, request check.Probe, previous connection.ProbeResult,
) connection.ProbeResult {
	rotation, checked := m.rotations.latest(fc)
	isFirst := previous == connection.ProbeResult{}
	switch {
	case isFirst && checked.Value.New.Works() && check.Probe(rotation.New).Subject() == request.Subject():
		return checked.Value.New // The credential was written because it has just worked.
	case previous.Works() && previous.ClusterUID == "":
		// A credential that may not read the UID would leave a refusal in the cluster's audit log each time.
		return m.dialer.Probe(ctx, connection.Target(request))
	default:
		return m.dialer.Identify(ctx, connection.Target(request))
	}
}

func (m *Monitor) checkRotation(
	ctx context.Context, fc types.NamespacedName, request check.Rotation, previous check.RotationResult,
) (check.RotationResult, time.Duration) {
	retry := rotationRetry
	var lastProbe connection.ProbeResult
	if previous == (check.RotationResult{}) {
		retry = firstRotationRetry
		_, probe := m.probes.latest(fc)
		lastProbe, _ = probe.For(check.Probe(request.Present))
	}
	result := m.tryBoth(ctx, request, lastProbe)
	m.followUp(fc, request.New.Connection, result.New)
	return result, wait.Jitter(min(retry, m.probeInterval), jitter)
}

// tryBoth lets the last probe stand for the present connection if the new one works, and leads to the same cluster.
// That is the usual rotation, and no answer of the present one could keep the new one out.
func (m *Monitor) tryBoth(ctx context.Context, request check.Rotation, lastProbe connection.ProbeResult) check.RotationResult {
	tryPresent := sync.OnceValue(func() connection.ProbeResult { return m.dialer.Identify(ctx, request.Present) })
	var headStart time.Duration
	if lastProbe.ClusterUID != "" {
		headStart = rotationHeadStart
	}
	meanwhile := time.AfterFunc(headStart, func() { tryPresent() })
	defer meanwhile.Stop()

	offered := m.dialer.Identify(ctx, request.New)
	if offered.ClusterUID != "" && offered.ClusterUID == lastProbe.ClusterUID {
		return check.RotationResult{Present: lastProbe, New: offered}
	}
	return check.RotationResult{Present: tryPresent(), New: offered}
}

// followUp sets an account up again if its latest token is rejected, as someone may have deleted the account or a role.
// It backs off, since the cause may as well be a proxy that takes no such token.
func (m *Monitor) followUp(fc types.NamespacedName, conn connection.Connection, result connection.ProbeResult) {
	_, setup := m.setups.latest(fc)
	if !setup.Done || setup.Value.Token != conn.Credential.Token {
		return
	}
	if result.Rejected() {
		m.setups.retry(fc, min(setupRetry, m.probeInterval))
	} else if result.Works() {
		m.setups.resetBackoff(fc)
	}
}

func (m *Monitor) setUp(
	ctx context.Context, fc types.NamespacedName, request check.AccountSetup, previous check.SetupResult,
) (check.SetupResult, time.Duration) {
	defer m.accountLocks.lock(fc)()
	// The previous token may not have been written yet.
	token, err := m.dialer.Provision(ctx, request.Source, request.Account, cmp.Or(previous.Token, request.Token), time.Now())
	if err != nil {
		result := check.SetupResult{Token: token, Err: setupProblem(err), Unreachable: IsUnreachable(err)}
		if errors.Is(err, errAccountRefused) && previous.Token == "" {
			result.Refused = v1alpha1.ServiceAccountReference{Namespace: request.Account.Namespace, Name: request.Account.Name}
		}
		return result, setupRetry
	}
	m.probes.rerun(fc) // What the last probe found may just have been repaired.
	return check.SetupResult{Token: token}, max(setupRetry, time.Until(check.RenewAt(token)))
}

func setupProblem(err error) error {
	switch {
	case problem.Reason(err) != "":
		return err
	case IsUnauthorized(err):
		return problem.New(v1alpha1.ReasonCredentialsRejected, "with the source's credential, %v", err)
	default:
		return problem.New(v1alpha1.ReasonServiceAccountFailed, "with the source's credential, %v", err)
	}
}

func (m *Monitor) remove(
	ctx context.Context, fc types.NamespacedName, request check.AccountRemoval, previous check.RemovalResult,
) (check.RemovalResult, time.Duration) {
	if !request.Source.Credential.IsStatic() {
		return check.RemovalResult{Err: errors.New("the source gives no credential to do it with"), Final: true}, 0
	}
	defer m.accountLocks.lock(fc)() // A set-up that was stopped may still be writing.
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	result := check.RemovalResult{Attempts: previous.Attempts + 1}
	for _, account := range request.Accounts {
		err := m.dialer.Remove(ctx, request.Source, account)
		if err != nil && result.Err == nil {
			// An account that removes itself loses its permissions on the way, so a refusal is the end.
			result.Err = err
			result.Final = account.Issued(request.Source.Credential.Token) && !isPassing(err)
		}
	}
	if result.Err == nil || result.Final {
		return result, 0
	}
	if !reachedCluster(result.Err) {
		result.Unanswered = previous.Unanswered + 1
	}
	return result, min(firstRemovalRetry<<min(previous.Attempts, maxDoublings), setupRetry)
}
