package registration

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// maxAnnotationSize leaves room, within the API server's limit, for our own annotations and for Argo CD's.
const maxAnnotationSize = apivalidation.TotalAnnotationSizeLimitB - 2048

// declaredMetadata is the result of the first step.
type declaredMetadata struct {
	draft *clustersecret.Draft
	// err says which origins are faulty.
	err error
	// foreignInventory is the other cluster whose inventory this one refers to, if it does. inputs then has that as an error.
	foreignInventory string
	inputs           Inputs
}

// declareMetadata begins the draft, with its name, shard, labels and annotations.
func (c *cluster) declareMetadata() declaredMetadata {
	fc := c.FleetCluster
	m := declaredMetadata{draft: c.newDraft(), inputs: c.Inputs, foreignInventory: fc.Status.ForeignInventory}
	name := c.name()
	clustersecret.SetName(m.draft.Secret, name)
	clustersecret.SetShard(m.draft.Secret, fc.Spec.Shard)
	if m.inputs.InventoryErr == nil {
		m.foreignInventory, m.inputs.InventoryErr = c.validateOwnInventory(m.draft.Namespace, name)
	}
	m.err = c.setMetadata(m.draft, m.inputs)
	return m
}

// setMetadata puts the declared labels and annotations on a draft. A faulty origin keeps what it last gave.
func (c *cluster) setMetadata(draft *clustersecret.Draft, in Inputs) error {
	fc := c.FleetCluster
	last := draft.Origins()
	ref := fc.Spec.InventoryRef
	if in.InventoryErr == nil && ref != nil {
		in.InventoryErr = in.Inventory.Check(ref, inventoryGiven(fc, draft, last.Inventory))
	}
	origins := clustersecret.Origins{
		Inventory: clustersecret.Metadata{Labels: in.Inventory.Labels, Annotations: in.Inventory.Annotations},
		Metadata:  clustersecret.Metadata{Labels: c.rules.CopiedLabels(fc.Labels)},
		Spec:      clustersecret.Metadata{Labels: clustersecret.Values(fc.Spec.Labels), Annotations: clustersecret.Values(fc.Spec.Annotations)},
	}
	origins.Inventory.Files = in.Inventory.Outlines(ref)
	specErr := validateSpecMetadata(origins.Spec)
	keepsInventory := in.InventoryErr != nil || specErr != nil && picksOtherLayers(ref, origins.Spec, last.Spec)
	if specErr != nil {
		origins.Spec = last.Spec
	}
	if keepsInventory {
		origins = withLastInventory(ref, origins, last)
	}
	origins, outputsErr := c.withOutputs(origins, last)
	if in.InventoryErr != nil || specErr != nil {
		// A key that one origin has dropped may be on its way to the faulty one, so its removal waits.
		origins = origins.Over(last)
	}

	// The API server would refuse oversized annotations, and with them the credential in the same write.
	before := draft.Copy()
	unknown := keepsInventory && !inventoryRecorded(draft)
	draft.SetOrigins(origins)
	record := draft.Record()
	record.InventoryUnknown = unknown
	draft.SetRecord(record)
	if size := annotationSize(draft.Secret); size > maxAnnotationSize {
		*draft = *before
		return errors.Join(in.InventoryErr, specErr, outputsErr, oversized(fc, size))
	}
	return errors.Join(in.InventoryErr, specErr, outputsErr)
}

// CopiedLabels returns those of a FleetCluster's own labels that go on its Secret.
func (r Rules) CopiedLabels(labels map[string]string) map[string]string {
	copied := maps.Clone(labels)
	maps.DeleteFunc(copied, func(key, _ string) bool {
		return toolkeys.IsTrackingLabel(key) || toolkeys.IsDescribingLabel(key) || r.ignoresLabel(key)
	})
	return copied
}

func (r Rules) ignoresLabel(key string) bool {
	return glob.MatchesExplicitPrefix(key, r.IgnoreLabels...)
}

// validateSpecMetadata checks keys, which a CRD cannot; and all else, for the commands that run without an API server.
func validateSpecMetadata(spec clustersecret.Metadata) error {
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		if err := validateKey("labels", key, validation.IsQualifiedName(key)); err != nil {
			return err
		}
		if len(validation.IsValidLabelValue(spec.Labels[key])) > 0 {
			return problem.New(v1alpha1.ReasonSpecInvalid, "spec.labels: no label can hold the value of %q; "+
				"use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Annotations)) {
		if err := validateKey("annotations", key, validation.IsQualifiedName(strings.ToLower(key))); err != nil {
			return err
		}
	}
	return nil
}

func validateKey(field, key string, faults []string) error {
	switch {
	case len(faults) > 0:
		return problem.New(v1alpha1.ReasonSpecInvalid, "spec.%s: fix the key %.320q: %s", field, key, faults[0])
	case key == clustersecret.SecretTypeLabel || strings.HasPrefix(key, v1alpha1.Prefix):
		return problem.New(v1alpha1.ReasonSpecInvalid, "spec.%s: the key %q is set by the operator; remove it", field, key)
	case key == corev1.LastAppliedConfigAnnotation:
		return problem.New(v1alpha1.ReasonSpecInvalid, "spec.%s: the key %q belongs to kubectl; remove it", field, key)
	}
	return nil
}

func annotationSize(secret *corev1.Secret) int {
	size := 0
	for key, value := range secret.Annotations {
		size += len(key) + len(value)
	}
	return size
}

func oversized(fc *v1alpha1.FleetCluster, size int) error {
	reason := v1alpha1.ReasonSpecInvalid
	if fc.Spec.InventoryRef != nil {
		reason = v1alpha1.ReasonInventoryInvalid
	}
	return problem.New(reason, "the Secret's annotations would take %d KiB, and %d KiB fit; "+
		"shorten the inventory, annotationsFrom or spec.annotations",
		size>>10, maxAnnotationSize>>10)
}
