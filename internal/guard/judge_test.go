package guard_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// canaries loses a cluster that gets the label ring. pairs does too, and has an Application for each pair of clusters.
var (
	canaries = setOf(withoutRing)
	pairs    = setOf(`{"matrix": {"generators": [` + withoutRing + `, {"clusters": {"selector": {"matchLabels": {"edge": "yes"}}}}]}}`)
	others   = setOf(`{"clusters": {"selector": {"matchLabels": {"other": "yes"}}}}`)
)

const withoutRing = `{"clusters": {"selector": {"matchExpressions": [{"key": "ring", "operator": "DoesNotExist"}]}}}`

func setOf(generator string) impact.LiveSet {
	return impact.NewLiveSet(generate.Parse([]byte(`{"spec": {"goTemplate": true, "generators": [`+generator+`],
		"template": {"metadata": {"name": "app-{{.name}}"}, "spec": {"destination": {"server": "{{.server}}"}}}}}`)), nil)
}

func withApplication(set impact.LiveSet) impact.LiveSet {
	return impact.NewLiveSet(set.Set, []impact.LiveApplication{{Name: "app-prod", Destination: impact.Destination{Name: "prod"}}})
}

func fleetOf(clustersVersion int64, sets ...impact.LiveSet) removal.Fleet {
	return removal.Fleet{SetsView: applications.SetsView{Sets: sets}, Clusters: impact.IndexClusters(nil), ClustersVersion: clustersVersion}
}

func TestWhenALateJudgementIsUsed(t *testing.T) {
	for name, test := range map[string]struct {
		then, now removal.Fleet
		ring      string
		used      bool
	}{
		"nothing has changed":                       {fleetOf(1, canaries), fleetOf(1, canaries), "1", true},
		"the cluster has changed again":             {fleetOf(1, canaries), fleetOf(1, canaries), "2", false},
		"there is a new set":                        {fleetOf(1, others), fleetOf(1, others, canaries), "1", false},
		"a set was edited":                          {fleetOf(1, others), fleetOf(1, canaries), "1", false},
		"an affected set has other Applications":    {fleetOf(1, withApplication(canaries)), fleetOf(1, canaries), "1", false},
		"an unaffected set has other Applications":  {fleetOf(1, others), fleetOf(1, withApplication(others)), "1", true},
		"another cluster has changed":               {fleetOf(1, canaries), fleetOf(2, canaries), "1", true},
		"another cluster has changed, for a matrix": {fleetOf(1, pairs), fleetOf(2, pairs), "1", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, rules := NewWithT(t), registration.Rules{ArgoCDNamespaces: []string{"argocd"}}
			fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "prod"}, Spec: v1alpha1.FleetClusterSpec{Protected: true}}
			o := registration.Observation{FleetCluster: fc, Now: time.Now()}
			o.Inputs.Connection = connection.Connection{Server: "https://prod.example.com", Credential: connection.Credential{Token: "t"}}
			o.Current = rules.Preview(o).Secret
			woken, turn := make(chan types.NamespacedName, 2), make(chan removal.Fleet, 1)
			judge := guard.NewJudge(rules, func(key types.NamespacedName) { woken <- key })
			// Each look at the fleet takes until the test gives it one, so a new job never ends in time.
			isJudged := func() bool {
				o.Judgements = judge.Judge(t.Context(), o, func() removal.Fleet { return <-turn })
				return rules.Decide(o).IsJudged()
			}
			defer close(turn)

			fc.Labels = map[string]string{"ring": "1"}
			g.Expect(isJudged()).To(BeFalse())
			g.Expect(isJudged()).To(BeFalse(), "while it is under way")
			turn <- test.then
			g.Eventually(woken, time.Minute).Should(Receive(Equal(fc.Key())))

			fc.Labels["ring"] = test.ring
			turn <- test.now
			g.Expect(isJudged()).To(Equal(test.used))
			if test.used {
				turn <- test.now
				g.Expect(isJudged()).To(BeTrue(), "in the next reconcile too")
			}
		})
	}
}
