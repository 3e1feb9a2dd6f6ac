package differential

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// What can come of a change to one cluster.
const (
	accepted      = "accepted"
	duplicate     = "a duplicate name"
	invalid       = "an invalid name"
	stops         = "the set stops"
	duplicateEnds = "a duplicate ends"
	asBefore      = "it is refused as before"
	resumes       = "the set resumes"
)

// TestWePredictWhatTheControllerDoes has Argo CD reconcile a set before and after a change to one cluster.
// We generate only the part of the set that the change bears on.
func TestWePredictWhatTheControllerDoes(t *testing.T) {
	for major, release := range map[string]string{"v2": "2.14", "v3": "3.6"} {
		t.Run(major, func(t *testing.T) {
			t.Parallel()
			argoCD := startArgoCD(t, major)
			tally := map[string]int{}
			for seed := range *cases / 2 { // A reconcile is slow.
				c := appsettest.NewRandom(seed).Conflict()
				// The other clusters were there first. A set that they break is not this change's doing.
				others := slices.DeleteFunc(slices.Clone(c.Before), func(secret *corev1.Secret) bool { return secret == c.Was })
				start := argoCD.reconcile(t, c.Set, others, nil)
				if start.outcome() != accepted || reflect.DeepEqual(c.Was, c.Is) {
					continue
				}
				before := start
				if c.Was != nil {
					before = argoCD.reconcile(t, c.Set, c.Before, start.Applications)
				}
				after := argoCD.reconcile(t, c.Set, c.After, before.Applications)

				effect := predict(t, c, release, before)
				about := fmt.Sprintf("seed %d\nset: %s\nours: %s\ntheirs: %v", seed, toJSON(t, c.Set["spec"]), toJSON(t, effect), after.Conditions)
				tally[expectPredicted(NewWithT(t), effect, before, after, about)]++
			}
			t.Logf("Argo CD %s: %v", release, tally)
			for _, outcome := range []string{accepted, duplicate, invalid, stops, duplicateEnds, resumes} {
				NewWithT(t).Expect(tally[outcome]).To(BeNumerically(">", *cases/250), "too few cases of: %s", outcome)
			}
		})
	}
}

func (a argoCD) reconcile(t *testing.T, set appsettest.Object, secrets []*corev1.Secret, live []appsettest.Object) response {
	return a.generate(t, request{Set: set, Secrets: secrets, Reconcile: true, Live: live})
}

// outcome goes by the error that the controller reports on the set.
func (r response) outcome() string {
	for _, c := range r.Conditions {
		switch {
		case c.Type != "ErrorOccurred" || c.Status != "True":
		case strings.Contains(c.Message, "duplicate name"):
			return duplicate
		case strings.Contains(c.Message, "invalid name"):
			return invalid
		case strings.Contains(c.Message, "not unique"):
			return stops
		default:
			return c.Message
		}
	}
	return accepted
}

// specs returns those of the Applications, by name.
func (r response) specs() map[string]any {
	specs := map[string]any{}
	for _, a := range r.Applications {
		specs[template.TextAt(a, "metadata", "name")] = a["spec"]
	}
	return specs
}

func predict(t *testing.T, c appsettest.Conflict, release string, before response) impact.Effect {
	var live []impact.LiveApplication
	for _, a := range before.Applications {
		live = append(live, impact.LiveApplication{
			Name:        template.TextAt(a, "metadata", "name"),
			Destination: impact.Destination{Server: template.TextAt(a, "spec", "destination", "server")},
		})
	}
	set := generate.Parse(toJSON(t, c.Set))
	return impact.Compare(impact.Change{
		ArgoCD: generate.ArgoCD{Version: version.MustParseGeneric(release)},
		Before: generate.State{Clusters: c.Before},
		After:  generate.State{Clusters: c.After},
	}).Of(impact.NewLiveSet(set, live), set)
}

// expectPredicted returns the outcome that it has checked.
func expectPredicted(g Gomega, effect impact.Effect, before, after response, about string) string {
	switch {
	case before.outcome() == stops:
		g.Expect(effect.Unknown).To(ContainElement(HaveField("Fails", false)), about)
		if after.outcome() == stops {
			return asBefore
		}
		return resumes
	case after.outcome() == stops:
		g.Expect(effect.Unknown).To(ConsistOf(HaveField("Fails", true)), about)
		g.Expect(effect.Applications).To(BeEmpty(), about)
		g.Expect(after.specs()).To(Equal(before.specs()), about)
		return stops
	}
	g.Expect(effect.Unknown).To(BeEmpty(), about)
	expectSameActions(g, effect, before, after, about)

	switch {
	case after.outcome() == accepted:
		g.Expect(effect.Refusals).To(BeEmpty(), about)
	case after.outcome() == before.outcome():
		return asBefore
	case after.outcome() == duplicate:
		g.Expect(effect.Refusals).To(ContainElement(HaveField("Reason", impact.DuplicateName)), about)
	default:
		g.Expect(effect.Refusals).To(ContainElement(HaveField("Reason", impact.InvalidName)), about)
	}
	if before.outcome() == duplicate && after.outcome() == accepted {
		return duplicateEnds
	}
	return after.outcome()
}

// expectSameActions checks that we name all that the controller does, and that it does all that we are certain of.
func expectSameActions(g Gomega, effect impact.Effect, before, after response, about string) {
	were := before.specs()
	are := after.specs()
	done := sets.New[string]()
	for name := range sets.KeySet(were).Union(sets.KeySet(are)) {
		switch {
		case were[name] == nil:
			done.Insert(fmt.Sprint(impact.Added, " ", name))
		case are[name] == nil:
			done.Insert(fmt.Sprint(impact.Deleted, " ", name))
		case !reflect.DeepEqual(were[name], are[name]):
			done.Insert(fmt.Sprint(impact.Updated, " ", name))
		}
	}
	possible := sets.New[string]()
	certain := sets.New[string]()
	for _, change := range effect.Applications {
		action := fmt.Sprint(change.Action, " ", change.Name)
		possible.Insert(action)
		// An update of a name that stays a duplicate is not looked into.
		mayBeSkipped := change.Action == impact.Updated && before.outcome() == duplicate && after.outcome() == duplicate
		switch {
		case strings.Contains(change.Note, "puts that off"):
			g.Expect(are).To(HaveKey(change.Name), about)
		case !change.Uncertain && !mayBeSkipped:
			certain.Insert(action)
		}
	}
	g.Expect(done.Difference(possible)).To(BeEmpty(), "not predicted; "+about)
	g.Expect(certain.Difference(done)).To(BeEmpty(), "not done; "+about)
}
