package install_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// prometheusCRD stands in for a CRD of the Prometheus Operator.
const prometheusCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

var _ = Describe("The values for production", func() {
	It("install a monitored operator whose standby takes over", func() {
		h := startHub("fleet")
		for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
			Expect(h.ControlPlane.Apply(ctx, fmt.Sprintf(prometheusCRD, kind, strings.ToLower(kind)))).To(Succeed())
		}
		h.kubectl("wait", "crds", "--all", "--for=condition=Established")
		h.install("fleetcluster", chart, onLoopback+read(inRepository("examples/production/values.yaml")))

		installed := h.kubectl("get", "servicemonitors,prometheusrules,poddisruptionbudgets", "--namespace="+systemNamespace, "--output=name")
		Expect(strings.Fields(installed)).To(HaveLen(3))
		pod := h.deployment("fleetcluster").Spec.Template
		Expect(pod.Spec.TopologySpreadConstraints).To(HaveLen(1))
		spread := must(metav1.LabelSelectorAsSelector(pod.Spec.TopologySpreadConstraints[0].LabelSelector))
		Expect(spread.Matches(labels.Set(pod.Labels))).To(BeTrue(), "the constraint must select the operator's pods")

		leader := h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		fc := h.register("fleet")
		h.runDeployment("fleetcluster", testenv.OperatorOptions{})
		Expect(leader.Stop()).To(Succeed())
		h.rotate(fc)
	})
})
