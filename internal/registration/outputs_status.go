package registration

import (
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// The CRD's limits for status.outputs.
const (
	maxOutputs           = 32
	maxOutputAnnotations = 1024
)

// OutputsStatus repeats which annotations each entry of annotationsFrom gave, as the Secret and its record can be lost.
func OutputsStatus(fc *v1alpha1.FleetCluster, secret *clustersecret.Draft) []v1alpha1.OutputsStatus {
	if isWiped(secret) {
		return fc.Status.Outputs
	}
	var entries []clustersecret.OutputsRef
	for _, entry := range fc.Spec.AnnotationsFrom {
		entries = append(entries, clustersecret.OutputsRefOf(entry))
	}
	from := secret.Record().Outputs.From
	given := map[clustersecret.OutputsRef][]string{}
	isKeeping := false
	for _, key := range slices.Sorted(maps.Keys(from)) {
		given[from[key]] = append(given[from[key]], key)
		if !slices.Contains(entries, from[key]) {
			entries = append(entries, from[key])
			isKeeping = true
		}
	}

	var listed []v1alpha1.OutputsStatus
	had := entriesIn(fc.Status.Outputs)
	for _, ref := range entries {
		keys := given[ref]
		// While what a former entry gave is kept, a new one that gives nothing may be its typo, and so stays new.
		isNew := isKeeping && len(keys) == 0 && !slices.Contains(had, ref)
		if isNew || slices.Contains(entriesIn(listed), ref) || len(listed) == maxOutputs {
			continue
		}
		listed = append(listed, v1alpha1.OutputsStatus{
			ConfigMap: ref.ConfigMap, Secret: ref.Secret, Prefix: ref.Prefix, Annotations: keys[:min(len(keys), maxOutputAnnotations)],
		})
	}
	return listed
}

// recallOutputs puts what status has of the outputs in a record that has been lost.
func recallOutputs(draft *clustersecret.Draft, status []v1alpha1.OutputsStatus) {
	if len(status) == 0 || !isWiped(draft) {
		return
	}
	record := draft.Record()
	record.InventoryUnknown = !inventoryRecorded(draft)
	record.Outputs.From = map[string]clustersecret.OutputsRef{}
	for i, ref := range entriesIn(status) {
		for _, key := range status[i].Annotations {
			record.Outputs.From[key] = ref
		}
	}
	record.Outputs.Annotations = slices.Sorted(maps.Keys(record.Outputs.From))
	draft.SetRecord(record)
}

func isWiped(secret *clustersecret.Draft) bool {
	return secret.Record().Secret == ""
}

func entriesIn(status []v1alpha1.OutputsStatus) []clustersecret.OutputsRef {
	var refs []clustersecret.OutputsRef
	for _, entry := range status {
		refs = append(refs, clustersecret.OutputsRef{ConfigMap: entry.ConfigMap, Secret: entry.Secret, Prefix: entry.Prefix})
	}
	return refs
}
