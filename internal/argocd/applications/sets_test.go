package applications_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

var argoCD = applications.Settings{Namespace: "argocd"}

func TestApplicationsThatDeployEachOtherAreDescendedIntoOnce(t *testing.T) {
	const size = 30
	var resources []string
	for i := range size {
		resources = append(resources, fmt.Sprintf("{group: argoproj.io, kind: Application, namespace: argocd, name: child-%d}", i))
	}
	status := "status: {resources: [" + strings.Join(resources, ", ") + "]}"
	objects := []string{clusterSet, parent(owned, status)}
	for i := range size {
		objects = append(objects, fmt.Sprintf("Application {metadata: {namespace: argocd, name: child-%d}, %s}", i, status))
	}
	g := NewWithT(t)

	descended, withWorkloads := 0, 0
	root := indexOf(g, objects...).Sets(argoCD)[0].Applications.Get("parent")
	for queue := []impact.LiveApplication{*root}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		if queue[0].OnlyChildren {
			descended++
		} else {
			withWorkloads++
		}
	}

	g.Expect(descended).To(Equal(1 + size))
	g.Expect(withWorkloads).To(BeNumerically(">", 0), "a cycle proves nothing about workloads")
}

func TestSetsFollowTheIndexAndTheSettings(t *testing.T) {
	g := NewWithT(t)
	index := indexOf(g, clusterSet, app(owned), strings.Replace(clusterSet, "argocd", "team", 1))
	ofFirst := func() []*impact.LiveApplication { return index.Sets(argoCD)[0].Applications.All() }
	g.Expect(ofFirst()).To(ConsistOf(HaveField("Cascades", false)))
	g.Expect(index.Sets(argoCD)).To(HaveLen(1))
	g.Expect(index.Sets(applications.Settings{Namespace: "argocd", OtherNamespaces: []string{"team"}})).To(HaveLen(2))

	changed := decode(g, app(owned, cascading))
	index.Put(changed)
	g.Expect(ofFirst()).To(ConsistOf(HaveField("Cascades", true)))

	index.Delete(changed.Ref)
	g.Expect(ofFirst()).To(BeEmpty())
}

// randomObject is one of a few Applications and ApplicationSets, in and outside Argo CD's namespace.
func randomObject(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	namespace := pick("argocd", "team")
	if r.IntN(5) == 0 {
		return fmt.Sprintf("ApplicationSet {metadata: {namespace: %s, name: %s}, spec: {}}", namespace, pick("x", "z"))
	}
	return fmt.Sprintf(`Application {
		metadata: {namespace: %[1]s, name: %s, finalizers: [%s], ownerReferences: [{kind: ApplicationSet, name: %s}]},
		status: {controllerNamespace: %q, resources: [{group: argoproj.io, kind: Application, namespace: %[1]s, name: %[6]s}]}}`,
		namespace, pick("a", "b", "c"), pick("", generate.ResourcesFinalizer), pick("x", "z"), pick("", "argocd", "other"), pick("a", "b", "c", "d"))
}

func contentsOf(sets []impact.LiveSet) map[string][]*impact.LiveApplication {
	contents := map[string][]*impact.LiveApplication{}
	for _, set := range sets {
		contents[set.Namespace+"/"+set.Name] = set.Applications.All()
	}
	return contents
}

func TestSetsThatAreKeptUpEqualThoseMadeAnew(t *testing.T) {
	g := NewWithT(t)
	r := rand.New(rand.NewPCG(1, 0))
	index := applications.NewIndex()
	present := map[applications.Ref]*applications.Object{}
	for step := range 3000 {
		earlier := index.Sets(argoCD)
		wasEarlier := contentsOf(earlier)

		object := decode(g, strings.ReplaceAll(randomObject(r), "\t", " "))
		if r.IntN(3) == 0 {
			index.Delete(object.Ref)
			delete(present, object.Ref)
		} else {
			index.Put(object)
			present[object.Ref] = object
		}

		anew := applications.NewIndex()
		for _, object := range present {
			anew.Put(object)
		}
		g.Expect(contentsOf(index.Sets(argoCD))).To(Equal(contentsOf(anew.Sets(argoCD))), "step %d", step)
		g.Expect(contentsOf(earlier)).To(Equal(wasEarlier), "what was returned never changes")
	}
}

func TestSetsCostWhatChanged(t *testing.T) {
	const size = 5000
	g := NewWithT(t)
	index := indexOf(g, clusterSet)
	put := func(i int, cascades bool) {
		index.Put(&applications.Object{
			Ref:      applications.Ref{Kind: applications.KindApplication, Namespace: "argocd", Name: fmt.Sprint("app-", i)},
			Parents:  []applications.Ref{{Kind: applications.KindApplicationSet, Namespace: "argocd", Name: "set"}},
			Cascades: cascades,
		})
	}
	for i := range size {
		put(i, false)
	}
	changed := 0
	allocations := testing.AllocsPerRun(10, func() {
		changed++
		put(changed, true)
		g.Expect(index.Sets(argoCD)[0].Applications.Len()).To(Equal(size))
	})
	g.Expect(allocations).To(BeNumerically("<", size/10))
}
