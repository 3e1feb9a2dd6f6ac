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
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// slowJudgement is a protected cluster's new label, whose first judgement has outlasted its reconcile.
type slowJudgement struct {
	*WithT
	t        *testing.T
	rules    registration.Rules
	judge    *guard.Judge
	observed registration.Observation
	woken    chan types.NamespacedName
	// finish lets the first judgement end.
	finish chan struct{}
}

func newSlowJudgement(t *testing.T) *slowJudgement {
	s := &slowJudgement{
		WithT: NewWithT(t), t: t, rules: registration.Rules{ArgoCDNamespaces: []string{"argocd"}},
		woken: make(chan types.NamespacedName, 8), finish: make(chan struct{}),
	}
	s.judge = guard.NewJudge(s.rules, func(key types.NamespacedName) { s.woken <- key })
	fc := &v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "prod"}, Spec: v1alpha1.FleetClusterSpec{Protected: true}}
	s.observed = registration.Observation{FleetCluster: fc, Now: time.Now()}
	s.observed.Inputs.Connection = connection.Connection{Server: "https://prod.example.com", Credential: connection.Credential{Token: "t"}}
	s.observed.Current = s.rules.Preview(s.observed).Secret
	fc.Labels = map[string]string{"ring": "1"}

	s.Expect(s.decide(func() removal.Fleet {
		<-s.finish
		return removal.Fleet{}
	}).IsJudged()).To(BeFalse())
	return s
}

func (s *slowJudgement) decide(look func() removal.Fleet) registration.Decision {
	o := s.observed
	o.Judgements = s.judge.Judge(s.t.Context(), o, look)
	return s.rules.Decide(o)
}

func (s *slowJudgement) end() {
	close(s.finish)
	s.Eventually(s.woken, time.Minute).Should(Receive(Equal(s.observed.FleetCluster.Key())))
}

func noSets() removal.Fleet { return removal.Fleet{} }

func TestALateJudgementServesTheReconcileThatItBrings(t *testing.T) {
	s := newSlowJudgement(t)
	s.end()

	s.Expect(s.decide(noSets).Secret.Labels).To(HaveKey("ring"))
	s.Expect(s.woken).NotTo(Receive())
}

func TestNewsDuringAJudgementBringsAnother(t *testing.T) {
	s := newSlowJudgement(t)
	s.Expect(s.decide(noSets).IsJudged()).To(BeFalse())
	s.end()

	s.Expect(s.decide(noSets).IsJudged()).To(BeTrue())
	s.Expect(s.woken).To(Receive())
}

func TestALateJudgementIsDroppedIfTheApplicationSetsHaveChanged(t *testing.T) {
	s := newSlowJudgement(t)
	s.end()
	fleet := removal.Fleet{Clusters: impact.IndexClusters(nil)}
	fleet.Sets = append(fleet.Sets, impact.NewLiveSet(generate.Parse([]byte(`{"spec": {
		"generators": [{"clusters": {"selector": {"matchExpressions": [{"key": "ring", "operator": "DoesNotExist"},
			{"key": "argocd.argoproj.io/secret-type", "operator": "Exists"}]}}}],
		"template": {"metadata": {"name": "canary-{{name}}"}, "spec": {"destination": {"server": "{{server}}"}}}}}`)), nil))

	s.Eventually(func() *v1alpha1.Removal {
		decision := s.decide(func() removal.Fleet { return fleet })
		s.Expect(decision.Secret.Labels).NotTo(HaveKey("ring"))
		return decision.Removal
	}, time.Minute).Should(HaveValue(HaveField("State", v1alpha1.RemovalStateProtected)))
}
