package e2e_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const producerAccess = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s.%[2]s}
rules: [{apiGroups: [%[2]s], resources: [%[1]s], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s.%[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s.%[2]s}
subjects: [{kind: User, name: %[3]q}]
`

func letOperatorRead(resource, group string) {
	GinkgoHelper()
	Expect(world.Hub.Apply(ctx, fmt.Sprintf(producerAccess, resource, group, testenv.OperatorAccount.User()))).To(Succeed())
}

// cleanUpProducer shows the end of a producer's log after a failure. It must run before emptyTheHub, as a set
// would make its FleetClusters again.
func cleanUpProducer(producer *testenv.Process) {
	GinkgoHelper()
	if CurrentSpecReport().Failed() && producer != nil {
		lines := strings.Split(must(producer.Log()), "\n")
		GinkgoWriter.Println(strings.Join(lines[max(0, len(lines)-15):], "\n"))
		GinkgoWriter.Println(kubectl("get", "fleetclustersets", "--all-namespaces", "--output=wide"))
	}
	Expect(hub.DeleteAllOf(ctx, &v1alpha1.FleetClusterSet{}, client.InNamespace(harness.FleetNamespace))).To(Succeed())
}

// declareSet creates a set that passes on the labels that opt in to workloads, and returns a reader of its status.
func declareSet(spec v1alpha1.FleetClusterSetSpec) func() (v1alpha1.FleetClusterSetStatus, error) {
	GinkgoHelper()
	spec.CopyLabels = []string{"workloads.*"}
	set := &v1alpha1.FleetClusterSet{ObjectMeta: metav1.ObjectMeta{Namespace: harness.FleetNamespace, Name: uniqueName("set")}, Spec: spec}
	Expect(hub.Create(ctx, set)).To(Succeed())
	return statusOfSet(set.Name)
}

func statusOfSet(name string) func() (v1alpha1.FleetClusterSetStatus, error) {
	return func() (v1alpha1.FleetClusterSetStatus, error) {
		var current v1alpha1.FleetClusterSet
		err := hub.Get(ctx, client.ObjectKey{Namespace: harness.FleetNamespace, Name: name}, &current)
		return current.Status, err
	}
}

func haveCounts(found, ready, waiting int32) OmegaMatcher {
	return And(HaveField("Found", found), HaveField("Ready", ready), HaveField("Waiting", waiting), HaveField("Problems", BeEmpty()))
}

// registeredConfig returns the credentials that Argo CD has for the cluster.
func (c *cluster) registeredConfig() (clustersecret.Config, error) {
	secret, err := c.secret()
	if err != nil {
		return clustersecret.Config{}, err
	}
	config, _ := clustersecret.ConfigOf(secret)
	return config, nil
}

func objectOf(manifest string) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	return object
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}
