package tree_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func asJSON(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}` + "\n"
}

func TestManifestsAreReadAsEditorsSaveThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		manifests := tree.New("fleet")
		g.Expect(manifests.Add(yamlfiletest.Saved(configMap).Draw(t, "file"))).To(Succeed())
		g.Expect(manifests.IsEmpty()).To(BeFalse())
	})
}

func TestJSONObjectsOneAfterAnotherAreAllRead(t *testing.T) {
	g := NewWithT(t)
	stream := asJSON("a") + asJSON("b") + asJSON("c")
	manifests := tree.New("fleet")
	g.Expect(manifests.Add([]byte(stream))).To(Succeed())
	g.Expect(manifests.Add([]byte(asJSON("c")))).To(MatchError(ContainSubstring("fleet/c: it is given twice")))

	for _, whole := range []string{asJSON("a"), stream} {
		g.Expect(tree.New("fleet").Add([]byte(whole + `{"token": "never-shown`))).To(
			MatchError(And(ContainSubstring("is not valid"), Not(ContainSubstring("never-shown")))))
	}
}

func TestTextAfterASeparatorIsRefusedAndNotQuoted(t *testing.T) {
	NewWithT(t).Expect(tree.New("fleet").Add([]byte(configMap + "--- {token: never-shown}"))).To(
		MatchError(And(ContainSubstring("has text after it"), Not(ContainSubstring("never-shown")))))
}

func TestOtherEncodingsAndFencesAreRefused(t *testing.T) {
	for _, form := range yamlfiletest.Refused(configMap) {
		err := tree.New("fleet").Add(form.File)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(form.Cause), ContainSubstring(form.Fix))), form.Name)
	}
}
