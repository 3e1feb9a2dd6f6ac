package controllers_test

import (
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// secretData is the data of a Secret.
type secretData = map[string][]byte

// kubeconfigEdit changes the one cluster and the one user of a kubeconfig.
type kubeconfigEdit = func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)

// kubeconfigFor returns the data of a source Secret. Without edits, it has no credential.
func kubeconfigFor(server string, edits ...kubeconfigEdit) secretData {
	GinkgoHelper()
	entry := &clientcmdapi.Cluster{Server: server, CertificateAuthorityData: hub.CA}
	user := &clientcmdapi.AuthInfo{}
	for _, apply := range edits {
		apply(entry, user)
	}
	return secretData{"kubeconfig": must(testenv.Kubeconfig(*entry, *user))}
}

func asSource(config clientcmdapi.Config) secretData {
	GinkgoHelper()
	file, err := clientcmd.Write(config)
	Expect(err).NotTo(HaveOccurred())
	return secretData{"kubeconfig": file}
}

func withUser(user clientcmdapi.AuthInfo) kubeconfigEdit {
	return func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { *u = user }
}

func withToken(token string) kubeconfigEdit { return withUser(clientcmdapi.AuthInfo{Token: token}) }

func withExec(command string, args ...string) kubeconfigEdit {
	return withUser(clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1beta1",
		Command:         command,
		Args:            args,
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}})
}

func trusting(server *httptest.Server) kubeconfigEdit {
	return func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		c.CertificateAuthorityData = testenv.CAOf(server)
	}
}

func trustingFleet(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
	c.CertificateAuthorityData = fleet.CA
}

func skippingVerification(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
	c.CertificateAuthorityData, c.InsecureSkipTLSVerify = nil, true
}
