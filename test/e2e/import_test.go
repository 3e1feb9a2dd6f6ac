package e2e_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Importing a cluster from 'argocd cluster add'", func() {
	// addByHand runs that command, which logs in with kubeconfig and stores its certificate or a token of argocd-manager.
	addByHand := func(c *cluster, kubeconfig []byte, flags ...string) *corev1.Secret {
		GinkgoHelper()
		// A bare API server has no controller to fill the account's token Secret, which the command waits for.
		token := must(c.plane.Token(ctx, testenv.Account{Namespace: metav1.NamespaceSystem, Name: "argocd-manager"}))
		Expect(c.plane.Apply(ctx, `
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  namespace: kube-system
  name: argocd-manager-long-lived-token
  annotations: {kubernetes.io/service-account.name: argocd-manager}
stringData: {token: `+token+`}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: argocd-manager}
secrets: [{name: argocd-manager-long-lived-token}]
`)).To(Succeed())

		path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(path, bytes.ReplaceAll(kubeconfig, []byte(c.plane.Server), []byte(c.server)), 0o600)).To(Succeed())
		Expect(world.ArgoCD.CLI(ctx, append([]string{"cluster", "add", "testenv", "--yes", "--kubeconfig=" + path, "--name=" + c.name}, flags...)...)).To(Succeed())

		var secrets corev1.SecretList
		Expect(hub.List(ctx, &secrets, client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster})).To(Succeed())
		Expect(secrets.Items).To(HaveLen(1))
		return &secrets.Items[0]
	}
	withCertificate := func(c *cluster) []byte {
		return must(c.plane.CertificateKubeconfig(must(c.plane.ClientCertificate(c.name, testenv.AdminGroup))))
	}
	withToken := func(c *cluster) []byte {
		c.provideToken("")
		source := c.source()
		Expect(reload(source)).To(Succeed())
		return source.Data["kubeconfig"]
	}

	DescribeTable("changes neither the Secret's UID, nor its data, nor the workload",
		func(login func(*cluster) []byte, stored string, flags ...string) {
			c, w := newCluster(world.East), offeredWorkload(metav1.NamespaceDefault)
			before := addByHand(c, login(c), append(flags, "--label=workloads."+w.name+"=deployed", "--annotation=domain=example.com")...)
			Expect(bytes.Contains(before.Data["config"], []byte(stored))).To(BeTrue(), "the config has no %s", stored)
			workload := w.arrivesOn(c.plane)
			application := syncedApplication(w.generatedFor(c.name).Name)

			out, err := exec.Command(must(testenv.BuildOperator(ctx)), "import", "--apply",
				"--kubeconfig="+world.Hub.Kubeconfig, "--namespace="+harness.FleetNamespace).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", out)
			c.becomesReady()
			w.keeps(workload, c.plane)

			after := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: before.Namespace, Name: before.Name}}
			Expect(reload(after)).To(Succeed())
			Expect(after.Annotations).To(And(HaveKeyWithValue("fleetcluster.dev/owner", harness.FleetNamespace+"/"+c.name), HaveKeyWithValue("domain", "example.com")))
			Expect(after.UID).To(Equal(before.UID))
			Expect(after.Data).To(Equal(before.Data))
			Expect(after.Labels).To(Equal(before.Labels))
			Expect(syncedApplication(application.Name).UID).To(Equal(application.UID))
		},
		Entry("with argocd-manager's token", core, withToken, "bearerToken"),
		Entry("with a certificate, limited to namespaces", withCertificate, "certData", "--namespace=kube-public", "--namespace=default", "--shard=0"),
	)
})
