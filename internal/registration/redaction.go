package registration

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

const (
	// hidden is no longer than what it replaces, so a text still fits in status.
	hidden = "***"
	// shortestRedacted is the length below which a value is a part of other text by chance.
	shortestRedacted = 6
)

// Redactor hides the values that a cluster's annotations have from Secrets. An ApplicationSet can put one in
// an Application's name or in an error, and from there it would reach status, events and logs.
func Redactor(fc *v1alpha1.FleetCluster, secrets ...*corev1.Secret) *strings.Replacer {
	return redactor(fc, valuesFromSecrets(fc, secrets...))
}

func redactor(fc *v1alpha1.FleetCluster, values []string) *strings.Replacer {
	// A value can be the cluster's own name, which every command in a message needs.
	public := "fleetcluster " + fc.Key().String() + " " + fc.Status.Name
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if len(value) >= shortestRedacted && !strings.Contains(public, value) {
			pairs = append(pairs, value, hidden, strings.ToLower(value), hidden)
		}
	}
	return strings.NewReplacer(pairs...)
}

func valuesFromSecrets(fc *v1alpha1.FleetCluster, secrets ...*corev1.Secret) []string {
	var values []string
	for _, secret := range secrets {
		if secret == nil {
			continue
		}
		for key := range clustersecret.KeysFromSecrets(secret, fc) {
			values = append(values, secret.Annotations[key])
		}
	}
	return values
}

// redactor also hides the values that have yet to be written.
func (c *cluster) redactor() *strings.Replacer {
	values := valuesFromSecrets(c.FleetCluster, c.Current)
	for _, object := range c.Inputs.Outputs {
		if object.Entry.SecretRef == nil {
			continue
		}
		for _, key := range object.Entry.Keys {
			values = append(values, strings.TrimSpace(string(object.Data[key])))
		}
	}
	return redactor(c.FleetCluster, values)
}

// redact goes through the texts of a decision that can name an Application.
func (c *cluster) redact(d *Decision) {
	hide := c.redactor().Replace
	for i := range d.Holds {
		d.Holds[i].Message = hide(d.Holds[i].Message)
	}
	for i := range d.Waits {
		d.Waits[i].Message = hide(d.Waits[i].Message)
	}
	for i := range d.Events {
		d.Events[i].Message = hide(d.Events[i].Message)
	}
	if d.Drained != nil {
		d.Drained = d.Drained.DeepCopy()
		d.Drained.Message = hide(d.Drained.Message)
	}
	if d.WorkloadsReady != nil {
		d.WorkloadsReady.Message = hide(d.WorkloadsReady.Message)
	}
}
