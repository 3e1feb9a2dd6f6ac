// Package differential compares the Applications that we generate with those that Argo CD's own code does.
package differential

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

var cases = flag.Uint64("cases", 500, "how many seeds to draw for each version of Argo CD")

// trees is how many Git repositories the cases share.
const trees = 25

func TestWeGenerateWhatArgoCDDoes(t *testing.T) {
	checkouts := make([]checkout, trees)
	for i := range checkouts {
		checkouts[i] = newCheckout(t, appsettest.NewRandom(uint64(i)).Files())
	}
	for major, release := range map[string]string{"v2": "2.14", "v3": "3.6"} {
		t.Run(major, func(t *testing.T) {
			t.Parallel()
			argoCD, tally, applications := startArgoCD(t, major), map[result]int{}, 0
			for seed := range *cases {
				r := appsettest.NewRandom(seed)
				c := request{Set: r.Set(), Secrets: r.Clusters(), NewGlobbing: r.OneIn(3), checkout: checkouts[seed%trees]}
				theirs := argoCD.generate(t, c)
				ours, err := generate.Applications(generate.Parse(toJSON(t, c.Set)), generate.State{Clusters: c.Secrets, Repos: c.files.Repos()},
					generate.ArgoCD{Version: version.MustParseGeneric(release), NewGlobbing: c.NewGlobbing})

				result, difference := judge(t, ours, err, theirs)
				tally[result]++
				switch result {
				case equal:
					applications += len(ours)
				case different:
					t.Errorf("seed %d: %s\nset: %s", seed, difference, toJSON(t, c.Set["spec"]))
				}
			}
			t.Logf("Argo CD %s, %d cases: %v; %d Applications are equal", release, *cases, tally, applications)
			g := NewWithT(t)
			g.Expect(tally[equal]).To(BeNumerically(">", *cases*2/5), "too few cases have Applications to compare")
			g.Expect(tally[opaque]).To(BeNumerically("<", *cases/20), "too many cases have no answer")
		})
	}
}

type result string

const (
	equal     result = "equal"
	bothEmpty result = "both empty"
	bothFail  result = "both fail"
	// opaque is where Argo CD's result depends on the order of a map, so that we give none.
	opaque    result = "opaque"
	different result = "different"
)

func judge(t *testing.T, ours []*generate.Application, err error, theirs response) (_ result, difference string) {
	switch {
	case slices.ContainsFunc(ours, (*generate.Application).IsOpaque):
		return opaque, ""
	case err != nil && theirs.Error != "":
		return bothFail, ""
	case err != nil || theirs.Error != "":
		return different, fmt.Sprintf("our error is %v, and Argo CD's is %q", err, theirs.Error)
	case len(ours)+len(theirs.Applications) == 0:
		return bothEmpty, ""
	}
	manifests := make([]appsettest.Object, len(ours))
	for i, a := range ours {
		manifests[i] = a.Manifest
	}
	got, want := normalized(t, manifests), normalized(t, theirs.Applications)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return different, fmt.Sprintf("\nwe have      %s\nArgo CD has  %s", got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return different, fmt.Sprintf("we have %d Applications, and Argo CD has %d", len(got), len(want))
	}
	return equal, ""
}

// normalized spells Applications alike, and sorts them. Argo CD's types add some empty fields, and drop others.
func normalized(t *testing.T, manifests []appsettest.Object) []string {
	texts := make([]string, len(manifests))
	for i, manifest := range manifests {
		var application struct {
			Metadata struct {
				Name                string
				Labels, Annotations map[string]string `json:",omitempty"`
				Finalizers          []string          `json:",omitempty"`
			}
			Spec appsettest.Object
		}
		NewWithT(t).Expect(json.Unmarshal(toJSON(t, manifest), &application)).To(Succeed())
		slices.Sort(application.Metadata.Finalizers)
		dropEmpty(application.Spec)
		texts[i] = string(toJSON(t, application))
	}
	slices.Sort(texts)
	return texts
}

func dropEmpty(fields appsettest.Object) {
	for key, value := range fields {
		nested, isObject := value.(appsettest.Object)
		if isObject && key != "valuesObject" {
			dropEmpty(nested)
		}
		if value == nil || value == "" || value == false || isObject && len(nested) == 0 && key != "automated" {
			delete(fields, key)
		}
	}
}

func toJSON(t *testing.T, value any) []byte {
	data, err := json.Marshal(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}
