package discovery

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/problem"
)

// WaitCause is why a cluster has no FleetCluster yet, though nothing is wrong.
type WaitCause int

// The causes. Each says what Wait.Awaited then is.
const (
	// WaitLeaving is for an object that is being deleted or moved.
	WaitLeaving WaitCause = iota
	// WaitAccessProvider has the provider's name.
	WaitAccessProvider
	// WaitReady has the producer's sign.
	WaitReady
	// WaitSecretName has where the object would give it.
	WaitSecretName
	// WaitSecret has the Secret's namespace and name.
	WaitSecret
)

// Wait is a cluster that its producer has not finished.
type Wait struct {
	FleetCluster types.NamespacedName
	Cause        WaitCause
	Awaited      string
	// Providers are those that a ClusterProfile has instead.
	Providers []string
}

// waitOf is nil for a cluster that its producer has finished.
func (s *Set) waitOf(o Observation, c Cluster, g given) *Wait {
	wait := func(cause WaitCause, awaited string) *Wait {
		return &Wait{FleetCluster: c.FleetCluster, Cause: cause, Awaited: awaited, Providers: c.otherProviders}
	}
	switch {
	case c.deleting || c.moving:
		return wait(WaitLeaving, "")
	case c.lacksProvider && g.lacksSecretName():
		return wait(WaitAccessProvider, s.Source.accessProvider)
	case !c.ready:
		return wait(WaitReady, s.Source.readyWhen)
	case g.lacksSecretName() && s.Source.accessProvider != "":
		return wait(WaitSecretName, "the access provider's extension "+execExtension)
	case g.lacksSecretName() && len(s.Source.secretName) > 0:
		return wait(WaitSecretName, s.Source.secretName[0])
	case g.lacksSecretName():
		return wait(WaitSecretName, "the template's secretRef")
	case c.AwaitedSecret != types.NamespacedName{} && !o.Secrets.Has(c.AwaitedSecret):
		return wait(WaitSecret, c.AwaitedSecret.String())
	default:
		return nil
	}
}

func (w Wait) String() string {
	switch {
	case w.Cause == WaitLeaving:
		return fmt.Sprintf("%s is not registered while its object is being deleted or moved", w.FleetCluster)
	case w.Cause == WaitAccessProvider && len(w.Providers) == 0:
		return fmt.Sprintf("%s waits for the access provider %s, and has none", w.FleetCluster, quote(w.Awaited))
	case w.Cause == WaitAccessProvider:
		return fmt.Sprintf("%s waits for the access provider %s, and has only %s, which spec.source.accessProvider can name",
			w.FleetCluster, quote(w.Awaited), excerpt(problem.List(w.Providers, quote)))
	case w.Cause == WaitSecretName:
		return fmt.Sprintf("%s waits for a Secret's name in %s", w.FleetCluster, w.Awaited)
	case w.Cause == WaitSecret:
		return fmt.Sprintf("%s waits for Secret %s", w.FleetCluster, w.Awaited)
	default:
		return fmt.Sprintf("%s waits for %s", w.FleetCluster, w.Awaited)
	}
}

// describeWaits tells of the first cluster of each cause, and names the others.
func describeWaits(waits []Wait) []string {
	byCause := map[WaitCause][]Wait{}
	for _, each := range waits {
		byCause[each.Cause] = append(byCause[each.Cause], each)
	}
	var sentences []string
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		sentence := byCause[cause][0].String()
		var others []string
		for _, each := range byCause[cause][1:] {
			others = append(others, each.FleetCluster.String())
		}
		if len(others) > 0 {
			sentence += " (likewise " + problem.Names(others) + ")"
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}
