package status

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

func TestAHoldTellsOfALaterCommitAndOfWhatOnlySomeLose(t *testing.T) {
	held := func(namespace, name, change string, age time.Duration, applications ...string) v1alpha1.FleetCluster {
		fc := fleetCluster(name)
		fc.Namespace = namespace
		fc.Status.Removal = &v1alpha1.Removal{
			State: v1alpha1.RemovalStateProtected, Since: metav1.NewTime(now.Add(-age)), Changes: []string{change}, Applications: applications,
		}
		return fc
	}
	scope := everything
	scope.HubArgs = []string{"--context=it's $HOME"}
	report := hubOf(
		held("a", "eu", "label dns is dropped", 48*time.Hour, "dns-eu", "extra"),
		held("b", "us", "label dns is dropped", 48*time.Hour, "dns-us"),
		held("b", "za", "label\x1b is dropped", time.Minute),
	).Report(scope, now)

	var text strings.Builder
	report.Holds[0].writeText(&text, now)
	NewWithT(t).Expect(text.String()).To(Equal(`
Held since 2029-12-30 00:00 UTC (2d ago), as a protected cluster has a removal.
  2 clusters (a/eu, b/us):
    - label dns is dropped
    ! dns-<cluster>
    ! extra, on 1 of them
  b/za, since 23:59 UTC (60s ago):
    - label\x1b is dropped
To keep the clusters as they are, revert the change. To let it through:
  fleetcluster approve -A --id ` + report.Holds[0].ID + ` '--context=it'\''s $HOME'
`))
}
