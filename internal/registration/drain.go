package registration

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// wantsDrain reports whether the spec asks for a drain, now or on deletion.
func (o Observation) wantsDrain() bool {
	spec := o.FleetCluster.Spec
	return spec.Drain != nil && spec.Drain.Active || o.Deleting() && spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain
}

// draining reports whether our labels are to be off the Secret. A deletion takes them off once it is allowed.
func (d *decider) draining() bool {
	drain := d.FleetCluster.Spec.Drain
	begun := d.Own() != nil && len(clustersecret.RecordOf(d.Current).Drained) > 0
	return drain != nil && drain.Active || d.wantsDrain() && (d.deletion == deletionAllowed || begun)
}

// StartsDrain reports whether going from one Secret to the other takes labels off for a drain.
func StartsDrain(before, after *corev1.Secret) bool {
	return slices.ContainsFunc(clustersecret.RecordOf(after).Drained, func(key string) bool {
		_, had := before.Labels[key]
		return had
	})
}

// drain takes our labels off a Secret, but for those that are to be kept, and those that something staying depends on.
func (d *decider) drain(secret *corev1.Secret) {
	full := undrained(secret)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(clustersecret.OriginsOf(full).Labels())), d.keepsLabel)
	without := func(keys []string) *corev1.Secret {
		drained := full.DeepCopy()
		clustersecret.SetDrained(drained, keys)
		return drained
	}
	if d.Fleet != nil && len(keys) > 0 {
		p := d.predict(full, without(keys))
		if d.fleet.Err != nil {
			keys = clustersecret.RecordOf(cmp.Or(d.Own(), &corev1.Secret{})).Drained // Nothing changes until the sets are known.
		} else if d.disturbs(p, without(keys)) {
			// A label may be needed only while another is there, so those that are left get a second try.
			var taken []string
			for _, key := range slices.Concat(keys, keys) {
				next := append(slices.Clip(taken), key)
				if !slices.Contains(taken, key) && !d.disturbs(d.predict(full, without(next)), without(next)) {
					taken = next
				}
			}
			keys = taken
		}
	}
	secret.ObjectMeta = without(keys).ObjectMeta
}

// dateDrain notes when labels were last taken off.
func (d *decider) dateDrain(secret *corev1.Secret) {
	record := clustersecret.RecordOf(secret)
	if len(record.Drained) == 0 {
		record.DrainedAt = time.Time{}
	} else if record.DrainedAt.IsZero() || d.Current != nil && StartsDrain(d.Current, secret) {
		record.DrainedAt = d.Now.UTC().Truncate(time.Second)
	}
	clustersecret.SetRecord(secret, record)
}

func undrained(secret *corev1.Secret) *corev1.Secret {
	full := secret.DeepCopy()
	clustersecret.SetOrigins(full, clustersecret.OriginsOf(full))
	return full
}

func (o Observation) keepsLabel(key string) bool {
	drain := o.FleetCluster.Spec.Drain
	return drain != nil && glob.Matches(key, drain.KeepLabels...)
}

// disturbs reports whether taking labels off a Secret adds an Application, breaks a set, or alters an Application that stays.
func (d *decider) disturbs(p prediction, drained *corev1.Secret) bool {
	unkept := maps.Clone(drained.Labels)
	maps.DeleteFunc(unkept, func(key, _ string) bool { return key != clustersecret.SecretTypeLabel && d.keepsLabel(key) })
	return slices.ContainsFunc(p.effects, func(e impact.SetEffect) bool {
		// Of a set that keepLabels is there to keep, what cannot be evaluated is not risked either.
		kept := e.Set.Selects(drained.Labels) && !e.Set.Selects(unkept)
		return slices.ContainsFunc(e.Unknown, func(unknown impact.Unknown) bool { return unknown.Fails || kept }) ||
			slices.ContainsFunc(e.Applications, func(change impact.ApplicationChange) bool {
				return change.Action == impact.Added || change.Action == impact.Updated && (kept || !change.Goes)
			})
	})
}
