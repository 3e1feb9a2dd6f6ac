package faults

import (
	"context"
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	drainCompleted outcome = "a deletion went ahead after its drain"
	drainKeptLabel outcome = "a drain left a label that keepLabels names"
)

var keepLabelsChoices = [][]string{nil, {"workloads.d*"}, {anchorLabel}, {"*.ingress", anchorLabel}}

// keptBy is the key that each glob of keepLabels matches.
var keptBy = map[string]string{"workloads.d*": "workloads.dns", "*.ingress": "workloads.ingress", anchorLabel: anchorLabel}

func keeps(keepLabels []string, key string) bool {
	return slices.ContainsFunc(keepLabels, func(glob string) bool { return keptBy[glob] == key })
}

// drains reports whether a drain is to take a label off.
func (d declaration) drains(key string) bool {
	return (d.drain || !d.living && d.policy == v1alpha1.DeletionPolicyDrain) && !keeps(d.keepLabels, key)
}

// wantedLabels are those of a living cluster.
func (d declaration) wantedLabels() map[string]string {
	labels := d.mergedLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return d.drains(key) })
	return labels
}

func (d *driver) deleteWithDrain(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.policy = v1alpha1.DeletionPolicyDrain
	if err := d.putFleetCluster(ctx, c, next); err != nil {
		return err
	}
	return d.delete(ctx, c)
}

func (d *driver) setDrain(ctx context.Context, c *cluster, active bool) error {
	next := c.declared()
	if next.drain == active {
		return errNotApplicable
	}
	next.drain = active
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) createWithKeepLabels(ctx context.Context, c *cluster) error {
	first := c.declared()
	first.keepLabels = pick(d.rng, keepLabelsChoices...)
	c.declareNow(first)
	return d.create(ctx, c)
}

func (d *driver) editKeepLabels(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.keepLabels = pick(d.rng, keepLabelsChoices...)
	if slices.Equal(next.keepLabels, c.declared().keepLabels) {
		return errNotApplicable
	}
	return d.putFleetCluster(ctx, c, next)
}

// checkDrain lets only the Applications of kept labels outlast a drain. checkLabelsKept sees to the labels themselves.
func (c *cluster) checkDrain(w write) error {
	if w.fc == nil {
		return nil
	}
	var keepLabels []string
	if w.fc.Spec.Drain != nil {
		keepLabels = w.fc.Spec.Drain.KeepLabels
	}
	isKept := func(key string) bool { return keeps(keepLabels, key) }
	if w.after == nil && w.fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain {
		if left := slices.DeleteFunc(slices.Clone(w.applications), isKept); len(left) > 0 {
			return c.violates(drainCutShort, "%v are left", left)
		}
		c.fleet.outcomes.add(drainCompleted)
	}
	if w.before != nil && w.after != nil {
		stay := slices.Collect(maps.Keys(labelsOf(w.after)))
		hasDrained := len(stay) < len(labelsOf(w.before)) && c.everDeclared(w.span, func(d declaration) bool { return d.drains(pluginLabel) })
		if hasDrained && len(stay) > 0 && !slices.ContainsFunc(stay, func(key string) bool { return !isKept(key) }) {
			c.fleet.outcomes.add(drainKeptLabel)
		}
	}
	return nil
}
