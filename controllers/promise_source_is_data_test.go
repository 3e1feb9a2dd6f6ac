package controllers_test

import (
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Promise 4: a source is data", func() {
	It("never runs a credential plugin, whether it refuses it or passes it on", func() {
		plugin := filepath.Join(GinkgoT().TempDir(), "plugin")
		Expect(os.WriteFile(plugin, []byte("#!/bin/sh\ntouch \"$0.ran\"\n"), 0o700)).To(Succeed())
		c := newCluster()
		c.provide(kubeconfigFor(c.server, withExec(plugin, "--login")))
		c.declare()
		Expect(c.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-exec"))

		startOperator("--allow-exec=" + plugin)
		c.becomesReady()

		Expect(c.config().Exec).To(Equal(&argoExec{
			Command: plugin, Args: []string{"--login"}, APIVersion: "client.authentication.k8s.io/v1beta1",
		}))
		Expect(c.get().Status.AuthType).To(Equal(v1alpha1.AuthTypeExec))
		Expect(plugin + ".ran").NotTo(BeAnExistingFile())
	})

	DescribeTable("never opens the path in",
		func(point func(path string) kubeconfigEdit) {
			// Opening a named pipe blocks, so an operator that did would never report.
			pipe := filepath.Join(GinkgoT().TempDir(), "pipe")
			Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
			c := newCluster()
			c.provide(kubeconfigFor(c.server, point(pipe)))
			c.declare()

			Expect(c.reports(v1alpha1.ReasonSourceInvalid)).NotTo(BeEmpty())
			Expect(registrations()).To(BeEmpty())
		},
		Entry("tokenFile", func(path string) kubeconfigEdit {
			return withUser(clientcmdapi.AuthInfo{TokenFile: path})
		}),
		Entry("client-certificate and client-key", func(path string) kubeconfigEdit {
			return withUser(clientcmdapi.AuthInfo{ClientCertificate: path, ClientKey: path})
		}),
		Entry("certificate-authority", func(path string) kubeconfigEdit {
			return func(c *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
				c.CertificateAuthorityData, c.CertificateAuthority, u.Token = nil, path, firstToken
			}
		}),
	)
})
