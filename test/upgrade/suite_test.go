// These tests let a released binary register a fleet, and then replace it with today's.
package upgrade_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
	"fleetcluster.dev/fleetcluster/test/upgrade/release"
)

var (
	ctx                    = context.Background()
	first, latest, current release.Tree
)

func TestUpgrade(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Upgrade from the release")
}

var _ = BeforeSuite(func() {
	first = hubtest.Must(release.Released(ctx, release.First))
	latest = hubtest.Must(release.Released(ctx, release.Latest))
	current = hubtest.Must(release.Current(ctx))
})
