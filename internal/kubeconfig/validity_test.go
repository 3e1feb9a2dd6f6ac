package kubeconfig_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig/kubeconfigtest"
)

func TestValidity(t *testing.T) {
	g := NewWithT(t)
	start := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	end := start.Add(15 * time.Minute)
	for name, credential := range map[string]kubeconfig.Credential{
		"a JWT":                        {Token: kubeconfigtest.JWT(start, end)},
		"an EKS token":                 {Token: kubeconfigtest.EKSToken(start)},
		"a certificate beside a token": {CertData: kubeconfigtest.NewPKIUntil(end).Cert, Token: kubeconfigtest.JWT(start, start)},
	} {
		validity := credential.Validity()
		g.Expect(validity.Until).To(BeTemporally("==", end), name)
		g.Expect(validity.Expired(end.Add(-time.Second))).To(BeFalse(), name)
		g.Expect(validity.Expired(end)).To(BeTrue(), name)
	}
	for _, unknown := range []string{"", "opaque", "a.b.c", "k8s-aws-v1.AAAA", kubeconfigtest.JWT(start, time.Unix(1<<50, 0))} {
		g.Expect(kubeconfig.Credential{Token: unknown}.Validity().Until).To(BeZero(), unknown)
	}
}
