package applications_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/applications"
)

// censusCosting returns a Census whose lists take cost on synctest's clock, and the number of lists begun.
func censusCosting(cost time.Duration) (*applications.Census, func() int) {
	begun := make(chan struct{}, 100)
	return &applications.Census{List: func(context.Context) (*applications.Snapshot, error) {
		begun <- struct{}{}
		time.Sleep(cost)
		return applications.NewSnapshot(nil, nil), nil
	}}, func() int { return len(begun) }
}

func TestCensusSharesAListUnlessItIsTooOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		census, lists := censusCosting(time.Millisecond)
		start := time.Now()
		for range 100 {
			g.Expect(census.Since(t.Context(), start)).NotTo(BeNil())
		}
		g.Expect(lists()).To(Equal(1))

		g.Expect(census.Since(t.Context(), time.Now())).NotTo(BeNil())
		g.Expect(lists()).To(Equal(2))
	})
}

func TestCensusHoldsNoWorkerForASlowList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		census, lists := censusCosting(5 * time.Second)
		start := time.Now()
		for range 100 {
			g.Expect(census.Since(t.Context(), start)).Error().To(MatchError(applications.ErrPending))
		}
		g.Expect(time.Since(start)).To(BeNumerically("<", time.Second))

		time.Sleep(5 * time.Second)
		g.Expect(census.Since(t.Context(), start)).NotTo(BeNil())
		g.Expect(census.Since(t.Context(), time.Now())).Error().To(MatchError(applications.ErrPending), "it rests after a costly list")
		g.Expect(lists()).To(Equal(1))
	})
}
