package controllers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// producerKind stands in for a producer's CRD.
type producerKind struct{ testenv.StandInCRD }

var (
	capiKind       = producerKind{testenv.ClusterAPICRD}
	hiveKind       = producerKind{testenv.StandInCRD{Group: "hive.openshift.io", Version: "v1", Kind: "ClusterDeployment"}}
	crossplaneKind = producerKind{testenv.StandInCRD{Group: "example.com", Version: "v1", Kind: "EKSCluster"}}
	// serviceKind needs only the grant.
	serviceKind = producerKind{testenv.StandInCRD{Kind: "Service"}}
)

const (
	capiSource       = "source: {preset: ClusterAPI}"
	initialized      = "status: {initialization: {controlPlaneInitialized: true}}"
	crossplaneSource = "source: {preset: Crossplane, apiVersion: example.com/v1, kind: EKSCluster}"
	vclusterSource   = "source: {preset: VCluster}"
	fleetSelector    = "selector: {matchLabels: {fleet: 'yes'}}"
	selectedObject   = "metadata: {labels: {fleet: 'yes'}}"
)

func (k producerKind) installCRD() {
	GinkgoHelper()
	Expect(hub.InstallStandIns(ctx, k.StandInCRD)).To(Succeed())
	DeferCleanup(func() { kubectl("delete", "--ignore-not-found", "crd/"+k.Name()) })
}

// grant lets an account read the kind, as config/producers would, and returns the binding.
func (k producerKind) grant(account testenv.Account) client.Object {
	GinkgoHelper()
	name := uniqueName("producer")
	createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
  rules: [{apiGroups: [%q], resources: [%s], verbs: [list, watch]}]}`, name, k.Group, k.Plural())
	binding := createForSpec(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[2]q}]}`, name, account.User())
	Eventually(k.mayList).WithArguments(account).Should(BeTrue())
	return binding
}

func (k producerKind) mayList(account testenv.Account) bool {
	GinkgoHelper()
	return must(hub.Allows(ctx, account.User(), testenv.Access{Verb: "list", Group: k.Group, Resource: k.Plural()}))
}

func (k producerKind) install() {
	GinkgoHelper()
	k.installCRD()
	k.grant(testenv.OperatorAccount)
}

// produce creates the cluster's object, with each merge patch applied.
func (k producerKind) produce(c *cluster, changes ...string) client.Object {
	GinkgoHelper()
	inNamespace := c.namespace
	if k.ClusterScoped {
		inNamespace = ""
	}
	object := createForSpec(`{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}}`, k.APIVersion(), k.Kind, inNamespace, c.name)
	for _, each := range changes {
		patch(object, each)
	}
	return object
}

// patch applies a merge patch that is written in YAML.
func patch(object client.Object, change string) {
	GinkgoHelper()
	Expect(k8s.Patch(ctx, object, client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(change)))))).To(Succeed())
}

// provideAs writes the cluster's kubeconfig to NAME-kubeconfig, under a producer's key.
func (c *cluster) provideAs(key string, data secretData) *corev1.Secret {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name + "-kubeconfig"}}
	put(secret, func(s *corev1.Secret) { s.Data = secretData{key: data["kubeconfig"]} })
	return secret
}

func (c *cluster) kubeconfig() secretData { return kubeconfigFor(c.server, withToken(firstToken)) }

// producedByCAPI makes what Cluster API would. The cluster is ready only once the changes are in.
func (c *cluster) producedByCAPI(changes ...string) client.Object {
	GinkgoHelper()
	c.provideAs("value", c.kubeconfig())
	return capiKind.produce(c, append(changes, initialized)...)
}

func (c *cluster) exists() bool {
	GinkgoHelper()
	err := k8s.Get(ctx, c.key(), &v1alpha1.FleetCluster{})
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return !apierrors.IsNotFound(err)
}

func (c *cluster) isDiscovered() {
	GinkgoHelper()
	Eventually(c.exists).Should(BeTrue(), "%s has no FleetCluster", c.name)
	c.becomesReady()
}

// isKept checks that the FleetCluster and its registration are there. A set reports only after it has written.
func (c *cluster) isKept() {
	GinkgoHelper()
	Expect(c.get().DeletionTimestamp).To(BeNil())
	Expect(c.fields()).To(HaveKeyWithValue("server", c.server))
}

func (c *cluster) staysKept(duration time.Duration) {
	GinkgoHelper()
	Consistently(c.get, duration, 100*time.Millisecond).Should(HaveField("DeletionTimestamp", BeNil()))
	c.isKept()
}

func (c *cluster) objectGone() bool {
	GinkgoHelper()
	return c.get().Annotations[v1alpha1.ObjectGoneAnnotation] == "true"
}

// holdDeletion keeps the FleetCluster there to be looked at, until the spec ends.
func (c *cluster) holdDeletion() {
	GinkgoHelper()
	const finalizer = "example.com/hold"
	c.update(func(fc *v1alpha1.FleetCluster) { controllerutil.AddFinalizer(fc, finalizer) })
	DeferCleanup(c.update, func(fc *v1alpha1.FleetCluster) { controllerutil.RemoveFinalizer(fc, finalizer) })
}

func (c *cluster) provideVCluster(data secretData) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "vc-" + c.name}}
	put(secret, func(s *corev1.Secret) { s.Data = secretData{"config": data["kubeconfig"]} })
}

// vclusterService creates the cluster's Service, with further labels.
func (c *cluster) vclusterService(labels string) client.Object {
	GinkgoHelper()
	return createForSpec(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s, labels: {vcluster.loft.sh/service: 'true', %s}},
  spec: {clusterIP: None}}`, c.namespace, c.name, labels)
}

// storeAsReleased creates a FleetCluster with the record that 0.2.0 gave it.
func (c *cluster) storeAsReleased(set clusterSet, kind, labels, spec string) {
	GinkgoHelper()
	var given map[string]string
	Expect(yaml.Unmarshal([]byte("{"+labels+"}"), &given)).To(Succeed())
	record := fmt.Sprintf(`{"object":{"kind":%q,"namespace":%q,"name":%q},"labels":%s}`,
		kind, c.namespace, c.name, must(json.Marshal(slices.Sorted(maps.Keys(given)))))
	fc := &v1alpha1.FleetCluster{}
	Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {namespace: %s, name: %s, labels: {fleetcluster.dev/set: %s, %s},
  annotations: {fleetcluster.dev/set: %s, fleetcluster.dev/set-record: %q}}, spec: {%s}}`,
		c.namespace, c.name, set.GetName(), labels, set.id(), record, spec), fc)).To(Succeed())
	Expect(k8s.Create(ctx, fc, client.FieldOwner("fleetcluster"))).To(Succeed())
}

// clusterSet is a FleetClusterSet. It is deleted at the end of the spec, before the hub is emptied.
type clusterSet struct{ client.Object }

// createSet takes the lines of a spec.
func createSet(spec ...string) clusterSet {
	GinkgoHelper()
	return clusterSet{createForSpec(`{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: %s, name: %s}, spec: {%s}}`,
		namespace, uniqueName("set"), strings.Join(spec, ", "))}
}

func (s clusterSet) id() string { return client.ObjectKeyFromObject(s).String() }

func (s clusterSet) get() *v1alpha1.FleetClusterSet {
	GinkgoHelper()
	set := &v1alpha1.FleetClusterSet{}
	Expect(k8s.Get(ctx, client.ObjectKeyFromObject(s), set)).To(Succeed())
	return set
}

// reports waits for Ready to have this reason at the current generation, and returns its message.
func (s clusterSet) reports(reason string) (message string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		set := s.get()
		ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady)
		g.Expect(ready).To(And(Not(BeNil()), HaveField("Reason", reason), HaveField("ObservedGeneration", set.Generation)), "%+v", set.Status)
		message = ready.Message
	}).Should(Succeed())
	return message
}

// reportsFor waits for status to name a cluster with this reason, and returns the message.
func (s clusterSet) reportsFor(c *cluster, reason string) string {
	GinkgoHelper()
	var found v1alpha1.ClusterProblem
	Eventually(s.get).Should(HaveField("Status.Problems", ContainElement(And(HaveField("Cluster", c.key().String()), HaveField("Reason", reason)), &found)))
	return found.Message
}

func (s clusterSet) counts(found, ready, waiting int32) {
	GinkgoHelper()
	Eventually(s.get).Should(HaveField("Status", And(
		HaveField("ObservedGeneration", s.get().Generation), HaveField("Found", found), HaveField("Ready", ready), HaveField("Waiting", waiting))))
}

// probedCluster reaches the fleet's API server through a relay, so that it can stop answering.
type probedCluster struct {
	*cluster
	down *atomic.Bool
}

func newProbedCluster() probedCluster {
	GinkgoHelper()
	c := newCluster()
	return probedCluster{c, &c.takeOwnAddress().Down}
}

func (c probedCluster) kubeconfig() secretData {
	GinkgoHelper()
	token, _ := fleetToken("")
	return kubeconfigFor(c.server, withToken(token), trustingFleet)
}

func (c probedCluster) answers() {
	GinkgoHelper()
	c.isDiscovered()
	c.reportsReachable(v1alpha1.ReasonAuthenticated)
}

// countsAsDestroyed waits until the cluster has been silent for --gone-after.
func (c probedCluster) countsAsDestroyed() {
	GinkgoHelper()
	Eventually(c.get).Should(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("counts as destroyed")))))
}
