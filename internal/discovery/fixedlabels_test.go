package discovery_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

func TestOnlyLabelsThatNoObjectCanChangeAreFixed(t *testing.T) {
	g := NewWithT(t)
	var set v1alpha1.FleetClusterSet
	g.Expect(yaml.UnmarshalStrict([]byte(`{metadata: {name: all}, spec: {
  copyLabels: ["copied*"], labelsFrom: {read: .spec.read},
  template: {metadata: {labels: {env: dev, team: shop, copied: a, read: a, tier: a, id: "{{name}}"}}, spec: {labels: {env: prod}}},
  overrides: [{selector: {}, template: {spec: {labels: {tier: b}}}}]}}`), &set)).To(Succeed())
	g.Expect(discovery.FixedLabels(&set)).To(Equal(labels.Set{"env": "prod", "team": "shop", v1alpha1.SetLabel: "all"}))
}
