package impact_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

var cases = flag.Uint64("cases", 1000, "how many seeds each property test draws")

// randomChange is one change to a random set, its clusters or one of its files.
type randomChange struct {
	SetBefore, SetAfter appsettest.Object
	Before, After       []*corev1.Secret
	BaseRepo, Repo      files
	Edits               []generate.InventoryEdit
	Version             string
}

func drawChange(seed uint64) randomChange {
	r := appsettest.NewRandom(seed)
	c := randomChange{SetBefore: r.Set(), Before: r.Clusters(), BaseRepo: r.Files(), Version: []string{"2.14", "3.6", "3.6"}[r.IntN(3)]}
	c.SetAfter, c.After, c.Repo = c.SetBefore, slices.Clone(c.Before), maps.Clone(c.BaseRepo)
	switch i := r.IntN(len(c.After)); r.IntN(9) {
	case 0:
		c.After = slices.Delete(c.After, i, i+1)
	case 1:
		c.After[i] = with(c.After[i], []string{"name", "server"}[r.IntN(2)], "new")
	case 2:
		c.After = append(c.After, r.Cluster("delta"))
	case 3, 4:
		c.editSet(r)
	case 5:
		c.editFile(r)
	default:
		c.After[i] = r.Cluster(string(c.After[i].Data["name"]))
	}
	return c
}

func (c *randomChange) editSet(r *appsettest.Random) {
	edits := [][2]string{{`"one"`, `"two"`}, {`"web"`, `"api"`}, {`"prod"`, `"dev"`}, {`"east"`, `"west"`}, {`"north"`, `"south"`}, {`apps/`, `envs/dev/`}, {`"fixed"`, `"moved"`}, {`"NotIn"`, `"In"`}, {`"three"`, `"one"`}}
	text := string(toJSON(c.SetBefore))
	for _, i := range r.Perm(len(edits)) {
		if strings.Contains(text, edits[i][0]) {
			c.SetAfter = nil
			_ = json.Unmarshal([]byte(strings.Replace(text, edits[i][0], edits[i][1], 1)), &c.SetAfter)
			return
		}
	}
}

func (c *randomChange) editFile(r *appsettest.Random) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Repo)), func(name string) bool { return path.Ext(name) != ".yaml" })
	name := names[r.IntN(len(names))]
	if c.Repo[name] = r.AppFile("web"); path.Dir(name) == "clusters" {
		c.Repo[name] = r.ClusterFile(strings.TrimSuffix(path.Base(name), ".yaml"))
	}
	c.Edits = []generate.InventoryEdit{{Before: c.BaseRepo[name], After: c.Repo[name], Key: path.Base(name)}}
}

func (c randomChange) compare(withRepo bool) *impact.Comparison {
	change := impact.Change{ArgoCD: argoCD(c.Version), Before: generate.State{Clusters: c.Before}, After: generate.State{Clusters: c.After}, EditedInventories: c.Edits}
	if withRepo {
		change.Before.Repos = c.BaseRepo.Repos()
		if change.After.Repos = change.Before.Repos; len(c.Edits) > 0 {
			change.After.Repos = c.Repo.Repos()
		}
	}
	return impact.Compare(change)
}

// wellFormed reports whether Argo CD generates the set on both sides, and each name once.
func (c randomChange) wellFormed(withRepo bool) bool {
	generates, sides := c.sidesWithDuplicates(withRepo)
	return generates && sides == 0
}

// sidesWithDuplicates counts them, and reports whether Argo CD generates the set on both.
func (c randomChange) sidesWithDuplicates(withRepo bool) (generates bool, sides int) {
	check := func(set appsettest.Object, clusters []*corev1.Secret, repo files) bool {
		if !withRepo {
			repo = nil
		}
		applications, err := generate.Applications(generate.Parse(toJSON(set)), generate.State{Clusters: clusters, Repos: repo.Repos()}, argoCD(c.Version))
		names := map[string]bool{}
		for _, a := range applications {
			names[a.Name] = true
		}
		if len(names) < len(applications) {
			sides++
		}
		return err == nil
	}
	generates = check(c.SetBefore, c.Before, c.BaseRepo) && check(c.SetAfter, c.After, c.Repo)
	return generates, sides
}

func (c randomChange) String() string {
	show := func(secrets []*corev1.Secret) (text string) {
		for _, s := range secrets {
			text += fmt.Sprintf("  %s %s %v %v\n", s.Data["name"], s.Data["server"], s.Labels, s.Annotations)
		}
		return text
	}
	return fmt.Sprintf("Argo CD %s\nset before: %s\nset after: %s\nbefore:\n%safter:\n%sedits: %q", c.Version, toJSON(c.SetBefore["spec"]), toJSON(c.SetAfter["spec"]), show(c.Before), show(c.After), c.Edits)
}

// asPlugins makes each list a plugin, which is given the list as its input and so could yield the same.
func asPlugins(value any) any {
	switch value := value.(type) {
	case appsettest.Object:
		replaced := appsettest.Object{}
		for key, each := range value {
			if list, isList := each.(appsettest.Object); key == "list" && isList {
				input := maps.Clone(list)
				delete(input, "template")
				replaced["plugin"] = appsettest.Object{"input": appsettest.Object{"parameters": input}, "template": list["template"]}
			} else {
				replaced[key] = asPlugins(each)
			}
		}
		return replaced
	case []any:
		replaced := make([]any, len(value))
		for i, each := range value {
			replaced[i] = asPlugins(each)
		}
		return replaced
	default:
		return value
	}
}

func TestWhatIsOpaqueNeverHidesADeletion(t *testing.T) {
	deleting, decided := 0, 0
	for seed := range *cases {
		c := drawChange(seed)
		before, after := generate.Parse(toJSON(c.SetBefore)), generate.Parse(toJSON(c.SetAfter))
		full := c.compare(true).Of(impact.LiveSet{Set: before}, after)
		if !full.DeletesWorkloads() || !c.wellFormed(true) {
			continue
		}
		pluginsBefore, pluginsAfter := generate.Parse(toJSON(asPlugins(c.SetBefore))), generate.Parse(toJSON(asPlugins(c.SetAfter)))
		for hidden, effect := range map[string]impact.Effect{
			"the repository": c.compare(false).Of(impact.LiveSet{Set: before}, after),
			"the lists":      c.compare(true).Of(impact.LiveSet{Set: pluginsBefore}, pluginsAfter),
			"both":           c.compare(false).Of(impact.LiveSet{Set: pluginsBefore}, pluginsAfter),
		} {
			if deleting++; effect.DeletesWorkloads() {
				decided++
			} else if len(effect.Unknown) == 0 {
				t.Errorf("seed %d is safe without %s: %q\nin full: %q\n%s", seed, hidden, describe(effect), describe(full), c)
				break
			}
		}
	}
	t.Logf("%d comparisons delete workloads, and %d of them say so in spite of what is hidden", deleting, decided)
	NewWithT(t).Expect(deleting).To(BeNumerically(">", *cases/8))
}

func TestGeneratingOnlyChangedClustersGivesTheSame(t *testing.T) {
	affected := 0
	for seed := range *cases {
		c := drawChange(seed)
		before, after := generate.Parse(toJSON(c.SetBefore)), generate.Parse(toJSON(c.SetAfter))
		for _, withRepo := range []bool{true, false} {
			// An update of a name that stays a duplicate is not looked into.
			if generates, sides := c.sidesWithDuplicates(withRepo); !generates || sides == 2 {
				continue
			}
			short, whole := c.compare(withRepo).Of(impact.LiveSet{Set: before}, after), c.compare(withRepo).OfEveryCluster(impact.LiveSet{Set: before}, after)
			if !short.IsZero() {
				affected++
			}
			if !slices.Equal(describe(short), describe(whole)) {
				t.Errorf("seed %d, with the repository: %t\nshortcut: %q\nwhole: %q\n%s", seed, withRepo, describe(short), describe(whole), c)
				break
			}
		}
	}
	NewWithT(t).Expect(affected).To(BeNumerically(">", *cases/8))
}
