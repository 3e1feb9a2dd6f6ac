package connection_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

func TestValidity(t *testing.T) {
	g := NewWithT(t)
	start := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	end := start.Add(15 * time.Minute)
	for name, credential := range map[string]connection.Credential{
		"a JWT":                         {Token: sourcetest.JWT(start, end)},
		"a JWT of an unknown algorithm": {Token: "eyJhbGciOiJYIn0." + strings.SplitN(sourcetest.JWT(start, end), ".", 2)[1]},
		"a JWT with a cut signature":    {Token: sourcetest.JWT(start, end) + "A"},
		"a damaged intermediate":        {CertData: append(sourcetest.NewPKIUntil(end).Cert, "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"...)},
		"a JWT with a prefix":           {Token: "proxy:" + sourcetest.JWT(start, end)},
		"an EKS token":                  {Token: sourcetest.EKSToken(start)},
		"a certificate beside a token":  {CertData: sourcetest.NewPKIUntil(end).Cert, Token: sourcetest.JWT(start, start)},
	} {
		validity := credential.Validity()
		g.Expect(validity.Until).To(BeTemporally("==", end), name)
		g.Expect(validity.Expired(end.Add(-time.Second))).To(BeFalse(), name)
		g.Expect(validity.Expired(end)).To(BeTrue(), name)
	}
	for _, unknown := range []string{"", "opaque", "a.b.c", "k8s-aws-v1.AAAA", sourcetest.JWT(start, time.Unix(1<<50, 0))} {
		g.Expect(connection.Credential{Token: unknown}.Validity().Until).To(BeZero(), unknown)
	}
}
