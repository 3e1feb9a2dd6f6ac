package faults

import (
	"cmp"
	"context"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	// agentLabel is in no wave.
	agentLabel = "themes.agent"
	// noWave stands before the first, as its keys come first and go last.
	noWave = 0
)

// waveOf is what declaredWaves come to. anchorLabel makes no Application.
var (
	declaredWaves = []v1alpha1.Wave{
		{Labels: []string{"workloads.dns"}}, {Labels: []string{"workloads.ingress", "workloads.m*"}}, {Labels: []string{"workloads.*"}},
	}
	waveOf = map[string]int{
		agentLabel: noWave, "workloads.dns": 1, "workloads.ingress": 2, "workloads.mesh": 2, "workloads.vault": 3, anchorLabel: 3,
	}
	waveSets = append(slices.Clone(labelKeys), agentLabel)
)

const (
	waveFollowed    outcome = "a wave followed the earlier ones"
	healthOutdated  outcome = "a wave's Application was Healthy by an older spec"
	illnessOutlived outcome = "a label stayed while an earlier wave was ill"
	waveDrained     outcome = "a wave was drained after the later ones"
	rotatedPastWave outcome = "a credential passed a wave that waited"
)

// waves are clusters whose labels come and go in order.
var waves = &group{
	name: "waves", argoCD: orderedArgoCD, sets: waveSets,
	operations: []operation{
		{"create", 60, (*driver).create},
		{"delete with a drain", 2, (*driver).deleteWithDrain},
		{"approve", 120, (*driver).approve},
		{"add labels", 8, (*driver).addWaveLabels},
		{"drop a label", 3, (*driver).dropWaveLabel},
		{"drain", 4, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, true) }},
		{"end the drain", 8, func(d *driver, ctx context.Context, c *cluster) error { return d.setDrain(ctx, c, false) }},
		{"rotate", 4, (*driver).rotate},
		{"rotate while a wave waits", 16, (*driver).rotateWhileWaveWaits},
		{"degrade an Application", 10, (*driver).degradeAndRotate},
		{"recover", 10, (*driver).recoverApplications},
		{"tamper: delete the Secret", 1, (*driver).deleteSecret},
	},
	outcomes:         []outcome{waveFollowed, healthOutdated, illnessOutlived, waveDrained, rotatedPastWave},
	declare:          (*driver).createWithWaves,
	settle:           []step{(*driver).approve, (*driver).deploy, (*driver).recoverApplications},
	checkWrite:       (*cluster).checkWaveWrite,
	checkSteadyState: (*cluster).checkWavesSettled,
}

func (d *driver) createWithWaves(ctx context.Context, c *cluster) error {
	first := c.declared()
	first.waves = declaredWaves
	for _, key := range waveSets {
		first.labels[inSpec][key] = "on"
	}
	c.declareNow(first)
	return d.create(ctx, c)
}

// addWaveLabels declares all that are missing, so that one change can span waves.
func (d *driver) addWaveLabels(ctx context.Context, c *cluster) error {
	next := c.declared()
	if len(next.labels[inSpec]) == len(waveOf) {
		return errNotApplicable
	}
	for key := range waveOf {
		next.labels[inSpec][key] = "on"
	}
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) dropWaveLabel(ctx context.Context, c *cluster) error {
	return d.setLabel(ctx, c, inSpec, pick(d.rng, waveSets...), "")
}

func (d *driver) rotateWhileWaveWaits(ctx context.Context, c *cluster) error {
	fc, err := d.living(ctx, c)
	if err != nil {
		return err
	}
	if len(heldBack(fc)) == 0 {
		return errNotApplicable
	}
	return d.rotate(ctx, c)
}

// degradeAndRotate gives the operator a cause to write, as it does not follow the Applications of complete waves.
func (d *driver) degradeAndRotate(ctx context.Context, c *cluster) error {
	if err := d.degrade(ctx, c); err != nil {
		return err
	}
	return d.rotate(ctx, c)
}

// checkWaveWrite leaves it to checkLabelsKept that ill health withdraws no label.
func (c *cluster) checkWaveWrite(w write, all secrets) error {
	err := cmp.Or(c.checkDeclaredWrite(w, all), c.checkWavesInOrder(w), c.checkNotReplayed(w), c.checkDrainInReverse(w))
	if w.rotates() && len(heldBack(w.fc)) > 0 {
		c.fleet.outcomes.add(rotatedPastWave)
	}
	if c.keepsLabelPastIllness(w) {
		c.fleet.outcomes.add(illnessOutlived)
	}
	return err
}

func (c *cluster) keepsLabelPastIllness(w write) bool {
	for key, wave := range waveOf {
		isIllBefore := func(a *application) bool {
			return a.health == degraded && waveOf[a.set] != noWave && waveOf[a.set] < wave
		}
		if hasLabel(w.before, key) && hasLabel(w.after, key) && slices.ContainsFunc(c.deployments, isIllBefore) {
			return true
		}
	}
	return false
}

func heldBack(fc *v1alpha1.FleetCluster) []string {
	if fc == nil || fc.Status.Waves == nil {
		return nil
	}
	return fc.Status.Waves.HeldBack
}

// mustKnow reports whether a label has been declared for as long as the operator that wrote has run.
func (c *cluster) mustKnow(w write, key string) bool {
	return !c.everDeclared(span{w.operatorStarted, w.ended}, func(d declaration) bool { return d.labels[inSpec][key] == "" })
}

// checkWavesInOrder wants each earlier Application to have been well while the operator ran. Its cache can be no older.
func (c *cluster) checkWavesInOrder(w write) error {
	for key, wave := range waveOf {
		isNew := hasLabel(w.after, key) && !hasLabel(w.before, key)
		// A Secret that is recreated gets all that it had, and all that status does not hold back.
		isRestored := w.recreates() && (hasLabel(w.lost, key) || !slices.Contains(heldBack(w.fc), key))
		if !isNew || isRestored {
			continue
		}
		for _, a := range c.deployments {
			if waveOf[a.set] == noWave || waveOf[a.set] >= wave || !c.mustKnow(w, a.set) {
				continue
			}
			if !hasLabel(w.after, a.set) || !a.wellDuring.touch(span{w.operatorStarted, w.began}) {
				return c.violates(waveTooEarly, "%s came before %s was well, in version %s", key, a.set, w.after.ResourceVersion)
			}
			c.fleet.outcomes.add(waveFollowed)
		}
	}
	return nil
}

// checkNotReplayed wants a Secret that is recreated to have the labels that it had, unless status had yet to tell of them.
func (c *cluster) checkNotReplayed(w write) error {
	if !w.recreates() || c.everDeclared(span{ended: w.ended}, func(d declaration) bool { return d.drain || !d.living }) {
		return nil
	}
	for key := range waveOf {
		wasDropped := c.everDeclared(span{ended: w.ended}, func(d declaration) bool { return d.labels[inSpec][key] == "" })
		if hasLabel(w.lost, key) && !hasLabel(w.after, key) && !wasDropped && !slices.Contains(heldBack(w.fc), key) {
			return c.violates(labelLost, "%s waits for its wave again, in version %s", key, w.after.ResourceVersion)
		}
	}
	return nil
}

// checkDrainInReverse takes it for a drain if a label goes that is still declared.
func (c *cluster) checkDrainInReverse(w write) error {
	if w.after == nil && (w.fc == nil || w.fc.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDrain) {
		return nil
	}
	for _, a := range c.deployments {
		isLeft := c.mustKnow(w, a.set) && a.lives.cover(span{w.operatorStarted, w.ended})
		if w.after == nil && isLeft {
			return c.violates(drainCutShort, "%s is left", a.set)
		}
		for key, wave := range waveOf {
			if wave >= waveOf[a.set] || !hasLabel(w.before, key) || hasLabel(w.after, key) || !c.mustKnow(w, key) {
				continue
			}
			if isLeft || hasLabel(w.after, a.set) {
				return c.violates(drainOutOfOrder, "%s went before %s had gone: %s", key, a.set, describe(w.after))
			}
			c.fleet.outcomes.add(waveDrained)
		}
	}
	return nil
}

func (c *cluster) checkWavesSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	return c.checkRegistered(fc, secret, func() []string {
		differences := []string{
			differs("the token", tokenIn(secret), c.token(d.serial)), reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled),
		}
		if d.drain {
			return append(differences, labelDifference(secret, nil), reasonDifference(fc, v1alpha1.ConditionDrained, v1alpha1.ReasonDrained),
				reasonDifference(fc, v1alpha1.ConditionWorkloadsReady, v1alpha1.ReasonDraining))
		}
		return append(differences, labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionWorkloadsReady, v1alpha1.ReasonWavesComplete))
	})
}
