package applications_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset"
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
	for queue := indexOf(g, objects...).Sets(argoCD)[0].Applications; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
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
	ofFirst := func() []appset.LiveApplication { return index.Sets(argoCD)[0].Applications }
	g.Expect(ofFirst()).To(ConsistOf(HaveField("Cascades", false)))
	g.Expect(index.Sets(argoCD)).To(HaveLen(1))
	g.Expect(index.Sets(applications.Settings{Namespace: "argocd", OtherNamespaces: []string{"team"}})).To(HaveLen(2))

	changed := decode(g, app(owned, cascading))
	index.Put(changed)
	g.Expect(ofFirst()).To(ConsistOf(HaveField("Cascades", true)))

	index.Delete(changed.Ref)
	g.Expect(ofFirst()).To(BeEmpty())
}
