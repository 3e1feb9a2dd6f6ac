package faults

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// write is one change that the operator made to a Secret. before is nil for a creation, after for a deletion.
type write struct {
	before, after *corev1.Secret
	// lost is the Secret that someone else has deleted since the operator's last write, if any.
	lost *corev1.Secret
	entry
}

// recreates reports whether it puts back a Secret that the FleetCluster's status tells of.
func (w write) recreates() bool {
	return w.before == nil && w.lost != nil && w.fc != nil && w.fc.Status.ArgoCDSecretRef != nil
}

func (w write) rotates() bool {
	return w.before != nil && w.after != nil && tokenIn(w.before) != tokenIn(w.after)
}

// checkWrite holds one of the operator's writes against all that must be true throughout.
func (c *cluster) checkWrite(w write, all secrets) error {
	defer func() { c.lastWrite = w.began }()
	if w.after != nil {
		if err := checkNoToken("the metadata of "+w.after.Name, fmt.Sprint(w.after.Labels, w.after.Annotations)); err != nil {
			return err
		}
	}
	return c.group.checkWrite(c, w, all)
}

// checkDeclaredWrite is for a FleetCluster that the test writes, and whose source's token Argo CD gets.
func (c *cluster) checkDeclaredWrite(w write, all secrets) error {
	switch {
	case isForeign(w.before):
		return c.violates(foreignTouched, "%s", describe(w.before))
	case w.after == nil:
		return c.checkDeletion(w)
	default:
		return cmp.Or(c.checkLabelsKept(w), c.checkCredential(w), c.checkConfigMeant(w), c.checkServerFree(w, all), c.checkNotSuspended(w))
	}
}

// checkDeletion also rules out re-creation, which begins with one.
func (c *cluster) checkDeletion(w write) error {
	if c.everDeclared(w.span, func(d declaration) bool { return !d.living && d.policy != v1alpha1.DeletionPolicyOrphan }) {
		return nil
	}
	return c.violates(secretLost, "its FleetCluster is living, or left it as an orphan")
}

// checkLabelsKept lets a label go only if, at some moment since the operator's last write, the inventory was good
// and no origin gave the key, or a drain was asked for.
func (c *cluster) checkLabelsKept(w write) error {
	if w.before == nil {
		return nil
	}
	for key := range w.before.Labels {
		if _, kept := w.after.Labels[key]; kept {
			continue
		}
		withdrawn := c.everDeclared(span{c.lastWrite, w.ended}, func(d declaration) bool {
			return d.inventory == intact && d.mergedLabels()[key] == "" || d.drains(key)
		})
		if !withdrawn || key == typeLabel || key == outsiderLabel {
			return c.violates(labelLost, "%s, in version %s", key, w.after.ResourceVersion)
		}
	}
	return nil
}

// checkCredential wants a new token, or a new server, to be a pair that the cluster's own source gave, and no older than the last.
func (c *cluster) checkCredential(w write) error {
	token, server := tokenIn(w.after), field(w.after, "server")
	if token == tokenIn(w.before) && server == field(w.before, "server") {
		return nil
	}
	serial, own := c.serialOf(token)
	switch {
	case !own:
		return c.violates(credentialWrong, "%q is not this cluster's", token)
	case serial < c.newestSerial:
		return c.violates(credentialWrong, "went back from %s to %s", c.token(c.newestSerial), token)
	case server != c.servers[serial]:
		return c.violates(credentialWrong, "%s is for %s, not %s", token, c.servers[serial], server)
	}
	c.newestSerial = serial
	return nil
}

// checkConfigMeant matters as new bytes in the config make Argo CD list the whole cluster again.
func (c *cluster) checkConfigMeant(w write) error {
	if tokenIn(w.before) == tokenIn(w.after) && field(w.before, "config") != field(w.after, "config") {
		return c.violates(idleWrite, "the config was rewritten in version %s", w.after.ResourceVersion)
	}
	return nil
}

// checkServerFree leaves out foreign Secrets: one can appear between the operator's look and its write.
func (c *cluster) checkServerFree(w write, all secrets) error {
	server := field(w.after, "server")
	if !isCluster(w.after) || holds(w.before, "server", server) {
		return nil
	}
	for _, other := range all {
		if other != w.after && !isForeign(other) && holds(other, "server", server) {
			return c.violates(serverShared, "%s was taken by %s", server, describe(other))
		}
	}
	return nil
}

// checkNotSuspended looks back to when the operator last converged, as the operator may learn of a suspension late.
func (c *cluster) checkNotSuspended(w write) error {
	if c.everDeclared(span{ended: w.ended}, func(d declaration) bool { return !d.suspend || !d.living }) {
		return nil
	}
	return c.violates(suspendIgnored, "%s", describe(w.after))
}

// checkLeftBehind checks what is in the place of the Secret once the FleetCluster is gone.
func (c *cluster) checkLeftBehind(secret *corev1.Secret) error {
	switch {
	case secret == nil || isForeign(secret):
		return nil
	case !c.orphaned:
		return c.violates(secretOutlives, "%s", describe(secret))
	case secret.Annotations[v1alpha1.OrphanedAnnotation] == "" || secret.Annotations[v1alpha1.OwnerAnnotation] != c.key.String():
		return c.violates(secretOutlives, "it is not annotated as this cluster's orphan: %s", describe(secret))
	}
	return nil
}
