package status

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// noteInputs is for a cluster whose status says that nothing is held back.
// A change to a ConfigMap or to metadata.labels has no generation, so status does not tell whether the operator has seen it.
func (h *Hub) noteInputs(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) {
	if secret == nil || !h.ShowsConfigMapsOf(fc) {
		return
	}
	const advice = "; if that lasts, check that the operator runs"
	keys, isFaulty := h.unwrittenKeys(fc, secret)
	switch {
	case isFaulty:
		c.note(Pending, Problem{Reason: reasonNotObserved, Message: "its inventory or annotationsFrom has a fault that status does not show yet" + advice})
	case len(keys) > 0:
		c.note(Pending, Problem{
			Reason:  reasonNotObserved,
			Message: "Argo CD does not have what is declared for " + problem.Names(sets.List(keys)) + " yet" + advice,
		})
	}
}

// unwrittenKeys returns the labels and annotations that a Secret does not have as the operator would declare them now.
// No Secret of annotationsFrom is read, so those keep what they last gave.
func (h *Hub) unwrittenKeys(fc *v1alpha1.FleetCluster, secret *corev1.Secret) (keys sets.Set[string], isFaulty bool) {
	o := registration.Observation{FleetCluster: fc, Current: secret}
	var rules registration.Rules
	if operator := h.operatorOf(fc.Namespace); operator != nil && operator.Rules != nil {
		rules = *operator.Rules
	} else {
		o.FleetCluster = fc.DeepCopy()
		o.FleetCluster.Labels = pick(fc.Labels, h.copiedLabels())
	}
	listed := inputs.Reader{Hub: h.ConfigMaps[fc.Namespace]}
	o.Inputs.Inventory, o.Inputs.InventoryErr = listed.Inventory(context.Background(), fc)
	o.Inputs.Outputs = listed.Outputs(context.Background(), fc)
	declared, err := rules.PreviewMetadata(o)

	keys = sets.New[string]()
	for _, change := range clustersecret.Changes(secret, declared).OfKeys() {
		if !strings.HasPrefix(change.Key, v1alpha1.Prefix) {
			keys.Insert(change.Key)
		}
	}
	return keys, slices.ContainsFunc(problem.Split(err), func(err error) bool { return problem.Reason(err) != "" })
}

// copiedLabels returns the keys that the operator is seen to copy from metadata.labels. Its flags may exclude any other.
func (h *Hub) copiedLabels() []string {
	if h.copied == nil {
		h.copied = sets.New[string]()
		for i := range h.Secrets {
			maps.Copy(h.copied, sets.KeySet(clustersecret.RecordOf(&h.Secrets[i]).Metadata.Labels))
		}
	}
	return h.copied.UnsortedList()
}
