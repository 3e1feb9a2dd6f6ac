package impact_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

const allClusters = `{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}`

var (
	fixedName = prodSet + deploys("app", "app")
	onlyA     = fleet(cluster("a", "env=prod"))
	appOnA    = []impact.LiveApplication{liveOn("app", "a")}
)

func TestDuplicateNames(t *testing.T) {
	latest := argoCD("3.6")
	joins := func(name, set, first, second, want string) scenario {
		before := fleet(cluster(first, "env=prod"))
		after := append(fleet(cluster(second, "env=prod")), before...)
		return scenario{name: name, set: set, argoCD: latest, before: before, after: after, want: lines(want)}
	}
	a := onlyA[0]
	both := fleet(a, cluster("b", "env=prod"))
	bDeselected := fleet(a, cluster("b"))
	addOns := generators(matrix(prodClusters, `{list: {elements: [{app: db}, {app: web-db}]}}`))
	run(t, []scenario{
		joins("a fixed name", fixedName, "a", "b", "DuplicateName app for b"),
		joins("a label", prodSet+deploys("app-{{metadata.labels.env}}", "app"), "a", "b", "DuplicateName app-prod for b"),
		joins("a name cut short", goTemplate+prodSet+deploys("{{.name | trunc 2}}", "app"), "eu-1", "eu-2", "DuplicateName eu for eu-2"),
		joins("names that are normalized alike", prodSet+deploys("{{nameNormalized}}", "app"), "EU_1", "eu-1", "DuplicateName eu-1 for eu-1"),
		joins("a patch that is printed", goTemplate+prodSet+patch(`{{ dict "metadata" (dict "name" "app") | toJson }}`), "a", "b", "DuplicateName app for b"),
		joins("a name from a patch", prodSet+patch("metadata: {name: app}"), "a", "b", "DuplicateName app for b"),
		{
			name: "a cluster's name runs into an add-on's", set: addOns + deploys("{{name}}-{{app}}", "app"), argoCD: latest,
			before: onlyA, after: fleet(a, cluster("a-web", "env=prod")), want: lines("Added a-web-web-db", "DuplicateName a-web-db for a-web"),
		},
		{
			name: "a second generator selects the cluster", set: generators(prodClusters, `{clusters: {selector: {matchLabels: {x: z}}}}`),
			before: onlyA, after: fleet(cluster("a", "env=prod", "x=z")), want: lines("DuplicateName a-app for a"),
		},
		{
			name: "an earlier version may point it at the newcomer", set: fixedName, before: bDeselected, after: both,
			want: lines("Updated app [spec.destination.server]: safe; its name is a duplicate", "DuplicateName app for b"),
		},
		{
			name: "and prune, on the hub", before: bDeselected, after: both,
			set:  prodSet + `template: {metadata: {name: app}, spec: {destination: {server: 'https://kubernetes.default.svc', namespace: '{{name}}'}}}`,
			want: lines("DuplicateName app for b", "Unknown for b: it generates app more than once"),
		},
		{name: "a new set", set: none, setAfter: fixedName, before: both, want: lines("DuplicateName app for a", "DuplicateName app for b")},
		{
			name: "of which 2.14 creates one", set: none, setAfter: fixedName, before: both, argoCD: argoCD("2.14"),
			want: lines("Added app", "DuplicateName app for a", "DuplicateName app for b"),
		},
		{name: "the second cluster is deselected", set: fixedName, live: appOnA, before: both, after: bDeselected},
		{name: "it is unregistered", set: fixedName, live: appOnA, before: both, after: onlyA},
		{
			name: "the first leaves", set: fixedName, live: appOnA, before: both, after: both[1:],
			want: lines("Updated app [spec.destination.server]: safe; it is pointed at another cluster"),
		},
		{
			name: "it is not known where the Application is", set: fixedName, before: both, after: onlyA,
			want: lines("Updated app [spec.destination.server]: safe; its name is no longer a duplicate"),
		},
		{
			name: "it was never created", set: generators(allClusters) + deploys("app-{{metadata.labels.env}}", "app"),
			live:   []impact.LiveApplication{liveOn("app-dev", "c")},
			before: append(fleet(cluster("c", "env=dev")), both...), after: fleet(a, cluster("c", "env=dev")), want: lines("Added app-prod"),
		},
		{
			name: "both leave, and one Application goes", set: fixedName, before: both, after: fleet(cluster("b")),
			want: lines("Deleted app: deletes workloads"),
		},
	})
}

func TestInvalidNames(t *testing.T) {
	long := strings.Repeat("x", 250)
	byTeam := goTemplate + prodSet + deploys(`{{index .metadata.labels "team"}}`, "app")
	red := fleet(cluster("a", "env=prod", "team=red"))
	run(t, []scenario{
		{name: "upper case", set: prodSet, after: fleet(cluster("A", "env=prod")), want: lines("InvalidName A-app for A")},
		{name: "an underscore", set: prodSet, after: fleet(cluster("a_1", "env=prod")), want: lines("InvalidName a_1-app for a_1")},
		{name: "too long", set: prodSet, after: fleet(cluster(long, "env=prod")), want: lines("InvalidName " + long)},
		{name: "one that was never created is not deleted", set: prodSet, before: fleet(cluster("A", "env=prod")), after: fleet(cluster("A"))},
		{
			name: "the old Application waits", set: byTeam, before: red, after: fleet(cluster("a", "env=prod", "team=Red")),
			want: lines("Deleted red: deletes workloads; Argo CD puts that off", "InvalidName Red for a"),
		},
		{name: "the empty name", set: byTeam, before: red, after: onlyA, want: lines("Deleted red: deletes workloads", "InvalidName  for a")},
	})
}

func TestASetStops(t *testing.T) {
	const overrides = `{list: {elements: [{metadata.labels.env: prod}]}}`
	const onlyTheFirst = `{clusters: {selector: {matchLabels: {env: prod}}}, selector: {matchLabels: {name: a}}}`
	const twice = "a generator of its merge yields the same merge keys twice"
	byEnv := generators(merge("metadata.labels.env", allClusters, overrides))
	dev := fleet(cluster("a", "env=dev"))
	twoDev := append(fleet(cluster("b", "env=dev")), dev...)
	strict := goTemplate + "goTemplateOptions: [missingkey=error]\n" + deploys("{{.name}}", "{{.metadata.labels.team}}")
	red := cluster("a", "env=prod", "team=red")
	teamless := cluster("b", "env=prod")
	run(t, []scenario{
		{name: "a merge key is repeated", set: byEnv, before: dev, after: twoDev, want: lines("Fails for b: " + twice)},
		{name: "another is not", set: byEnv, before: dev, after: append(fleet(cluster("b", "env=prod")), dev...), want: lines("Added b-app")},
		{
			name: "goTemplate finds no dotted key", set: goTemplate + byEnv,
			before: dev, after: append(fleet(cluster("b", "env=prod")), dev...), want: lines("Fails for b: " + twice),
		},
		{
			name: "a server is repeated", set: generators(merge("server", allClusters, prodClusters)),
			before: dev, after: append(fleet(with(twoDev[0], "server", appsettest.Server("a"))), dev...), want: lines("Fails for b: " + twice),
		},
		{
			name: "only the cluster that repeats it is blamed", set: generators(merge("metadata.labels.env", allClusters, prodClusters)),
			before: dev, after: fleet(cluster("a", "env=dev", "x=z"), twoDev[0], cluster("c", "env=prod")), want: lines("Fails for b: " + twice),
		},
		{
			name: "others have repeated it already", set: byEnv,
			before: twoDev, after: append(fleet(cluster("c", "env=prod")), twoDev...), want: lines("Unknown for c: " + twice),
		},
		{name: "it is mended", set: byEnv, before: twoDev, after: dev, want: lines("Unknown for b: …(" + twice + "…and does after")},
		{name: "it is deleted", set: byEnv, setAfter: none, before: twoDev, want: lines("Unknown for any: …(" + twice + "…go with it")},
		{name: "it is new", set: none, setAfter: byEnv, before: twoDev, want: lines("Fails for any: " + twice)},
		{name: "one of two clusters lacks a key", set: prodSet + strict, after: fleet(red, teamless), want: lines("Fails for b: ")},
		{name: "a new set reads that key", set: none, setAfter: prodSet + strict, before: fleet(red, teamless), want: lines("Fails for b: ")},
		{
			name: "another cluster has stopped it already", set: prodSet + strict,
			before: fleet(red, teamless), after: fleet(onlyA[0], teamless), want: lines("Unknown for a: "),
		},
		{
			name: "an opaque generator may yield nothing", set: generators(matrix(prodClusters, gitFolders)) + strict,
			before: fleet(red), after: onlyA, want: lines("Unknown for a: after the change, it may stop generating"),
		},
		{
			name: "only some versions fail", before: fleet(red), after: fleet(red, teamless),
			set:  strict + generators(matrix(`{list: {elements: [{x: z}]}}`, merge("name", onlyTheFirst, prodClusters))),
			want: lines("Unknown for b: after the change, it stops generating on some versions"),
		},
	})
}

func TestTheGuardCountsOnlyOnTheClusterThatHasTheApplication(t *testing.T) {
	f := impact.Fleet{Clusters: impact.IndexClusters(inProd), Sets: []impact.LiveSet{impact.NewLiveSet(parse(t, fixedName), appOnA)}}
	g := NewWithT(t)

	g.Expect(f.Judge(inProd[1], cluster("b"))).To(BeEmpty())

	effects := f.Judge(inProd[0], cluster("a"))
	g.Expect(effects).To(HaveLen(1))
	expectEffect(t, effects[0].Effect, lines("Deleted app: deletes workloads"))
}

func TestTheGuardFindsConflictsInALargeFleet(t *testing.T) {
	clusters := make([]*corev1.Secret, 1000)
	for i := range clusters {
		clusters[i] = cluster(fmt.Sprint("c-", i), "env=prod", fmt.Sprint("id=", i))
	}
	index := impact.IndexClusters(clusters)
	for name, test := range map[string]struct {
		set      string
		live     []impact.LiveApplication
		clusters impact.Clusters
		want     string
	}{
		"by the cluster's name":   {prodSet + deploys("{{nameNormalized}}", "app"), nil, unlisted{index, t}, "DuplicateName c-7 for C_7"},
		"by the live Application": {prodSet + deploys("{{metadata.labels.id}}", "app"), []impact.LiveApplication{liveOn("7", "c-7")}, index, "DuplicateName 7 for C_7"},
		"by a merge key":          {generators(merge("metadata.labels.id", prodClusters, `{list: {elements: []}}`)), nil, index, "Fails for C_7"},
	} {
		t.Run(name, func(t *testing.T) {
			f := impact.Fleet{ArgoCD: argoCD("3.6"), Clusters: test.clusters, Sets: []impact.LiveSet{impact.NewLiveSet(parse(t, test.set), test.live)}}
			effects := f.Judge(nil, cluster("C_7", "env=prod", "id=7"))
			NewWithT(t).Expect(effects).To(HaveLen(1))
			expectEffect(t, effects[0].Effect, lines(test.want))
		})
	}
}

func TestGeneratingThePartFindsEveryConflict(t *testing.T) {
	tally := map[string]int{}
	for seed := range 2 * *cases {
		r := appsettest.NewRandom(seed)
		drawn := r.Conflict()
		c := randomChange{SetBefore: drawn.Set, SetAfter: drawn.Set, Before: drawn.Before, After: drawn.After, Version: []string{"2.14", "3.6"}[r.IntN(2)]}
		set := impact.LiveSet{Set: generate.Parse(toJSON(drawn.Set))}
		// A set that unchanged clusters have stopped is not looked for.
		unchanged := slices.DeleteFunc(slices.Clone(c.Before), func(secret *corev1.Secret) bool { return secret == drawn.Was })
		if _, err := generate.Applications(set.Set, generate.State{Clusters: unchanged}, argoCD(c.Version)); err != nil {
			continue
		}

		whole := c.compare(false).OfEveryCluster(set, set.Set)
		var guard impact.Effect
		f := impact.Fleet{ArgoCD: argoCD(c.Version), Sets: []impact.LiveSet{set}, Clusters: impact.IndexClusters(c.Before)}
		for _, effect := range f.Judge(drawn.Was, drawn.Is) {
			guard = effect.Effect
		}
		for who, part := range map[string]impact.Effect{"plan": c.compare(false).Of(set, set.Set), "the guard": guard} {
			if !slices.Equal(outline(part), outline(whole)) {
				t.Errorf("seed %d, for %s\npart: %q\nwhole: %q\n%s", seed, who, describe(part), describe(whole), c)
			}
		}
		for _, line := range describe(whole) {
			tally[strings.Fields(line)[0]]++
		}
	}
	t.Log(tally)
	for _, outcome := range []string{"Added", "Updated", "Deleted", "DuplicateName", "InvalidName", "Fails", "Unknown"} {
		NewWithT(t).Expect(tally[outcome]).To(BeNumerically(">", *cases/50), outcome)
	}
}

// resumed is what a plan says around the cause, of a set that generates again. The guard names only the cause.
var resumed = regexp.MustCompile(`^it does not generate before the change \((.*)\), and does after; .*`)

// outline leaves out the notes. An update of a name that stays a duplicate has one only if the duplicate is seen.
func outline(effect impact.Effect) []string {
	effect.Applications = slices.Clone(effect.Applications)
	for i := range effect.Applications {
		effect.Applications[i].Note = ""
	}
	effect.Unknown = slices.Clone(effect.Unknown)
	for i, unknown := range effect.Unknown {
		effect.Unknown[i].Why = resumed.ReplaceAllString(unknown.Why, "$1")
	}
	return describe(effect)
}
