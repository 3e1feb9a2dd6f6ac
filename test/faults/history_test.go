package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// invariant is a thing that must never happen.
type invariant string

const (
	secretLost       invariant = "a Secret was deleted"
	labelLost        invariant = "a label was lost"
	credentialWrong  invariant = "a credential went astray"
	secretOutlives   invariant = "a Secret outlives its FleetCluster"
	finalizerSticks  invariant = "a finalizer sticks"
	foreignTouched   invariant = "a foreign Secret was touched"
	serverShared     invariant = "two FleetClusters won one server"
	suspendIgnored   invariant = "a suspended cluster was written"
	endStateDiffers  invariant = "the steady state is not the model's"
	freshStartWrites invariant = "a fresh operator found work to do"

	idleWrite           invariant = "a write changed no meaning"
	sourceObeyed        invariant = "a source was more than data"
	tokenLeaked         invariant = "a token is outside a Secret's data"
	workingTokenLost    invariant = "a token that works was replaced by one that fails"
	sourceTokenPassedOn invariant = "Argo CD got a token that is not its account's"
	accountOutlives     invariant = "a service account outlives its FleetCluster"
	workloadsAtRisk     invariant = "an Application that is going was not waited for"
	drainCutShort       invariant = "a cluster was unregistered before its drain was complete"
	budgetExceeded      invariant = "the removal budget was exceeded without an approval"
	protectionIgnored   invariant = "a protected cluster had a removal without an approval"
	unknownTakenAsSafe  invariant = "a change of unknown effect passed as harmless"
	fleetClusterLost    invariant = "a set deleted the FleetCluster of a cluster that has not gone"
	holdEndedByTime     invariant = "a held removal went ahead without an approval"
	expiredWritten      invariant = "an expired token was written"
	grantTooWide        invariant = "an account got a role that was not asked for"
	annotationLost      invariant = "an annotation was lost"
	valueWrong          invariant = "an annotation got a value that its output does not have"
	valueLeaked         invariant = "a value from a Secret was shown"
	registeredWithout   invariant = "a cluster was registered without an input"

	waveTooEarly    invariant = "a wave came before the earlier ones were well"
	drainOutOfOrder invariant = "a drain did not take the waves off in reverse"
	tooManyInFlight invariant = "too many updates were in flight"
	badUpdateSpread invariant = "a bad update reached more clusters than were in flight"
	credentialWaits invariant = "a credential waits for a wave or an update"
)

// violation is a broken invariant.
type violation struct {
	invariant invariant
	cluster   *cluster
	detail    string
}

func (v *violation) Error() string {
	return fmt.Sprintf("%s: %s", v.invariant, v.detail)
}

func (c *cluster) violates(broken invariant, format string, args ...any) error {
	return &violation{broken, c, c.key.String() + ": " + fmt.Sprintf(format, args...)}
}

const historyTime = "15:04:05.000"

// history is the latest that happened to a cluster, for whoever reads a failure.
type history struct {
	mu    sync.Mutex
	lines []string
}

func (h *history) note(who, format string, args ...any) {
	const kept = 80
	line := fmt.Sprintf("%s  %-8s  %s", time.Now().Format(historyTime), who, fmt.Sprintf(format, args...))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lines = append(h.lines, line)
	h.lines = slices.Delete(h.lines, 0, max(0, len(h.lines)-kept))
}

func (h *history) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.lines, "\n")
}
