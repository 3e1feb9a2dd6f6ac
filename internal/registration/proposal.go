package registration

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// proposal is a removal that is asked for.
type proposal struct {
	registers, unregisters, drains, otherCluster bool
	// diff is what waits of a change to the Secret.
	diff clustersecret.Diff
	// endpoint is the digest of the other cluster's server and CA.
	endpoint string
	// keepLabels are those of a deletion that drains.
	keepLabels []string
	// unrestorable is as in status.
	unrestorable string

	cost removal.Cost
}

// proposeChange proposes what waits of a change. harmless is the rest, or nil for a cluster that arrives.
func proposeChange(harmless, desired *corev1.Secret, otherCluster bool, cost removal.Cost) proposal {
	p := proposal{registers: harmless == nil, otherCluster: otherCluster, cost: cost}
	if otherCluster {
		p.endpoint = endpointDigest(connectionOf(desired))
	}
	if harmless == nil {
		return p
	}
	p.diff = clustersecret.Changes(harmless, desired).SeenByGenerators()
	p.drains = startsDrain(harmless, desired)
	if len(p.diff.Of(clustersecret.FieldLabels)) == len(p.diff) {
		return p // Status keeps the labels.
	}
	if digest := unlabelledDigest(desired); digest != unlabelledDigest(harmless) {
		p.unrestorable = digest
	}
	return p
}

// digest tells a proposal from any other. It goes by where the change leads, not by what the Secret has now.
func (p proposal) digest() string {
	facts := fmt.Appendf(nil, "%q %q %q", p.kinds(), p.endpoint, slices.Sorted(slices.Values(p.keepLabels)))
	for _, change := range p.diff {
		facts = fmt.Appendf(facts, " %q %q %q %t", change.Field, change.Key, change.After, change.Dropped)
	}
	return digestOf(facts)
}

func (p proposal) kinds() []v1alpha1.RemovalKind {
	var kinds []v1alpha1.RemovalKind
	add := func(has bool, kind v1alpha1.RemovalKind) {
		if has {
			kinds = append(kinds, kind)
		}
	}
	add(p.otherCluster, v1alpha1.RemovalKindCluster)
	add(p.drains, v1alpha1.RemovalKindDrain)
	add(p.registers, v1alpha1.RemovalKindRegister)
	add(p.unregisters, v1alpha1.RemovalKindUnregister)
	add(p.diff.Has(clustersecret.FieldServer), v1alpha1.RemovalKindServer)
	add(p.diff.Has(clustersecret.FieldProject), v1alpha1.RemovalKindProject)
	add(p.diff.Has(clustersecret.FieldLabels), v1alpha1.RemovalKindLabel)
	add(p.diff.Has(clustersecret.FieldAnnotations), v1alpha1.RemovalKindAnnotation)
	return kinds
}

// hasKind reports whether a removal in status, which can be nil, has one of the kinds.
func hasKind(asked *v1alpha1.Removal, kinds ...v1alpha1.RemovalKind) bool {
	if asked == nil {
		return false
	}
	has := asked.Kinds
	if len(has) == 0 {
		has = kindsInSentences(asked.Changes)
	}
	return sets.New(has...).HasAny(kinds...)
}

// unlabelledDigest tells apart all that an ApplicationSet can see of a Secret, but for its labels.
func unlabelledDigest(secret *corev1.Secret) string {
	annotations := clustersecret.OriginsOf(secret).Annotations()
	return digestOf(fmt.Appendln(nil, clustersecret.Server(secret), clustersecret.ScopeOf(secret).Project, annotations))
}

func digestOf(facts []byte) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(facts))
}
