package clustersecret_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

func randomOrigins(random *rand.Rand) clustersecret.Origins {
	some := func() pairs {
		values := pairs{}
		for _, key := range []string{"a", "b", "c"} {
			if random.IntN(3) == 0 {
				values[key] = []string{"", "v1", "v2"}[random.IntN(3)]
			}
		}
		return values
	}
	return clustersecret.Origins{
		Inventory: clustersecret.Metadata{Labels: some(), Annotations: some()},
		Spec:      clustersecret.Metadata{Labels: some(), Annotations: some()},
	}
}

func TestWhatIsKeptBackIsAllThatIsLeftToWrite(t *testing.T) {
	for seed := range uint64(500) {
		g := NewWithT(t)
		random := rand.New(rand.NewPCG(seed, 0))
		before := clustersecret.Edit(&corev1.Secret{})
		before.SetOrigins(randomOrigins(random))
		after := before.Copy()
		after.SetOrigins(randomOrigins(random))
		all := clustersecret.Changes(before.Secret, after.Secret).OfKeys()
		kept := all.Where(func(clustersecret.Change) bool { return random.IntN(2) == 0 })

		for name, partial := range map[string]*corev1.Secret{
			"Keep": clustersecret.Keep(before.Secret, after.Secret, kept),
			"Undo": clustersecret.Undo(after.Secret, kept),
		} {
			g.Expect(clustersecret.Changes(partial, after.Secret).OfKeys()).To(ConsistOf(kept), "%s, seed %d", name, seed)

			repaired := clustersecret.Edit(partial.DeepCopy())
			repaired.SetOrigins(repaired.Origins())
			g.Expect(clustersecret.Changes(partial, repaired.Secret).OfKeys()).To(BeEmpty(), "%s, seed %d: the record agrees", name, seed)
		}
	}
}
