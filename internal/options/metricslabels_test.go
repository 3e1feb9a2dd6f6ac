package options_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/options"
)

func TestMetricsLabelsAreSpeltAsKubeStateMetricsDoes(t *testing.T) {
	g := NewWithT(t)
	labels := options.MetricsLabels{"name", "themes.env", "example.com/costCenter", "3-tier"}
	g.Expect(labels.Check()).To(Succeed())
	g.Expect(labels.Names()).To(HaveExactElements("label_name", "label_themes_env", "label_example_com_cost_center", "label_3_tier"))
}

func TestMetricsLabelsAreRefused(t *testing.T) {
	for cause, labels := range map[string]options.MetricsLabels{
		`"" is not the key`:                                       {""},
		`"env=prod" is not the key`:                               {"env=prod"},
		`"themes.*" is not the key`:                               {"themes.*"},
		"env is given twice":                                      {"env", "ring", "env"},
		"a.b and --metrics-label=a-b would both become label_a_b": {"a.b", "a-b"},
	} {
		NewWithT(t).Expect(labels.Check()).To(MatchError(ContainSubstring(cause)))
	}
}
