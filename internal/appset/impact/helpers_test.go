package impact_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

type files = appsettest.Files

func fleet(secrets ...*corev1.Secret) []*corev1.Secret { return secrets }

// with returns a Secret with other data, given as keys and values.
func with(secret *corev1.Secret, data ...string) *corev1.Secret {
	secret = secret.DeepCopy()
	for pair := range slices.Chunk(data, 2) {
		secret.Data[pair[0]] = []byte(pair[1])
	}
	return secret
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func parse(t testing.TB, spec string) *generate.Set {
	t.Helper()
	if spec == none {
		return nil
	}
	return appsettest.Parse(t, spec)
}

// none is a set that does not exist.
const none = "none"

// scenario is a change, and what it does to one set.
type scenario struct {
	name string
	set  string
	// edit has old and new text, in pairs. setAfter takes the set's place instead.
	edit          []string
	setAfter      string
	before, after []*corev1.Secret
	// repo is the checkout on both sides, unless there is a baseRepo or an inventory to revert.
	repo, baseRepo files
	inventories    []generate.InventoryEdit
	argoCD         generate.ArgoCD
	live           []impact.LiveApplication
	keepManifests  bool
	// want has the start of each line of describe. A "…" in it skips text.
	want []string
}

func (s scenario) effect(t testing.TB) impact.Effect {
	t.Helper()
	change := impact.Change{
		ArgoCD: s.argoCD, EditedInventories: s.inventories, KeepManifests: s.keepManifests,
		Before: generate.State{Clusters: s.before}, After: generate.State{Clusters: s.after, Repos: s.repo.Repos()},
	}
	if s.after == nil {
		change.After.Clusters = s.before
	}
	if change.Before.Repos = change.After.Repos; s.baseRepo != nil {
		change.Before.Repos = s.baseRepo.Repos()
	} else if len(s.inventories) > 0 {
		change.Before.Repos = map[string]*generate.Repo{}
		for key, repo := range change.After.Repos {
			change.Before.Repos[key] = repo.Before(s.inventories)
		}
	}
	after := cmp.Or(s.setAfter, strings.NewReplacer(s.edit...).Replace(s.set))
	return impact.Compare(change).Of(impact.NewLiveSet(parse(t, s.set), s.live), parse(t, after))
}

func describe(effect impact.Effect) []string {
	var lines []string
	for _, a := range effect.Applications {
		line := fmt.Sprintf("%s %s", a.Action, a.Name)
		var paths []string
		for _, field := range a.Fields {
			paths = append(paths, field.Path)
		}
		if len(paths) > 0 {
			line += " " + fmt.Sprint(paths)
		}
		switch {
		case a.DeletesWorkloads:
			line += ": deletes workloads"
		case a.Spared != "":
			line += ": spared, as " + a.Spared
		default:
			line += ": safe"
		}
		lines = append(lines, strings.TrimSuffix(line+"; "+a.Note, "; "))
	}
	for _, refusal := range effect.Refusals {
		lines = append(lines, fmt.Sprintf("%s %s for %s", refusal.Reason, refusal.Application, cmp.Or(refusal.Cluster.Name, "any")))
	}
	for _, unknown := range effect.Unknown {
		kind := "Unknown"
		if unknown.Fails {
			kind = "Fails"
		}
		lines = append(lines, fmt.Sprintf("%s for %s: %s", kind, cmp.Or(unknown.Cluster.Name, "any"), unknown.Why))
	}
	return lines
}

func expectEffect(t *testing.T, effect impact.Effect, want []string) {
	t.Helper()
	got := describe(effect)
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*")).MatchString(got)
	}) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { expectEffect(t, s.effect(t), s.want) })
	}
}

func lines(all ...string) []string { return all }

func argoCD(v string) generate.ArgoCD { return generate.ArgoCD{Version: version.MustParseGeneric(v)} }

// liveOn is a live Application with a resources finalizer.
func liveOn(name, cluster string) impact.LiveApplication {
	return impact.LiveApplication{Name: name, Destination: impact.Destination{Server: appsettest.Server(cluster)}, Cascades: true}
}

const (
	prodClusters = appsettest.ProdClusters
	prodSet      = appsettest.ProdSet
	goTemplate   = appsettest.GoTemplate
	gitFiles     = appsettest.GitFiles
	gitFolders   = appsettest.GitFolders
	plugin       = appsettest.Plugin
	preserve     = "syncPolicy: {preserveResourcesOnDeletion: true}\n"
)

var (
	cluster    = appsettest.Cluster
	matrix     = appsettest.Matrix
	merge      = appsettest.Merge
	generators = appsettest.Generators
	deploys    = appsettest.Deploys
	patch      = appsettest.Patch
)

// The most common change: the cluster a loses the label that selects it.
var (
	inProd     = fleet(cluster("a", "env=prod"), cluster("b", "env=prod"))
	aLeft      = fleet(cluster("a"), cluster("b", "env=prod"))
	aRemoved   = fleet(cluster("b", "env=prod"))
	aLabelled  = fleet(cluster("a", "env=prod", "other=new"), cluster("b", "env=prod"))
	deletesApp = lines("Deleted a-app: deletes workloads")
)
