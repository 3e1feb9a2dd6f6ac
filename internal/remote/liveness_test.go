package remote

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// probedFleet plays the probes of clusters whose server is their name.
type probedFleet struct {
	*liveness
	now time.Time
}

func newProbedFleet(history check.History, names ...string) *probedFleet {
	f := &probedFleet{liveness: newLiveness(5 * time.Minute), now: time.Unix(1e9, 0)}
	for _, name := range names {
		history.Server = name
		f.follow(types.NamespacedName{Name: name}, history)
	}
	return f
}

// probe lets time pass, probes some clusters with one result, and returns the last one's liveness.
func (f *probedFleet) probe(after time.Duration, reason string, names ...string) (state check.Liveness) {
	f.now = f.now.Add(after)
	for _, name := range names {
		f.note(types.NamespacedName{Name: name}, name, connection.ProbeResult{Reason: reason}, f.now, f.now)
		_, state = f.of(types.NamespacedName{Name: name})
	}
	return state
}

const (
	refused = v1alpha1.ReasonConnectionRefused
	denied  = v1alpha1.ReasonUnauthorized
)

func TestSilenceCountsOnceItHasLasted(t *testing.T) {
	g, f := NewWithT(t), newProbedFleet(check.History{}, "a")
	g.Expect(f.probe(time.Hour, refused, "a", "a")).To(Equal(check.LivenessNeverAnswered))
	g.Expect(f.probe(0, denied, "a")).To(Equal(check.LivenessAnswers))

	f.probe(0, refused, "a")
	f.probe(4*time.Minute, denied, "a")
	f.probe(0, refused, "a")
	g.Expect(f.probe(4*time.Minute, refused, "a")).To(Equal(check.LivenessSilent), "an answer starts the count again")
	g.Expect(f.probe(time.Minute, refused, "a")).To(Equal(check.LivenessGone))

	state, _ := f.since(types.NamespacedName{Name: "a"}, f.now.Add(time.Second))
	g.Expect(state).To(Equal(check.LivenessPending), "an old result answers no new question")
	g.Expect(f.probe(time.Second, denied, "a")).To(Equal(check.LivenessAnswers))
}

func TestAFreshResultIsOfAProbeThatWasAskedFor(t *testing.T) {
	g, f := NewWithT(t), newProbedFleet(check.History{}, "a")
	fresh := func(after time.Duration) check.Liveness {
		f.now = f.now.Add(after)
		state, _ := f.fresh(types.NamespacedName{Name: "a"}, f.now)
		return state
	}
	f.probe(0, denied, "a")
	g.Expect(fresh(time.Second)).To(Equal(check.LivenessPending), "an old result answers no new question")
	f.probe(-time.Millisecond, denied, "a")
	g.Expect(fresh(time.Second)).To(Equal(check.LivenessPending), "that probe was under way already")
	f.probe(0, denied, "a")
	g.Expect(fresh(time.Second)).To(Equal(check.LivenessAnswers))
	g.Expect(fresh(0)).To(Equal(check.LivenessPending), "a result is given once")

	f.probe(0, denied, "a")
	g.Expect(fresh(freshFor)).To(Equal(check.LivenessPending), "nobody came for it in time")
	f.probe(0, denied, "a")
	f.probe(time.Second, refused, "a")
	g.Expect(fresh(0)).To(Equal(check.LivenessPending), "a later probe found otherwise")
}

func TestSilenceAlongWithMostOthersDoesNotCount(t *testing.T) {
	g, f := NewWithT(t), newProbedFleet(check.History{}, "a", "b", "c")
	f.probe(0, denied, "a", "b", "c")
	f.probe(time.Minute, refused, "a")
	g.Expect(f.probe(time.Hour, refused, "a")).To(Equal(check.LivenessSilent), "the others have not been heard from")
	g.Expect(f.probe(time.Hour, refused, "b", "c", "a")).To(Equal(check.LivenessSilent))

	f.probe(time.Hour, denied, "b")
	g.Expect(f.probe(time.Second, refused, "a")).To(Equal(check.LivenessSilent), "the hub's outage is not held against it")
	f.probe(time.Minute, denied, "b")
	g.Expect(f.probe(4*time.Minute, refused, "a")).To(Equal(check.LivenessGone))
}

func TestSilenceOutlastsARestart(t *testing.T) {
	g, f := NewWithT(t), newProbedFleet(check.History{Answered: true, SilentSince: time.Unix(1e9, 0)}, "a")

	g.Expect(f.probe(5*time.Minute, refused, "a")).To(Equal(check.LivenessSilent), "other clusters may not be followed yet")
	g.Expect(f.probe(secondOpinion, refused, "a")).To(Equal(check.LivenessGone))
}
