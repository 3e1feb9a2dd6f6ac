package registration_test

import (
	"crypto/rand"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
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
