package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func TestManifestsAreReadAsEditorsSaveThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		manifests := plan.NewManifests("fleet")
		g.Expect(manifests.Add(yamlfiletest.Saved(configMap).Draw(t, "file"))).To(Succeed())
		g.Expect(manifests.IsEmpty()).To(BeFalse())
	})
}

func TestOtherEncodingsAndFencesAreRefused(t *testing.T) {
	for _, form := range yamlfiletest.Refused(configMap) {
		err := plan.NewManifests("fleet").Add(form.File)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(form.Cause), ContainSubstring(form.Fix))), form.Name)
	}
}
