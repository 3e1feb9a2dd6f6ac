package testenv_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"fleetcluster.dev/fleetcluster/test/testenv"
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

func TestControlPlaneDoesNotOutliveAKilledTest(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv("TESTENV_CHILD") != "" {
		plane, err := testenv.Start(t.Context(), testenv.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		fmt.Println(plane.Server)
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	child.Env = append(child.Environ(), "TESTENV_CHILD=1", "TMPDIR="+t.TempDir())
	_, err := child.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	out, err := child.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(child.Start()).To(Succeed())
	server, err := bufio.NewReader(out).ReadString('\n')
	g.Expect(err).NotTo(HaveOccurred())
	dial := func() error {
		conn, err := net.Dial("tcp", strings.TrimPrefix(strings.TrimSpace(server), "https://"))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	g.Expect(dial()).To(Succeed())

	g.Expect(child.Process.Kill()).To(Succeed())
	g.Expect(child.Wait()).To(MatchError("signal: killed"))
	g.Eventually(dial, "30s", "100ms").ShouldNot(Succeed())
}
