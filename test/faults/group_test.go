package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// group is the clusters that exercise one feature, with a model of their own. One operator serves all groups at once.
type group struct {
	name string
	// argoCD and namespace are those of its Secrets and its FleetClusters, if not the usual ones.
	argoCD, namespace         string
	serviceAccount, hasLayers bool
	// sets are the ApplicationSets whose Applications have a status.
	sets       []string
	operations []operation
	// outcomes are what a run must have seen, so that no check passes for want of a case.
	outcomes []outcome

	// declare makes a cluster's first objects, after its source.
	declare step
	// settle does what the operator is right to wait for, once the faults have stopped. It is called until the fleet converges.
	settle []step
	// checkWrite is given each of the operator's writes to a Secret.
	checkWrite func(*cluster, write, secrets) error
	// noteStatus, if any, is given each status that the operator has stored.
	noteStatus func(*cluster, *v1alpha1.FleetCluster)
	// checkSteadyState is given nil if there is no FleetCluster.
	checkSteadyState func(*cluster, *v1alpha1.FleetCluster, secrets) error
}

// outcome is something that the operator did rightly.
type outcome string

// noteStored is given the reply to each of the operator's writes to a FleetCluster's status.
func (c *cluster) noteStored(reply []byte) error {
	if c.group.noteStatus == nil {
		return nil
	}
	var fc v1alpha1.FleetCluster
	if err := json.Unmarshal(reply, &fc); err != nil {
		return fmt.Errorf("the reply to a write of %s: %w", c.key, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.group.noteStatus(c, &fc)
	return nil
}

// checkGone is the steady state of a FleetCluster that was deleted.
func (c *cluster) checkGone(fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	if fc != nil {
		return c.violates(finalizerSticks, "%v", fc.Status.Conditions)
	}
	return c.checkLeftBehind(secret)
}

// checkRegistered wants a FleetCluster and its Secret, and no difference between them and the model.
func (c *cluster) checkRegistered(fc *v1alpha1.FleetCluster, secret *corev1.Secret, differences func() []string) error {
	if fc == nil {
		return c.violates(endStateDiffers, "there is no FleetCluster")
	}
	difference := "the cluster is not registered"
	if isCluster(secret) {
		difference = cmp.Or(append(differences(), differs("observedGeneration", fc.Status.ObservedGeneration, fc.Generation))...)
	}
	if difference == "" {
		return nil
	}
	return c.violates(endStateDiffers, "%s\ndeclared: %s\nSecret: %s\nconditions: %v", difference, c.declared(), describe(secret), fc.Status.Conditions)
}

// checkKeptOut is the steady state of a cluster that has no Secret, and a fault that keeps it from getting one.
func (c *cluster) checkKeptOut(fc *v1alpha1.FleetCluster, reasons ...string) error {
	if fc == nil {
		return c.violates(endStateDiffers, "there is no FleetCluster")
	}
	difference := cmp.Or(reasonDifference(fc, v1alpha1.ConditionReady, reasons...), differs("observedGeneration", fc.Status.ObservedGeneration, fc.Generation))
	if difference == "" {
		return nil
	}
	return c.violates(endStateDiffers, "%s\ndeclared: %s\nconditions: %v", difference, c.declared(), fc.Status.Conditions)
}

func reasonDifference(fc *v1alpha1.FleetCluster, conditionType string, want ...string) string {
	if condition := meta.FindStatusCondition(fc.Status.Conditions, conditionType); condition == nil || !slices.Contains(want, condition.Reason) {
		return fmt.Sprintf("%s's reason is not one of %v", conditionType, want)
	}
	return ""
}

// labelsOf returns a copy of a Secret's labels, without the one that makes it a cluster.
func labelsOf(secret *corev1.Secret) map[string]string {
	labels := map[string]string{}
	if secret != nil {
		maps.Copy(labels, secret.Labels)
	}
	delete(labels, typeLabel)
	return labels
}

func labelDifference(secret *corev1.Secret, want map[string]string) string {
	return differs("the labels", fmt.Sprint(labelsOf(secret)), fmt.Sprint(want))
}
