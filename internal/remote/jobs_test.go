package remote

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// A rotation that gets no result in time may be written, so the time must be the cluster's own.
func TestAJobIsPendingOnlyOnceItsClusterIsAsked(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	first, queued := types.NamespacedName{Name: "first"}, types.NamespacedName{Name: "queued"}
	hanging := newJobs(t.Context(), 1, func(types.NamespacedName) {}, func(ctx context.Context, _ types.NamespacedName, _ check.Probe, _ bool) (bool, time.Duration) {
		<-ctx.Done()
		return false, 0
	})
	pendingSince := func(fc types.NamespacedName) time.Time {
		_, result := hanging.latest(fc)
		return result.PendingSince
	}
	hanging.sync(first, &check.Probe{})
	g.Eventually(pendingSince).WithArguments(first).ShouldNot(BeZero())

	hanging.sync(queued, &check.Probe{})
	g.Expect(pendingSince(queued)).To(BeZero())

	hanging.sync(first, nil)
	g.Eventually(pendingSince).WithArguments(queued).ShouldNot(BeZero())
	since := pendingSince(queued)
	hanging.sync(queued, &check.Probe{Namespaces: []string{"changed"}})
	g.Expect(pendingSince(queued)).To(Equal(since))
}

// Nothing asks twice for the probe that a deletion waits for.
func TestAJobThatIsAskedForWhileItRunsIsRunAgain(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	began, end := make(chan struct{}, 2), make(chan struct{})
	hourly := newJobs(t.Context(), 1, func(types.NamespacedName) {}, func(context.Context, types.NamespacedName, check.Probe, bool) (bool, time.Duration) {
		began <- struct{}{}
		<-end
		return true, time.Hour
	})
	hourly.sync(types.NamespacedName{}, &check.Probe{})
	g.Eventually(began).Should(Receive())

	hourly.rerun(types.NamespacedName{})
	close(end)
	g.Eventually(began).Should(Receive())
}
