package controllers_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// fleet is a second, real API server, for the specs in which the operator dials a cluster.
var fleet *testenv.ControlPlane

func startDiallingOperator(flags ...string) {
	GinkgoHelper()
	startOperator(slices.Concat([]string{"--allow-loopback-servers", "--probe-interval=200ms"}, flags)...)
}

// newFleetCluster is newCluster for the fleet's API server.
func newFleetCluster() *cluster {
	c := newCluster()
	c.server = fleet.Server
	return c
}

// provideCertificate puts an administrator's certificate for a control plane in the source.
func (c *cluster) provideCertificate(plane *testenv.ControlPlane) {
	GinkgoHelper()
	c.provide(secretData{"kubeconfig": must(plane.CertificateKubeconfig(must(plane.ClientCertificate("producer", testenv.AdminGroup))))})
}

func (c *cluster) provideFleetToken(token string) {
	GinkgoHelper()
	c.provide(secretData{"kubeconfig": must(fleet.TokenKubeconfig(token))})
}

// fleetToken returns the token of a new account on the fleet cluster, which is cluster-admin in the given namespaces.
// The namespace "" is all of them.
func fleetToken(namespaces ...string) (string, testenv.Account) {
	GinkgoHelper()
	account := testenv.Account{Namespace: metav1.NamespaceDefault, Name: uniqueName("account")}
	token := must(fleet.Token(ctx, account))
	for _, namespace := range namespaces {
		makeAdmin(account, namespace)
	}
	return token, account
}

func makeAdmin(account testenv.Account, namespace string) {
	GinkgoHelper()
	Expect(fleet.MakeAdmin(ctx, account, namespace)).To(Succeed())
}

// listWith lists ConfigMaps on the fleet cluster with a token.
func listWith(token, namespace string) error {
	config := &rest.Config{Host: fleet.Server, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: fleet.CA}}
	_, err := must(kubernetes.NewForConfig(config)).CoreV1().ConfigMaps(namespace).List(ctx, metav1.ListOptions{})
	return err
}

func newFleetNamespace() string {
	GinkgoHelper()
	name := uniqueName("apps")
	Expect(fleet.CreateNamespace(ctx, name)).To(Succeed())
	return name
}

// reportsReachable waits for Reachable to have a reason, and returns the condition.
func (c *cluster) reportsReachable(reason string) *metav1.Condition {
	GinkgoHelper()
	reachable := func() *metav1.Condition {
		return meta.FindStatusCondition(c.get().Status.Conditions, v1alpha1.ConditionReachable)
	}
	Eventually(reachable).Should(And(Not(BeNil()), HaveField("Reason", reason)))
	return reachable()
}

// accountObjects lists what the operator has made on the fleet cluster for this FleetCluster.
func (c *cluster) accountObjects() []string {
	GinkgoHelper()
	return strings.Fields(must(fleet.Kubectl(ctx, "get", "serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings", "--all-namespaces",
		`--output=jsonpath={range .items[?(@.metadata.annotations.fleetcluster\.dev/owner=="`+c.key().String()+`")]}{.kind}/{.metadata.namespace} {end}`)))
}

func withAuth(auth v1alpha1.Auth) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Auth = &auth }
}

func limitedTo(namespaces ...string) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Namespaces = namespaces }
}
