package source_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/inputs/source"
)

func TestClusterInfoComesWithItsExtension(t *testing.T) {
	const cluster = goodCluster + ", extensions: [{name: other, extension: {a: b}}, " +
		"{name: client.authentication.k8s.io/exec, extension: {clusterName: prod, account: '0123'}}]"
	g := NewWithT(t)

	conn, _, err := source.Read(file(written(cluster, "exec: {"+execHead+", provideClusterInfo: true}")), source.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(conn.Credential.Exec.ProvideClusterInfo).To(BeTrue())
	g.Expect(string(conn.Credential.Exec.Config)).To(MatchJSON(`{"clusterName": "prod", "account": "0123"}`))

	conn, _, err = source.Read(file(written(cluster, "exec: {"+execHead+"}")), source.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(conn.Credential.Exec.Config).To(BeEmpty(), "kubectl does not pass it on either")
}
