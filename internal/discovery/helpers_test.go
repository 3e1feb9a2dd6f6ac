package discovery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// checkSpec takes the spec of the set fleet/all, which may look everywhere.
func checkSpec(spec v1alpha1.FleetClusterSetSpec) (*discovery.Set, error) {
	set := &v1alpha1.FleetClusterSet{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "all"}, Spec: spec}
	return discovery.New(set, registration.Rules{ArgoCDNamespaces: []string{"argocd"}, AllowDiscovery: []string{"fleet"}})
}

// trySet takes the fields of that spec.
func trySet(t *testing.T, spec string) (*discovery.Set, error) {
	t.Helper()
	return checkSpec(parse[v1alpha1.FleetClusterSetSpec](t, "{"+spec+"}"))
}

func newSet(t *testing.T, spec string) *discovery.Set {
	t.Helper()
	set, err := trySet(t, spec)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return set
}

// read takes the fields of an object. Unless they give a name, it is fleet/prod.
func read(t *testing.T, set *discovery.Set, fields string) []discovery.Cluster {
	t.Helper()
	object := &unstructured.Unstructured{Object: parse[map[string]any](t, "{"+fields+"}")}
	if object.GetName() == "" {
		object.SetNamespace("fleet")
		object.SetName("prod")
	}
	return set.Read(object)
}

// observe sees a hub on which every namespace and Secret exists.
func observe(clusters []discovery.Cluster, fleet ...*v1alpha1.FleetCluster) discovery.Observation {
	o := discovery.Observation{
		Clusters: clusters, FleetClusters: map[types.NamespacedName]*v1alpha1.FleetCluster{},
		Namespaces: map[string]labels.Set{}, Secrets: sets.New[types.NamespacedName](),
	}
	for _, c := range clusters {
		o.Namespaces[c.FleetCluster.Namespace] = nil
		o.Secrets.Insert(c.AwaitedSecret)
	}
	for _, fc := range fleet {
		o.Namespaces[fc.Namespace] = nil
		o.FleetClusters[fc.Key()] = fc
	}
	return o
}

// created returns the FleetCluster that an object gets.
func created(t *testing.T, set *discovery.Set, fields string) *v1alpha1.FleetCluster {
	t.Helper()
	decision := set.Decide(observe(read(t, set, fields)))
	NewWithT(t).Expect(decision).To(And(HaveField("Writes", HaveLen(1)), HaveField("Problems", BeEmpty())))
	return decision.Writes[0].FleetCluster
}

// seen returns a FleetCluster once the set has seen its object like this, and the problems. It checks that it then stays so.
func seen(t *testing.T, set *discovery.Set, fields string, fc *v1alpha1.FleetCluster) (*v1alpha1.FleetCluster, []v1alpha1.ClusterProblem) {
	t.Helper()
	g, clusters := NewWithT(t), read(t, set, fields)
	decision := set.Decide(observe(clusters, fc))
	for _, write := range decision.Writes {
		g.Expect(write.Key()).To(Equal(fc.Key()))
		fc = write.FleetCluster
	}
	g.Expect(set.Decide(observe(clusters, fc)).Writes).To(BeEmpty())
	g.Expect(set.Missing(observe(clusters, fc))).To(BeEmpty())
	return fc, decision.Problems
}

func problemOf(reason string, fragments ...string) gomegatypes.GomegaMatcher {
	matchers := []gomegatypes.GomegaMatcher{HaveField("Reason", reason)}
	for _, fragment := range fragments {
		matchers = append(matchers, HaveField("Message", ContainSubstring(fragment)))
	}
	return And(matchers...)
}

func onlyReports(reason string, fragments ...string) gomegatypes.GomegaMatcher {
	return And(HaveField("Writes", BeEmpty()), HaveField("Waits", BeEmpty()), HaveField("Problems", ConsistOf(problemOf(reason, fragments...))))
}

func onlyWaits() gomegatypes.GomegaMatcher {
	return And(HaveField("Found", int32(1)), HaveField("Writes", BeEmpty()), HaveField("Waits", HaveLen(1)), HaveField("Problems", BeEmpty()))
}

func readyMessage(set *discovery.Set, d discovery.Decision) string {
	return discovery.Status(set.FleetClusterSet, d).Conditions[0].Message
}
