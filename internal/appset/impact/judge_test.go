package impact_test

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// changeOne returns another version of a cluster Secret, which mostly differs in one key. It is nil if that goes.
func changeOne(r *appsettest.Random, secret *corev1.Secret) *corev1.Secret {
	other := r.Cluster(string(secret.Data["name"]))
	changed := secret.DeepCopy()
	takeKey := func(into, from map[string]string, keys ...string) {
		key := keys[r.IntN(len(keys))]
		if into[key] == from[key] {
			delete(into, key)
		} else {
			into[key] = from[key]
		}
	}
	switch n := r.IntN(12); {
	case n == 0:
		return nil
	case n == 1:
		return other
	case n == 2:
		return with(secret, "name", "beta")
	case n < 6:
		changed.Annotations = map[string]string{}
		maps.Copy(changed.Annotations, secret.Annotations)
		takeKey(changed.Annotations, other.Annotations, "team", "example.com/apps")
	default:
		takeKey(changed.Labels, other.Labels, "env", "env", "tier", "tier", "addon-web", "addon-db")
	}
	return changed
}

// liveOf returns those of some generated Applications whose names are known.
func liveOf(generated []*generate.Application) (live []impact.LiveApplication) {
	for _, a := range generated {
		if !a.IsOpaque() && a.Name != "" {
			live = append(live, impact.LiveApplication{Name: a.Name, Cascades: true, Prunes: true, Destination: impact.Destination{
				Name:   template.TextAt(a.Manifest, "spec", "destination", "name"),
				Server: template.TextAt(a.Manifest, "spec", "destination", "server"),
			}})
		}
	}
	return live
}

// factsOf returns all that an effect says, in an order of its own.
func factsOf(effect impact.Effect) []string {
	var facts []string
	for _, change := range effect.Applications {
		change.SpecBefore, change.SpecAfter = "", "" // Only Judge tells them.
		facts = append(facts, string(toJSON(change)))
	}
	for _, refusal := range effect.Refusals {
		facts = append(facts, fmt.Sprintf("%+v", refusal))
	}
	for _, unknown := range effect.Unknown {
		facts = append(facts, fmt.Sprintf("%+v", unknown))
	}
	return slices.Sorted(slices.Values(facts))
}

func TestJudgeAgreesWithTheWholeFleet(t *testing.T) {
	for name, draw := range map[string]func(*appsettest.Random) appsettest.Object{
		"any set":  (*appsettest.Random).Set,
		"of pairs": (*appsettest.Random).SetOfPairs,
	} {
		t.Run(name, func(t *testing.T) {
			affected, unread := 0, 0
			for seed := range 2 * *cases {
				r := appsettest.NewRandom(seed)
				manifest := draw(r)
				c := randomChange{SetBefore: manifest, SetAfter: manifest, Before: r.Clusters(), Version: []string{"2.14", "3.6"}[r.IntN(2)]}
				i := r.IntN(len(c.Before))
				was, is := c.Before[i], changeOne(r, c.Before[i])
				c.After = slices.Delete(slices.Clone(c.Before), i, i+1)
				if is != nil {
					c.After = append(c.After, is)
				}
				if r.OneIn(2) {
					was, is, c.Before, c.After = is, was, c.After, c.Before
				}
				if !c.wellFormed(false) {
					continue
				}

				set := generate.Parse(toJSON(manifest))
				generated, _ := generate.Applications(set, generate.State{Clusters: c.Before}, argoCD(c.Version))
				live := impact.NewLiveSet(set, liveOf(generated))
				whole := c.compare(false).OfEveryCluster(live, set)
				var short impact.Effect
				fleet := impact.Fleet{ArgoCD: argoCD(c.Version), Sets: []impact.LiveSet{live}, Clusters: impact.IndexClusters(c.Before)}
				for _, effect := range fleet.Judge(was, is) {
					short = effect.Effect
					affected++
				}
				if isUnread(set, was, is) {
					unread++
					expectSameApplications(t, seed, c, r.Files())
				} else if !slices.Equal(factsOf(short), factsOf(whole)) {
					t.Errorf("seed %d\nshortcut: %q\nwhole: %q\n%s", seed, factsOf(short), factsOf(whole), c)
				}
			}
			t.Logf("%d changes have an effect, and %d are of keys that the set does not read", affected, unread)
			NewWithT(t).Expect(min(affected, unread)).To(BeNumerically(">", *cases/8))
		})
	}
}

func isUnread(set *generate.Set, was, is *corev1.Secret) bool {
	both := slices.Concat(generate.ClustersOf(fleet(was)), generate.ClustersOf(fleet(is)))
	return len(both) == 2 && !set.Reads(generate.ChangedKeys(both[0], both[1]))
}

// expectSameApplications shows that a change has no effect by generating the set with a checkout, so that nothing hides one.
func expectSameApplications(t *testing.T, seed uint64, c randomChange, repo files) {
	t.Helper()
	generated := func(clusters []*corev1.Secret) (manifests []string) {
		state := generate.State{Clusters: clusters, Repos: repo.Repos()}
		applications, err := generate.Applications(generate.Parse(toJSON(c.SetBefore)), state, argoCD(c.Version))
		for _, a := range applications {
			manifests = append(manifests, template.ReplaceOpaque(template.Canonical(a.Manifest), "?"))
		}
		return append(manifests, fmt.Sprint("fails: ", err != nil))
	}
	NewWithT(t).Expect(generated(c.After)).To(Equal(generated(c.Before)), "seed %d\n%s", seed, c)
}

// everyPair has an Application for each pair of clusters in prod, on the first of them.
var everyPair = goTemplate + deploys("{{.name}}-to-{{.values.peer}}", "{{.metadata.labels.tier}}") + generators(matrix(prodClusters,
	`{clusters: {selector: {matchLabels: {env: prod}}, values: {peer: '{{ "{{.name}}" }}'}}}`))

// unlisted fails a test that lists the whole fleet.
type unlisted struct {
	impact.Clusters
	t *testing.T
}

func (u unlisted) All() []*corev1.Secret {
	u.t.Error("every cluster is listed")
	return nil
}

func TestJudgeDoesNotListTheFleet(t *testing.T) {
	clusters := thousandClusters()
	onHub := make([]impact.LiveApplication, len(clusters))
	for i := range onHub {
		onHub[i] = impact.LiveApplication{Name: fmt.Sprintf("c%d-app", i), Destination: impact.Destination{Name: "in-cluster"}, Cascades: true}
	}
	f := impact.Fleet{Clusters: unlisted{impact.IndexClusters(clusters), t}, Sets: []impact.LiveSet{
		impact.NewLiveSet(parse(t, generators(`{clusters: {selector: {matchLabels: {ring: x}}}}`)+"template: {spec: {destination: {server: '', name: in-cluster}}}"), onHub),
		impact.NewLiveSet(parse(t, everyPair), nil),
	}}
	g := NewWithT(t)
	g.Expect(f.Judge(clusters[1], cluster("c1", "env=prod", "tier=gold", "@team=red", "other=new"))).To(BeEmpty())

	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			effects := f.Judge(cluster("c1", "env=prod", "tier=gold", "@team=red", "ring=x"), clusters[1])
			if len(effects) != 1 {
				t.Errorf("%d sets are affected", len(effects))
				return
			}
			expectEffect(t, effects[0].Effect, lines("Deleted c1-app: deletes workloads"))
		})
	}
	workers.Wait()
}

func TestJudgeGeneratesOneRowAndOneColumnOfAMatrix(t *testing.T) {
	clusters := thousandClusters() // All their pairs would be too many to evaluate.
	f := impact.Fleet{Clusters: impact.IndexClusters(clusters), Sets: []impact.LiveSet{{Set: parse(t, everyPair)}}}

	effects := f.Judge(clusters[1], cluster("c1", "tier=gold", "@team=red"))

	g := NewWithT(t)
	g.Expect(effects).To(HaveLen(1))
	g.Expect(effects[0].Unknown).To(BeEmpty())
	g.Expect(effects[0].Applications).To(HaveLen(2*len(clusters) - 1))
	g.Expect(effects[0].Applications).To(HaveEach(HaveField("Action", impact.Deleted)))
}

func TestAMatrixThatNamesOnlyOneOfItsClusters(t *testing.T) {
	gated := goTemplate + generators(matrix(prodClusters, `{clusters: {selector: {matchLabels: {hub: x}}}}`))
	oneHub := append(fleet(cluster("h1", "hub=x"), cluster("h2")), inProd...)
	twoHubs := append(fleet(cluster("h1", "hub=x"), cluster("h2", "hub=x")), inProd...)
	run(t, []scenario{
		{name: "another pair still generates the name", set: gated, before: twoHubs, after: oneHub, live: []impact.LiveApplication{liveOn("a-app", "a"), liveOn("b-app", "b")}},
		{name: "another pair generated it already", set: gated, before: oneHub, after: twoHubs, want: lines("DuplicateName a-app for h2", "DuplicateName b-app for h2")},
		{name: "the last pair goes", set: gated, before: oneHub, after: inProd, want: lines("Deleted a-app: deletes", "Deleted b-app: deletes")},
	})
}

func BenchmarkJudge(b *testing.B) {
	relabelled := func(labels ...string) *corev1.Secret {
		return cluster("c1", append([]string{"env=prod", "tier=gold", "@team=red"}, labels...)...)
	}
	for _, size := range []int{200, 1000, 10_000} {
		clusters := make([]*corev1.Secret, size)
		live := make([]impact.LiveApplication, size)
		for i := range clusters {
			clusters[i] = cluster(fmt.Sprint("c", i), "env=prod", "tier=gold", "@team=red")
			live[i] = liveOn(fmt.Sprintf("c%d-app", i), fmt.Sprint("c", i))
		}
		sets := slices.Repeat([]impact.LiveSet{impact.NewLiveSet(parse(b, prodSet), live)}, 95)
		sets = append(sets, slices.Repeat([]impact.LiveSet{impact.NewLiveSet(parse(b, goTemplate+prodSet+deploys("{{.name}}-app", "{{.metadata.labels.tier}}")), live)}, 5)...)
		for name, sets := range map[string][]impact.LiveSet{"100 sets": sets, "every pair": {{Set: parse(b, everyPair)}}} {
			f := impact.Fleet{Clusters: impact.IndexClusters(clusters), Sets: sets}
			for label, after := range map[string]*corev1.Secret{"read": relabelled("tier=free"), "unread": relabelled("other=new")} {
				b.Run(fmt.Sprintf("%s/%s/%d", name, label, size), func(b *testing.B) {
					for b.Loop() {
						f.Judge(clusters[1], after)
					}
				})
			}
		}
	}
}
