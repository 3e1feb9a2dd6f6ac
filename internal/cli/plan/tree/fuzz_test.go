package tree_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

func FuzzManifests(f *testing.F) {
	for _, file := range []string{
		configMap, asJSON("a") + asJSON("b"), "\xff\xfea\x00:\x00 \x00b\x00",
		"# a\n---\n{apiVersion: v1, kind: SecretList, items: [{metadata: &m {name: a}, data: {a: YQ==}}, {metadata: {<<: *m, name: b}}]}\n...\n",
		"apiVersion: fleetcluster.dev/v1alpha1\nkind: FleetCluster\nmetadata: {name: a}\nspec: {secretRef: {name: a}, shard: 1, labels: {a: b}}\n",
		"apiVersion: fleetcluster.dev/v1alpha1\nkind: FleetClusterSet\nmetadata: {name: a}\nspec: {source: {preset: ClusterAPI}}\n",
		"apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: a}\nspec: {generators: [{clusters: {}}]}\n",
	} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		g := NewWithT(t)
		manifests := tree.New("fleet")
		if err := manifests.Add(file); err != nil {
			g.Expect(err.Error()).NotTo(BeEmpty())
			g.Expect(tree.New("fleet").Add(file)).To(MatchError(err.Error()), "a refusal is the same each time")
			return
		}
		successor := manifests.Successor()
		g.Expect(successor.Add(file)).To(Succeed())
		g.Expect(successor.ByKind).To(Equal(manifests.ByKind))

		// A snapshot is read in another way, and no object may be passed over by either.
		values, err := tree.ValuesIn(file)
		g.Expect(err).NotTo(HaveOccurred())
		count := 0
		asJSON := tree.New("fleet")
		for _, documents := range manifests.ByKind {
			count += len(documents)
			g.Expect(asJSON.Add(bytes.Join(documents, []byte("\n")))).To(Succeed())
		}
		g.Expect(tree.ObjectsIn(values)).To(HaveLen(count))
		g.Expect(asJSON.FleetClusters).To(Equal(manifests.FleetClusters))
		g.Expect(asJSON.ConfigMaps).To(Equal(manifests.ConfigMaps))
	})
}
