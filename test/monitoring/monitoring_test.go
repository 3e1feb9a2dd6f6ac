// These tests have Prometheus' own tool judge the alerts and the dashboard. That the operator exports what they use
// is checked in controllers/metrics_test.go.
package monitoring_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	promtoolPath = "../../bin/promtool"
	alerts       = "../../charts/fleetcluster/files/alerts.yaml"
	example      = "../../examples/monitoring/production-alerts.yaml"
	dashboard    = "../../charts/fleetcluster/files/dashboard.json"
)

func promtool(t *testing.T, args ...string) string {
	t.Helper()
	g := NewWithT(t)
	g.Expect(promtoolPath).To(BeARegularFile(), "run 'make bin/promtool'")
	out, err := exec.CommandContext(t.Context(), promtoolPath, args...).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	return string(out)
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, "check", "rules", "--lint-fatal", alerts)
	promtool(t, "test", "rules", "testdata/alerts_test.yaml")
}

func TestTheExamplePagesForProductionOnly(t *testing.T) {
	promtool(t, "check", "rules", "--lint-fatal", example)
	promtool(t, "test", "rules", "testdata/production_test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	g := NewWithT(t)
	file, err := os.ReadFile(dashboard)
	g.Expect(err).NotTo(HaveOccurred())
	var board struct {
		Panels []struct {
			ID      int
			Targets []struct{ Expr string }
		}
	}
	g.Expect(json.Unmarshal(file, &board)).To(Succeed())
	g.Expect(board.Panels).NotTo(BeEmpty())

	// promtool parses a query as that of a recording rule.
	rules, count := []byte("groups:\n- name: dashboard\n  rules:\n"), 0
	variables := strings.NewReplacer("$__rate_interval", "5m", "$namespace", ".+")
	for _, panel := range board.Panels {
		g.Expect(panel.Targets).NotTo(BeEmpty())
		for _, target := range panel.Targets {
			count++
			rules = fmt.Appendf(rules, "  - {record: panel_%d_query_%d, expr: %q}\n", panel.ID, count, variables.Replace(target.Expr))
		}
	}
	path := filepath.Join(t.TempDir(), "rules.yaml")
	g.Expect(os.WriteFile(path, rules, 0o600)).To(Succeed())
	g.Expect(promtool(t, "check", "rules", path)).To(ContainSubstring("%d rules found", count))
}
