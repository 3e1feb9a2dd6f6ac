package registration_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// BenchmarkRotation is all that the operator computes between reading a source and writing its token.
func BenchmarkRotation(b *testing.B) {
	rules, pki := registration.Rules{ArgoCDNamespaces: []string{"argocd"}}, sourcetest.NewPKI()
	var sources []map[string][]byte
	for range 2 {
		user := pki.User()
		user.Token = rand.Text()
		sources = append(sources, map[string][]byte{"kubeconfig": sourcetest.Kubeconfig(pki.Cluster("https://a.fleet.test"), user)})
	}
	o := registration.Observation{FleetCluster: &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "a"}}, Now: time.Now()}
	for i := 0; b.Loop(); i++ {
		o.Inputs.Connection, _, o.Inputs.ConnectionErr = rules.Connect(o.FleetCluster, sources[i%2])
		rules.PossibleClaims(o)
		decision := rules.Decide(o)
		if o.Current = decision.Secret; decision.Action == registration.ActionNone {
			b.Fatal(decision.Err())
		}
	}
}

// BenchmarkGuardedLabelChange is the proof that one cluster's new label is harmless.
func BenchmarkGuardedLabelChange(b *testing.B) {
	for _, clusters := range []int{1000, 10000} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			g, fleet := NewWithT(b), fleetOf(clusters)
			o := registration.Observation{FleetCluster: fleetCluster(), Inputs: inputs("t", nil), Now: now, Fleet: func() registration.Fleet { return fleet }}
			o.FleetCluster.Spec.Protected = true
			o.Current = registered(g, o.FleetCluster, o.Inputs)
			o.FleetCluster.Labels = pairs{"ring": "1"}
			var decision registration.Decision
			for b.Loop() {
				decision = rules.Decide(o)
			}
			g.Expect(decision.Secret.Labels).To(HaveKey("ring"))
		})
	}
}

// fleetOf has 100 ApplicationSets, of which five have made an Application for each cluster.
func fleetOf(clusters int) (fleet registration.Fleet) {
	for i := range 100 {
		fleet.Sets = append(fleet.Sets, applications.LiveSet{Set: setSelecting(fmt.Sprint("set-", i))})
	}
	for i := range clusters {
		name := fmt.Sprint("cluster-", i)
		secret := appsettest.Cluster(name)
		for j := range 5 {
			set := &fleet.Sets[(5*i+j)%len(fleet.Sets)]
			secret.Labels[set.Name] = "on"
			set.Applications = set.Applications.Update(nil, []impact.LiveApplication{{
				Name: set.Name + "-" + name, Destination: impact.Destination{Server: appsettest.Server(name)}, Cascades: true,
			}})
		}
		fleet.Clusters = append(fleet.Clusters, secret)
	}
	return fleet
}
