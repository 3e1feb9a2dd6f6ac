package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// orderedArgoCD has the clusters with waves and those with updates. Its Applications sync by themselves, and have a status.
const orderedArgoCD = "argocd-ordered"

// argoCDLag returns the mean number of operations between two of Argo CD's steps for a cluster.
// The fewer clusters share the operations, the sooner it has to move, or no Application would come up between two of them.
func argoCDLag(clusters int) int { return max(2, clusters/7) }

// orderedSets each select the label of their name. Only that of versionLabel reads its value.
func orderedSets() string {
	const set = `
---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {namespace: %s, name: %s},
  spec: {generators: [{clusters: {selector: {matchExpressions: [{key: %[2]s, operator: Exists}]}}}],
    template: {metadata: {name: "%[2]s-{{name}}"}, spec: %[3]s}}}`
	var manifests strings.Builder
	for _, key := range slices.Concat(waves.sets, updates.sets) {
		revision := firstRevision
		if key == versionLabel {
			revision = "{{metadata.labels." + versionLabel + "}}"
		}
		fmt.Fprintf(&manifests, set, orderedArgoCD, key, fmt.Sprintf(specTemplate, sourceOf(key, revision), destinationOf("{{server}}")))
	}
	return manifests.String()
}

// playArgoCD follows each operation, and moves some of the clusters' Applications on.
func (d *driver) playArgoCD(ctx context.Context, clusters []*cluster, lag int) error {
	for _, c := range clusters {
		if len(c.deployments) == 0 || d.rng.IntN(lag) > 0 {
			continue
		}
		if slices.ContainsFunc(c.deployments, (*application).lingers) && d.rng.IntN(4) > 0 {
			continue
		}
		c.mu.Lock()
		err := d.deploy(ctx, c)
		c.mu.Unlock()
		if err != nil && !errors.Is(err, errNotApplicable) {
			return fmt.Errorf("playing Argo CD for %s: %w", c.key, err)
		}
	}
	return nil
}

// deploy takes each of a cluster's Applications one step on.
func (d *driver) deploy(ctx context.Context, c *cluster) error {
	return d.changeApplications(ctx, c, func(a *application) applicationState {
		next := d.advance(a.applicationState, c.revisionWanted(a.set))
		// An edit just as a wave comes up leaves health that is older than the spec. The set undoes the edit.
		comesUp := waveOf[a.set] != noWave && next.isWell() && a.health != healthy && next.spec == firstRevision
		if comesUp && d.rng.IntN(3) == 0 {
			next.spec = editedRevision
			c.fleet.outcomes.add(healthOutdated)
		}
		return next
	})
}

func (d *driver) advance(s applicationState, wanted targetRevision) applicationState {
	generated, reconciled := s.generated(wanted), s.reconciled(d.rng)
	switch {
	// The two controllers race, so a spec can change in the middle of a sync.
	case generated != s && (reconciled == s || d.rng.IntN(2) == 0):
		return generated
	// Not every stage is stored.
	case d.rng.IntN(2) == 0:
		return reconciled.reconciled(d.rng)
	default:
		return reconciled
	}
}

// revisionWanted is what a set generates from the Secret, or nothing.
func (c *cluster) revisionWanted(set string) targetRevision {
	switch {
	case !isCluster(c.watched) || c.watched.Labels[set] == "":
		return ""
	case set == versionLabel:
		return revisionIn(c.watched)
	default:
		return firstRevision
	}
}

// degrade makes an Application ill, with no change to cause it.
func (d *driver) degrade(ctx context.Context, c *cluster) error {
	a := pick(d.rng, c.deployments...)
	if !a.isWell() {
		return errNotApplicable
	}
	next := a.applicationState
	next.health = degraded
	return d.store(ctx, c, a, next)
}

func (d *driver) recoverApplications(ctx context.Context, c *cluster) error {
	return d.changeApplications(ctx, c, (*application).recovered)
}

func (d *driver) changeApplications(ctx context.Context, c *cluster, change func(*application) applicationState) error {
	result := errNotApplicable
	for _, a := range c.deployments {
		next := change(a)
		if next == a.applicationState {
			continue
		}
		if err := d.store(ctx, c, a, next); err != nil {
			return err
		}
		result = nil
	}
	return result
}

// store writes an Application's next state, and notes when that was.
func (d *driver) store(ctx context.Context, c *cluster, a *application, next applicationState) error {
	object, err := c.manifestOf(a, next)
	if err != nil {
		return err
	}
	began := time.Now()
	// The rollout's model must know first, as the operator may act before the write returns.
	c.fleet.rollout.noteApplication(c, next)
	switch {
	case !a.exists():
		object.SetResourceVersion("")
		err = d.hub.Create(ctx, object)
	case !next.exists():
		err = d.patch(ctx, object, noFinalizers)
	case next.deleting:
		err = d.hub.Delete(ctx, object)
	default:
		err = d.hub.Update(ctx, object)
	}
	if err != nil {
		return err
	}
	write := span{began, time.Now()}
	a.applicationState, a.resourceVersion = next, object.GetResourceVersion()
	a.wellDuring = a.wellDuring.record(next.isWell(), write)
	// A life is no longer than it is known to be, where being well is no shorter. Both err in the operator's favour.
	a.lives = a.lives.record(next.exists(), span{began: write.ended, ended: write.began})
	c.history.note("Argo CD", "%s is now (well: %t) %v", a.set, next.isWell(), next)
	return nil
}

// checkCredentialCurrent is asked while Argo CD stands still and nobody approves, so that whatever waits goes on waiting.
func (c *cluster) checkCredentialCurrent() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	declared := c.declared()
	if len(c.deployments) == 0 || !declared.living || c.watched == nil || tokenIn(c.watched) == c.token(declared.serial) {
		return nil
	}
	return c.violates(credentialWaits, "Argo CD has %s, not %s", tokenIn(c.watched), c.token(declared.serial))
}
