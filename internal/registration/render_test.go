package registration_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

type pairs = map[string]string

var (
	rules = registration.Rules{ArgoCDNamespaces: []string{"argocd"}}
	now   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

func fleetCluster() *v1alpha1.FleetCluster {
	return &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"},
		Spec:       v1alpha1.FleetClusterSpec{InventoryRef: &v1alpha1.InventoryReference{Name: "prod"}},
	}
}

func inputs(token string, labels pairs) registration.Inputs {
	return registration.Inputs{
		Connection: connection.Connection{Server: "https://prod.example.com", Credential: connection.Credential{Token: token}},
		Inventory:  inventory.Inventory{Labels: labels, Sections: []string{"workloads"}},
	}
}

// render returns the Secret that the FleetCluster ends up with, and what is not as declared.
func render(fc *v1alpha1.FleetCluster, in registration.Inputs, current *corev1.Secret, at time.Time) (*corev1.Secret, error) {
	decision := rules.Preview(registration.Observation{FleetCluster: fc, Inputs: in, Current: current, Now: at})
	return decision.Secret, decision.Err()
}

func registered(g Gomega, fc *v1alpha1.FleetCluster, in registration.Inputs) *corev1.Secret {
	secret, err := render(fc, in, nil, now)
	g.Expect(err).NotTo(HaveOccurred())
	return secret
}

func tokenOf(secret *corev1.Secret) string {
	config, _ := clustersecret.ConfigOf(secret)
	return config.BearerToken
}

// Whatever the order of edits and faults, the Secret has the last good value of each input, and a second reconcile writes nothing.
func TestEachInputKeepsItsLastGoodValue(t *testing.T) {
	labels := rapid.MapOf(rapid.SampledFrom([]string{"workloads.a", "workloads.b", "workloads.c"}), rapid.SampledFrom([]string{"x", "y"}))
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		fc, good := fleetCluster(), inputs("0", nil)
		secret := registered(g, fc, good)
		for step := range 10 {
			fc.Labels = labels.Draw(t, "metadata")
			in := inputs(rapid.SampledFrom([]string{"0", "1", "2"}).Draw(t, "token"), labels.Draw(t, "inventory"))
			if rapid.Bool().Draw(t, "source is broken") {
				in.Connection, in.ConnectionErr = connection.Connection{}, problem.New(v1alpha1.ReasonSourceInvalid, "broken")
			} else {
				good.Connection = in.Connection
			}
			if rapid.Bool().Draw(t, "inventory is broken") {
				in.Inventory, in.InventoryErr = inventory.Inventory{}, problem.New(v1alpha1.ReasonInventoryInvalid, "broken")
			} else {
				good.Inventory = in.Inventory
			}

			at := now.Add(time.Duration(step) * time.Hour)
			next, err := render(fc, in, secret, at)
			g.Expect(err != nil).To(Equal(in.ConnectionErr != nil || in.InventoryErr != nil))
			fresh := registered(g, fc, good)
			if in.InventoryErr == nil {
				g.Expect(next.Labels).To(Equal(fresh.Labels))
			}
			for key := range fresh.Labels {
				g.Expect(next.Labels).To(HaveKey(key))
			}
			g.Expect(next.Data).To(Equal(fresh.Data))

			again, _ := render(fc, in, next, at.Add(time.Minute))
			g.Expect(clustersecret.Changes(next, again)).To(BeEmpty())
			secret = next
		}
	})
}

func TestBadMetadataStopsNoRotation(t *testing.T) {
	for name, spoil := range map[string]func(*v1alpha1.FleetCluster){
		"a mistyped key": func(fc *v1alpha1.FleetCluster) { fc.Spec.Labels = map[string]v1alpha1.LabelValue{"ti er": "gold"} },
		"oversized annotations": func(fc *v1alpha1.FleetCluster) {
			fc.Spec.Annotations = map[string]v1alpha1.AnnotationValue{"large": v1alpha1.AnnotationValue(strings.Repeat("a", 256<<10))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			fc := fleetCluster()
			fc.Spec.Labels = map[string]v1alpha1.LabelValue{"tier": "gold"}
			before := registered(g, fc, inputs("old", nil))

			spoil(fc)
			after, err := render(fc, inputs("new", nil), before, now)
			g.Expect(err).To(HaveOccurred())
			g.Expect(tokenOf(after)).To(Equal("new"))
			g.Expect(after.Labels).To(Equal(before.Labels))
			g.Expect(after.Annotations).NotTo(HaveKey("large"))
		})
	}
}

func TestALabelOnItsWayToAFaultyOriginStays(t *testing.T) {
	g := NewWithT(t)
	fc, in := fleetCluster(), inputs("t", nil)
	fc.Labels = pairs{"workloads.a": "deployed"}
	before := registered(g, fc, in)

	fc.Labels, in.InventoryErr = pairs{"added": "yes"}, problem.New(v1alpha1.ReasonInventoryInvalid, "not there yet")
	after, _ := render(fc, in, before, now)
	g.Expect(after.Labels).To(And(HaveKey("workloads.a"), HaveKey("added")))
}

func TestCutInventoryIsNoticedWithoutTheSecret(t *testing.T) {
	g := NewWithT(t)
	fc, in := fleetCluster(), inputs("t", nil)
	fc.Status.InventorySections, in.Inventory.Sections = []string{"workloads"}, nil

	secret, err := render(fc, in, nil, now)
	g.Expect(secret).To(BeNil())
	g.Expect(problem.Reason(err)).To(Equal(v1alpha1.ReasonInventoryInvalid))
}

func TestARetainedCredentialGetsNoNewScope(t *testing.T) {
	g := NewWithT(t)
	fc := fleetCluster()
	before := registered(g, fc, inputs("t", nil))

	fc.Spec.Project = "another"
	after, _ := render(fc, registration.Inputs{ConnectionErr: problem.New(v1alpha1.ReasonSourceNotFound, "no")}, before, now)
	g.Expect(after.Data).To(Equal(before.Data))
}

func TestACopyOfOurSecretIsNotOurs(t *testing.T) {
	g := NewWithT(t)
	fc := fleetCluster()
	original := registered(g, fc, inputs("t", nil))
	duplicate := original.DeepCopy()
	duplicate.Name = "a-copy"
	g.Expect(clustersecret.Choose(fc, "argocd", []*corev1.Secret{duplicate, original})).To(BeIdenticalTo(original))
	g.Expect(clustersecret.Choose(fc, "argocd", []*corev1.Secret{duplicate})).To(BeNil())

	original.Annotations[v1alpha1.OwnerAnnotation] = "other/prod"
	g.Expect(clustersecret.Choose(fc, "argocd", []*corev1.Secret{original})).To(BeNil())
}
