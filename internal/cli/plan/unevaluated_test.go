package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

func TestClusterMakersAreNamedFromEitherTree(t *testing.T) {
	g := NewWithT(t)
	object := func(kind, spec string) string {
		return "---\n{apiVersion: example.com/v1, kind: " + kind + ", metadata: {namespace: argocd, name: a}, spec: " + spec + "}\n"
	}
	const label = "{argocd.argoproj.io/secret-type: cluster}"
	r := &run{Planner: Planner{Base: tree.New("fleet")}, input: tree.New("fleet")}
	g.Expect(r.Base.Add([]byte(object("Old", label) + object("Same", label)))).To(Succeed())
	g.Expect(r.input.Add([]byte(object("Same", label) +
		object("Repository", `{name: argocd.argoproj.io/secret-type, value: repo-creds}`) +
		object("Policy", "{matchLabels: "+label+"}") +
		object("Backup", `"kubectl get secrets -l argocd.argoproj.io/secret-type=cluster"`) +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: a, labels: " + label + "}}"))).To(Succeed())
	g.Expect(r.unevaluatedClusterMakers()).To(Equal([]string{"Old argocd/a", "Same argocd/a"}))
}
