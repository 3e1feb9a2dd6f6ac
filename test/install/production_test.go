package install_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var prometheusCRDs = []testenv.StandInCRD{
	{Group: "monitoring.coreos.com", Version: "v1", Kind: "ServiceMonitor"},
	{Group: "monitoring.coreos.com", Version: "v1", Kind: "PrometheusRule"},
}

var _ = Describe("The values for production", func() {
	It("install a monitored operator whose standby takes over", func() {
		h := startHub("fleet")
		Expect(h.InstallStandIns(ctx, prometheusCRDs...)).To(Succeed())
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
