package upgrade_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/upgrade/hubtest"
	"fleetcluster.dev/fleetcluster/test/upgrade/release"
)

// fleet is a hub that starts out under the released operator.
type fleet struct {
	*hubtest.Hub
	flags    []string
	operator *testenv.Operator
	// servers are by the name of the FleetCluster, which is also the cluster's name in Argo CD.
	servers map[string]*hubtest.Server

	// These are set by replaceBinary: what the release left, and the requests since.
	leftSecrets  map[string]corev1.Secret
	leftClusters []v1alpha1.FleetCluster
	audit        *testenv.AuditLog
}

func startReleased(released release.Tree, flags ...string) *fleet {
	hub := hubtest.Start(released)
	return &fleet{Hub: hub, flags: flags, operator: hub.Run(released, flags...), servers: map[string]*hubtest.Server{}}
}

func (f *fleet) provide(name string, login *clientcmdapi.AuthInfo) {
	GinkgoHelper()
	if f.servers[name] == nil {
		f.servers[name] = f.NewServer()
	}
	f.PutSource(name, f.KubeconfigFor(f.servers[name].URL, login))
}

func (f *fleet) register(name string, login *clientcmdapi.AuthInfo, fields string) {
	GinkgoHelper()
	f.provide(name, login)
	f.Declare(name, fields)
	f.AwaitReason(name, v1alpha1.ReasonReconciled)
}

// replaceBinary stops the released operator, and returns once today's, with any more flags, has reconciled every FleetCluster.
func (f *fleet) replaceBinary(flags ...string) {
	GinkgoHelper()
	Expect(f.operator.Stop()).To(Succeed())

	var list v1alpha1.FleetClusterList
	Expect(f.Client.List(ctx, &list)).To(Succeed())
	f.leftClusters, f.leftSecrets = list.Items, f.secrets()

	f.audit = hubtest.Must(f.Audit())
	f.operator = f.Run(current, slices.Concat(f.flags, flags)...)
	for _, left := range f.leftClusters {
		// A reconcile that finds nothing to do leaves no trace in the API, only a metric.
		Eventually(f.operator.Metric).WithArguments(ctx, fmt.Sprintf("fleetcluster_registered{name=%q,namespace=%q}", left.Name, left.Namespace)).
			Should(BeElementOf(0.0, 1.0))
	}
}

// awaitProbes returns once the operator has had the result of a new probe of each registered cluster.
func (f *fleet) awaitProbes() {
	GinkgoHelper()
	before := map[string]int64{}
	for name, secret := range f.secrets() {
		if secret.Annotations[v1alpha1.OrphanedAnnotation] == "" {
			before[name] = f.servers[name].Connections.Load()
		}
	}
	for name, connections := range before {
		// A second connection shows that the first probe is over.
		Eventually(f.servers[name].Connections.Load).Should(BeNumerically(">=", connections+2), "connections to "+name)
		Eventually(f.Condition).WithArguments(name, v1alpha1.ConditionReachable).
			Should(HaveField("Status", BeElementOf(metav1.ConditionTrue, metav1.ConditionFalse)), "FleetCluster "+name)
	}
}

// secrets returns Argo CD's Secrets, by the cluster's name.
func (f *fleet) secrets() map[string]corev1.Secret {
	GinkgoHelper()
	var list corev1.SecretList
	Expect(f.Client.List(ctx, &list, client.InNamespace(testenv.ArgoCDNamespace))).To(Succeed())
	secrets := map[string]corev1.Secret{}
	for _, secret := range list.Items {
		secrets[string(secret.Data["name"])] = secret
	}
	Expect(secrets).To(HaveLen(len(list.Items)), "a cluster is registered twice")
	return secrets
}

func (f *fleet) config(name string) string { return string(f.secrets()[name].Data["config"]) }

func (f *fleet) labels(name string) map[string]string { return f.secrets()[name].Labels }

// secretWrites returns each attempt to write an Argo CD Secret since the upgrade.
func (f *fleet) secretWrites() []testenv.Request {
	GinkgoHelper()
	return slices.DeleteFunc(hubtest.Must(f.audit.Requests()), func(r testenv.Request) bool {
		return !r.IsWrite() || r.Resource != "secrets" || r.Namespace != testenv.ArgoCDNamespace
	})
}

// accountObjects lists what the operator keeps on the cluster for a FleetCluster.
func (f *fleet) accountObjects(name string) string {
	GinkgoHelper()
	return hubtest.Must(f.Kubectl(ctx, "get", "serviceaccounts,clusterroles,clusterrolebindings", "--all-namespaces",
		`--output=jsonpath={.items[?(@.metadata.annotations.fleetcluster\.dev/owner=="`+hubtest.Namespace+"/"+name+`")].kind}`))
}
