package testenv_test

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"fleetcluster.dev/fleetcluster/internal/testenv"
)

// Other suites prove a negative with the audit log, so it has to be seen to record.
func TestControlPlaneSurvivesARestartAndAuditsRequests(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	plane, err := testenv.Start(ctx, testenv.Options{Audit: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		g.Expect(plane.Stop()).To(Succeed())
		g.Expect(plane.Dir).NotTo(BeADirectory())
	})
	account := testenv.Account{Namespace: "default", Name: "nobody"}
	token, err := plane.Token(ctx, account)
	g.Expect(err).NotTo(HaveOccurred())
	kubeconfig, err := plane.TokenKubeconfig(token)
	g.Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	audit, err := plane.Audit()
	g.Expect(err).NotTo(HaveOccurred())

	plane.StopAPIServer()
	g.Expect(plane.CreateNamespace(ctx, "while-down")).NotTo(Succeed())
	g.Expect(plane.StartAPIServer(ctx)).To(Succeed())

	// Forbidden, not Unauthorized: the account outlived the restart.
	err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").Delete(ctx, "any", metav1.DeleteOptions{})
	g.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	g.Eventually(audit.Requests, "10s").Should(ConsistOf(And(
		HaveField("User", account.User()),
		HaveField("Resource", "secrets"),
		Satisfy(testenv.Request.IsWrite),
		Satisfy(testenv.Request.IsForbidden),
	)))
}
