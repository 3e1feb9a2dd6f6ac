package e2e_test

import (
	"bytes"
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// cluster is one FleetCluster and its inputs, which share its name.
type cluster struct {
	name  string
	plane *testenv.ControlPlane
	// server is the address in its source.
	server string
	relay  *testenv.Relay
	// adopts names its Argo CD Secret, if the operator did not create that.
	adopts string
}

type edit = func(*v1alpha1.FleetCluster)

// newCluster picks a name, and an address that Argo CD has never seen. It creates nothing.
func newCluster(plane *testenv.ControlPlane) *cluster {
	c := &cluster{name: uniqueName("cluster"), plane: plane}
	c.takeNewAddress()
	return c
}

// newOwnCluster is newCluster for the cluster that Argo CD runs on.
func newOwnCluster() *cluster {
	return &cluster{name: uniqueName("hub"), plane: world.Hub, server: "https://kubernetes.default.svc"}
}

// registeredCluster returns a cluster that is Ready, with an administrator's certificate.
func registeredCluster(plane *testenv.ControlPlane, edits ...edit) *cluster {
	GinkgoHelper()
	c := newCluster(plane)
	c.provideCertificate()
	c.declare(edits...)
	c.becomesReady()
	return c
}

func (c *cluster) takeNewAddress() {
	c.relay = must(c.plane.NewRelay())
	c.server = c.relay.Server
	DeferCleanup(c.relay.Close)
}

func (c *cluster) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: harness.FleetNamespace, Name: c.name}
}

func (c *cluster) source() *corev1.Secret       { return &corev1.Secret{ObjectMeta: c.meta()} }
func (c *cluster) inventory() *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: c.meta()} }

func (c *cluster) provide(kubeconfig []byte) {
	GinkgoHelper()
	source := c.source()
	put(source, func() {
		source.Data = map[string][]byte{"kubeconfig": bytes.ReplaceAll(kubeconfig, []byte(c.plane.Server), []byte(c.server))}
	})
}

func (c *cluster) provideCertificate() {
	GinkgoHelper()
	c.provide(must(c.plane.CertificateKubeconfig(must(c.plane.ClientCertificate(c.name, testenv.AdminGroup)))))
}

// provideToken puts the token of a new account in the source. It may do anything in namespace, or everywhere for "".
func (c *cluster) provideToken(namespace string) testenv.Account {
	GinkgoHelper()
	account := testenv.Account{Namespace: metav1.NamespaceDefault, Name: uniqueName("deployer")}
	Expect(c.plane.MakeAdmin(ctx, account, namespace)).To(Succeed())
	c.provide(must(c.plane.TokenKubeconfig(must(c.plane.Token(ctx, account)))))
	return account
}

func (c *cluster) provideInventory(file string) {
	GinkgoHelper()
	inventory := c.inventory()
	put(inventory, func() { inventory.Data = map[string]string{"cluster.yaml": file} })
}

func (c *cluster) manifest(edits ...edit) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{ObjectMeta: c.meta()}
	fc.Spec.SecretRef = &v1alpha1.SecretReference{Name: c.name}
	for _, apply := range edits {
		apply(fc)
	}
	return fc
}

func (c *cluster) declare(edits ...edit) {
	GinkgoHelper()
	Expect(hub.Create(ctx, c.manifest(edits...))).To(Succeed())
}

func (c *cluster) update(change edit) {
	GinkgoHelper()
	fc := c.manifest()
	put(fc, func() { change(fc) })
}

func (c *cluster) delete() {
	GinkgoHelper()
	Expect(hub.Delete(ctx, c.manifest())).To(Succeed())
}

func (c *cluster) disappears() {
	GinkgoHelper()
	disappears(c.manifest())
}

// reports waits for Ready to have a reason at the current generation, and returns its message.
func (c *cluster) reports(reason string) (message string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		fc := c.manifest()
		g.Expect(reload(fc)).To(Succeed())
		ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
		g.Expect(ready).To(And(HaveField("Reason", reason), HaveField("ObservedGeneration", fc.Generation)))
		message = ready.Message
	}).Should(Succeed())
	return message
}

func (c *cluster) becomesReady() {
	GinkgoHelper()
	c.reports(v1alpha1.ReasonReconciled)
}

// settle returns once the operator has finished a reconcile that began after the call.
func (c *cluster) settle() {
	GinkgoHelper()
	c.touch()
	c.becomesReady()
}

// touch makes reports wait for a reconcile that begins after the call.
func (c *cluster) touch() {
	GinkgoHelper()
	c.update(func(fc *v1alpha1.FleetCluster) {
		// Spelling out the detected key, or leaving it out again, makes a new generation of the same meaning.
		fc.Spec.SecretRef.Key = map[string]string{"": "kubeconfig"}[fc.Spec.SecretRef.Key]
	})
}

// awaitCondition waits for one to be true.
func (c *cluster) awaitCondition(condition string) {
	GinkgoHelper()
	Eventually(func() ([]metav1.Condition, error) {
		fc := c.manifest()
		err := reload(fc)
		return fc.Status.Conditions, err
	}).WithTimeout(fleetTimeout).Should(ContainElement(And(HaveField("Type", condition), HaveField("Status", metav1.ConditionTrue))))
}

func (c *cluster) secretName() string {
	return cmp.Or(c.adopts, clustersecret.SecretName(c.manifest().Key()))
}

// secret returns its Argo CD Secret.
func (c *cluster) secret() (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.ArgoCDNamespace, Name: c.secretName()}}
	if err := reload(secret); err != nil {
		return nil, err
	}
	return secret, nil
}

func withInventory(fc *v1alpha1.FleetCluster) {
	fc.Spec.InventoryRef = &v1alpha1.InventoryReference{Name: fc.Name}
}

func withPolicy(policy v1alpha1.DeletionPolicy) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.DeletionPolicy = policy }
}

func limitedTo(namespace string) edit {
	return func(fc *v1alpha1.FleetCluster) { fc.Spec.Namespaces = []string{namespace} }
}

func inCluster(fc *v1alpha1.FleetCluster) { fc.Spec.SecretRef, fc.Spec.InCluster = nil, true }

func reload(object client.Object) error {
	return hub.Get(ctx, client.ObjectKeyFromObject(object), object)
}

// put creates or updates an object, and tries again if someone else wrote first.
func put(object client.Object, change func()) {
	GinkgoHelper()
	Eventually(func() error {
		_, err := controllerutil.CreateOrUpdate(ctx, hub, object, func() error { change(); return nil })
		return err
	}).Should(Succeed())
}

func disappears(object client.Object) {
	GinkgoHelper()
	Eventually(reload).WithArguments(object).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}
