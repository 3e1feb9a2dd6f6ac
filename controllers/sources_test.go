package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

var _ = Describe("A source as its producer writes it", func() {
	declare := func(shape sourcetest.Shape) *cluster {
		GinkgoHelper()
		c := newCluster()
		c.provide(shape.Data)
		c.declare(func(fc *v1alpha1.FleetCluster) {
			fc.Spec.SecretRef.Key, fc.Spec.Context = shape.Options.Key, shape.Options.Context
			if overrides := shape.Options.Overrides; overrides.Server != "" {
				fc.Spec.Connection = &v1alpha1.Connection{Server: overrides.Server, TLSServerName: overrides.TLSServerName}
			}
		})
		return c
	}

	for i, shape := range sourcetest.Shapes() {
		if shape.WantReason != "" {
			It("is refused, with the fix: "+shape.Name, func() {
				message := declare(shape).reports(shape.WantReason)

				for _, fix := range shape.WantMessage {
					Expect(message).To(ContainSubstring(fix))
				}
				Expect(registrations()).To(BeEmpty())
			})
			continue
		}
		It("is registered: "+shape.Name, func() {
			shape := sourcetest.Shapes()[i] // Made anew, since some tokens last 15 minutes and the suite may take longer.
			c := declare(shape)
			c.becomesReady()

			want, credential := shape.Want, shape.Want.Credential
			Expect(c.fields()).To(Equal(map[string]string{"name": c.name, "server": want.Server}))
			Expect(c.config()).To(Equal(argoConfig{
				BearerToken: credential.Token,
				Username:    credential.Username,
				Password:    credential.Password,
				TLS:         argoTLS{ServerName: want.TLSServerName, CAData: want.CAData, CertData: credential.CertData, KeyData: credential.KeyData},
			}))
		})
	}
})
