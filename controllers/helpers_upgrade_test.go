package controllers_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/release"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func releasedTree(version release.Version) release.Tree { return must(release.Released(ctx, version)) }

func todaysTree() release.Tree { return must(release.Current(ctx)) }

// startVersion gives the spec its own hub and the namespace "fleet", under one version's CRDs, RBAC and operator.
func startVersion(tree release.Tree, flags ...string) {
	GinkgoHelper()
	startOwnHub()
	namespace = "fleet"
	for _, each := range []string{namespace, firstArgoCD, testenv.OperatorNamespace} {
		Expect(hub.CreateNamespace(ctx, each)).To(Succeed())
	}
	Expect(hub.InstallStandIns(ctx, testenv.ArgoCDCRDs...)).To(Succeed())
	installFrom(tree)
	replaceOperator(testenv.OperatorOptions{Binary: tree.Binary, Flags: flags})
}

// installFrom applies a version's CRDs and RBAC.
func installFrom(tree release.Tree) {
	GinkgoHelper()
	for _, folder := range []string{"rbac", "crd"} {
		kubectl("apply", "--kustomize", filepath.Join(tree.Dir, "config", folder))
	}
	Expect(hub.AwaitCRDs(ctx)).To(Succeed())
}

// dialledCluster is clusterNamed, for a cluster that answers.
func dialledCluster(name string) *cluster {
	GinkgoHelper()
	c := clusterNamed(name)
	c.takeOwnAddress()
	return c
}

// registerAs is register with a credential of the caller's choice.
func (c *cluster) registerAs(login kubeconfigEdit, edits ...edit) *cluster {
	GinkgoHelper()
	c.provide(kubeconfigFor(c.server, login))
	c.declare(edits...)
	c.becomesReady()
	return c
}

// asAdmin logs in with a new token that may do anything on the fleet.
func asAdmin() kubeconfigEdit {
	GinkgoHelper()
	token, _ := fleetToken("")
	return withToken(token)
}

// handMade creates a working cluster Secret for the cluster, as a person would, with an administrator's token.
func (c *cluster) handMade(edits ...func(*corev1.Secret)) *corev1.Secret {
	GinkgoHelper()
	token, _ := fleetToken("")
	working := func(s *corev1.Secret) {
		s.Name = c.name
		s.Labels["legacy"] = "kept"
		s.Data["config"] = must(json.Marshal(argoConfig{BearerToken: token, TLS: argoTLS{CAData: fleet.CA}}))
	}
	return registerByHand(c.name, c.server, slices.Insert(edits, 0, working)...)
}

func (c *cluster) offered(s *corev1.Secret) {
	s.Annotations[v1alpha1.AdoptAnnotation] = c.key().String()
}

// synced is an Application that Argo CD has deployed.
func synced(u *unstructured.Unstructured) {
	u.Object["status"] = map[string]any{"controllerNamespace": firstArgoCD, "history": []any{map[string]any{"id": int64(0)}}}
}

// leftovers are what a release left on the hub.
type leftovers struct {
	secrets  map[string]corev1.Secret
	clusters []v1alpha1.FleetCluster
}

// replaceBinary stops the released operator, and returns once today's has reconciled every FleetCluster.
// Requests are recorded from its start.
func replaceBinary(flags ...string) leftovers {
	GinkgoHelper()
	stopOperator()
	var list v1alpha1.FleetClusterList
	Expect(k8s.List(ctx, &list)).To(Succeed())
	left := leftovers{secrets: secretsByName(), clusters: list.Items}

	forgetRequests()
	replaceOperator(testenv.OperatorOptions{Flags: flags})
	for _, fc := range left.clusters {
		// A reconcile that finds nothing to do leaves no trace in the API, only a metric.
		series := fmt.Sprintf("fleetcluster_registered{name=%q,namespace=%q}", fc.Name, fc.Namespace)
		Eventually(operator.Metric).WithArguments(ctx, series).Should(BeElementOf(0.0, 1.0))
	}
	return left
}

// secretsByName returns Argo CD's Secrets, by the cluster's name.
func secretsByName() map[string]corev1.Secret {
	GinkgoHelper()
	all := registrations()
	byName := map[string]corev1.Secret{}
	for _, secret := range all {
		byName[string(secret.Data["name"])] = secret
	}
	Expect(byName).To(HaveLen(len(all)), "a cluster is registered twice")
	return byName
}

// attemptedWrites returns each attempt to write an Argo CD Secret, whether or not it succeeded.
func attemptedWrites() []testenv.Request {
	GinkgoHelper()
	return requests(func(r testenv.Request) bool {
		return r.IsWrite() && r.Resource == "secrets" && r.Namespace == firstArgoCD
	})
}
