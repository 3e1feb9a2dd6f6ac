package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// firstToken is the credential that a cluster starts with.
const firstToken = "first-token"

// cluster is one FleetCluster and its inputs. Its source Secret and its inventory ConfigMap share its name.
type cluster struct {
	namespace, name string
	// server is what the source says. Nothing dials it.
	server          string
	sourceNamespace string
}

// edit changes a FleetCluster.
type edit = func(*v1alpha1.FleetCluster)

// newCluster picks a name and a server, and creates nothing.
func newCluster() *cluster { return clusterNamed(uniqueName("cluster")) }

func clusterNamed(name string) *cluster {
	return &cluster{namespace: namespace, name: name, server: "https://" + name + ".fleet.test", sourceNamespace: namespace}
}

// registeredCluster returns a cluster that is Ready.
func registeredCluster(edits ...edit) *cluster {
	GinkgoHelper()
	c := newCluster()
	c.register(edits...)
	return c
}

func (c *cluster) key() client.ObjectKey {
	return client.ObjectKey{Namespace: c.namespace, Name: c.name}
}

func (c *cluster) register(edits ...edit) {
	GinkgoHelper()
	c.provideToken(firstToken)
	c.declare(edits...)
	c.becomesReady()
}

func (c *cluster) manifest(edits ...edit) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name},
		Spec:       v1alpha1.FleetClusterSpec{SecretRef: &v1alpha1.SecretReference{Name: c.name}},
	}
	if c.sourceNamespace != c.namespace {
		fc.Spec.SecretRef.Namespace = c.sourceNamespace
	}
	for _, apply := range edits {
		apply(fc)
	}
	return fc
}

// declare creates the FleetCluster.
func (c *cluster) declare(edits ...edit) {
	GinkgoHelper()
	Expect(k8s.Create(ctx, c.manifest(edits...))).To(Succeed())
}

func (c *cluster) get() *v1alpha1.FleetCluster {
	GinkgoHelper()
	fc := &v1alpha1.FleetCluster{}
	Expect(k8s.Get(ctx, c.key(), fc)).To(Succeed())
	return fc
}

func (c *cluster) update(change edit) {
	GinkgoHelper()
	Expect(c.tryUpdate(change)).To(Succeed())
}

// patch applies a merge patch that is written in YAML.
func (c *cluster) patch(change string) {
	GinkgoHelper()
	patch(c.manifest(), change)
}

func (c *cluster) tryUpdate(change edit) error { return modify(c.key(), change) }

// delete asks for the FleetCluster's deletion, and does not wait for it.
func (c *cluster) delete() {
	GinkgoHelper()
	Expect(k8s.Delete(ctx, c.manifest())).To(Succeed())
}

func (c *cluster) disappears() {
	GinkgoHelper()
	Eventually(k8s.Get).WithArguments(ctx, c.key(), &v1alpha1.FleetCluster{}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

// reports waits for Ready to have this reason at the current generation, and returns its message.
func (c *cluster) reports(reason string) (message string) {
	GinkgoHelper()
	status := metav1.ConditionFalse
	if reason == v1alpha1.ReasonReconciled {
		status = metav1.ConditionTrue
	}
	Eventually(func(g Gomega) {
		fc := c.get()
		ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
		g.Expect(ready).NotTo(BeNil(), "%s has no Ready condition", c.name)
		g.Expect(ready.Reason).To(Equal(reason), ready.Message)
		g.Expect(ready.Status).To(Equal(status))
		g.Expect(ready.ObservedGeneration).To(Equal(fc.Generation))
		message = ready.Message
	}).Should(Succeed())
	return message
}

func (c *cluster) becomesReady() {
	GinkgoHelper()
	c.reports(v1alpha1.ReasonReconciled)
}

// condition returns a condition, or an empty one until status describes the present generation.
func (c *cluster) condition(conditionType string) metav1.Condition {
	GinkgoHelper()
	fc := c.get()
	condition := meta.FindStatusCondition(fc.Status.Conditions, conditionType)
	if condition == nil || fc.Status.ObservedGeneration != fc.Generation {
		return metav1.Condition{}
	}
	return *condition
}

func (c *cluster) isRegistered() bool {
	GinkgoHelper()
	return meta.IsStatusConditionTrue(c.get().Status.Conditions, v1alpha1.ConditionRegistered)
}

// settle returns once the operator has finished a reconcile that began after the call, so that what has not happened
// by then is known not to happen. It makes a new generation of the same meaning, by spelling out or leaving out the
// default deletion policy, and waits to see that observed.
func (c *cluster) settle() {
	GinkgoHelper()
	c.update(func(fc *v1alpha1.FleetCluster) {
		switch fc.Spec.DeletionPolicy {
		case "":
			fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
		case v1alpha1.DeletionPolicyDelete:
			fc.Spec.DeletionPolicy = ""
		default:
			Fail("settle needs the default deletion policy")
		}
	})
	generation := c.get().Generation
	Eventually(c.get).Should(HaveField("Status.ObservedGeneration", generation))
}

// events returns the cluster's events as "Type Reason", oldest first. A repeated event appears twice.
func (c *cluster) events() []string {
	GinkgoHelper()
	var list eventsv1.EventList
	Expect(k8s.List(ctx, &list, client.InNamespace(c.namespace), client.MatchingFields{"regarding.name": c.name})).To(Succeed())
	slices.SortFunc(list.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	var events []string
	for _, event := range list.Items {
		events = append(events, event.Type+" "+event.Reason)
		if event.Series != nil {
			events = append(events, event.Type+" "+event.Reason)
		}
	}
	return events
}

func (c *cluster) source() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.sourceNamespace, Name: c.name}}
}

// provide creates the source Secret, or replaces its data.
func (c *cluster) provide(data secretData) {
	GinkgoHelper()
	put(c.source(), func(s *corev1.Secret) { s.Data = data })
}

func (c *cluster) provideToken(token string) {
	GinkgoHelper()
	c.provide(kubeconfigFor(c.server, withToken(token)))
}

func (c *cluster) removeSource() {
	GinkgoHelper()
	Expect(k8s.Delete(ctx, c.source())).To(Succeed())
}

func (c *cluster) inventory() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name}}
}

// provideInventory creates or replaces the inventory file.
func (c *cluster) provideInventory(file string) {
	GinkgoHelper()
	put(c.inventory(), func(cm *corev1.ConfigMap) { cm.Data = map[string]string{"cluster.yaml": file} })
}

func withInventory(fc *v1alpha1.FleetCluster) {
	fc.Spec.InventoryRef = &v1alpha1.InventoryReference{Name: fc.Name}
}

// withSpec sets the fields of the spec that are given, as the inside of a YAML mapping.
func withSpec(fields string) edit {
	return func(fc *v1alpha1.FleetCluster) {
		Expect(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &fc.Spec)).To(Succeed())
	}
}

func withName(name string) edit { return func(fc *v1alpha1.FleetCluster) { fc.Spec.Name = name } }

type specLabels = map[string]v1alpha1.LabelValue

func withLabels(labels specLabels) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Labels = labels }
}

func withConnection(connection v1alpha1.Connection) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Connection = &connection }
}

func inArgoCD(namespace string) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.ArgoCDNamespace = namespace }
}

func orphaning(fc *v1alpha1.FleetCluster) { fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyOrphan }

func waitingForApplications(fc *v1alpha1.FleetCluster) {
	fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyWaitForApplications
}

func suspended(fc *v1alpha1.FleetCluster) { fc.Spec.Suspend = true }

func resumed(fc *v1alpha1.FleetCluster) { fc.Spec.Suspend = false }

// object is a pointer to a Kubernetes type.
type object[T any] interface {
	*T
	client.Object
}

// modify changes a stored object, trying again if the operator wrote to it meanwhile.
func modify[T any, P object[T]](key client.ObjectKey, change func(P)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := P(new(T))
		if err := k8s.Get(ctx, key, stored); err != nil {
			return err
		}
		change(stored)
		return k8s.Update(ctx, stored)
	})
}

// put changes a stored object, or creates it from blank.
func put[T any, P object[T]](blank P, change func(P)) {
	GinkgoHelper()
	err := modify(client.ObjectKeyFromObject(blank), change)
	if apierrors.IsNotFound(err) {
		change(blank)
		err = k8s.Create(ctx, blank)
	}
	Expect(err).NotTo(HaveOccurred())
}
