package faults

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	layerOutlived outcome = "a write kept the labels of a damaged layer"
	layerAwaited  outcome = "a cluster stayed out of Argo CD for want of a layer"
	layerEdited   outcome = "a label went with its line in a layer"
)

// layers are clusters whose inventory is several files, each of which is edited, damaged and lost.
var layers = &group{
	name: "layers", argoCD: testenv.ArgoCDNamespace, hasLayers: true,
	operations: []operation{
		{"create", 60, (*driver).createAfterMending},
		{"delete", 1, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 4, (*driver).editSpecLabel},
		{"rotate", 8, (*driver).rotate},
		{"edit a layer", 12, (*driver).editLayer},
		{"damage a layer", 6, (*driver).damageLayer},
		{"mistype the label that picks a layer", 1, (*driver).mistypePick},
		{"mend the layers", 10, (*driver).mendLayers},
		{"tamper: delete the Secret", 2, (*driver).deleteSecret},
	},
	outcomes:         []outcome{layerOutlived, layerAwaited, layerEdited},
	declare:          (*driver).createWithLayers,
	settle:           []step{(*driver).approve},
	checkWrite:       (*cluster).checkLayersWrite,
	noteStatus:       (*cluster).noteLayerAwaited,
	checkSteadyState: (*cluster).checkLayersSettled,
}

// layerName is a file of the inventory, in a ConfigMap of its own.
type layerName string

const (
	pickedLayer   layerName = "prod"
	optionalLayer layerName = "extra"
	ownFile       layerName = "own"
	// pickLabel picks pickedLayer. Every file gives winnerLabel, so its value shows which one won.
	pickLabel   = "themes.environment"
	winnerLabel = "workloads.winner"
)

// layerNames are in order of rank, the lowest first.
var layerNames = [...]layerName{"all", optionalLayer, pickedLayer, ownFile}

// base is always in the file, and addOn comes and goes.
func (l layerName) base() string  { return "workloads.base-" + string(l) }
func (l layerName) addOn() string { return "workloads.add-on-" + string(l) }

func (l layerName) objectKey(c *cluster) types.NamespacedName {
	return types.NamespacedName{Namespace: c.key.Namespace, Name: c.key.Name + "-" + string(l)}
}

type layer struct {
	hasAddOn bool
	damage   damage
}

func (c *cluster) layeredInventory() *v1alpha1.InventoryReference {
	return &v1alpha1.InventoryReference{Name: ownFile.objectKey(c).Name, Defaults: &[]v1alpha1.InventoryLayer{
		{Name: layerNames[0].objectKey(c).Name},
		{Name: optionalLayer.objectKey(c).Name, Optional: true},
		{Name: pickedLayer.objectKey(c).Name, KeyFrom: pickLabel},
	}}
}

func (d *driver) putLayer(ctx context.Context, c *cluster, i int, next declaration) error {
	name, state := layerNames[i], next.layers[i]
	file := fmt.Sprintf("config: {%s: here}\nworkloads:\n  base-%[1]s: on\n  winner: %[1]s\n", name)
	if state.hasAddOn {
		file += fmt.Sprintf("  add-on-%s: on\n", name)
	}
	configMap := &corev1.ConfigMap{
		ObjectMeta: objectMeta(name.objectKey(c)), Data: map[string]string{string(name) + ".yaml": state.damage.doneTo(file, "workloads:")},
	}
	return commit(c, next, func() error { return d.put(ctx, configMap, state.damage) })
}

func (d *driver) createWithLayers(ctx context.Context, c *cluster) error {
	for i := range layerNames {
		next := c.declared()
		next.labels[inSpec][pickLabel] = string(pickedLayer)
		next.layers[i].hasAddOn = true
		if err := d.putLayer(ctx, c, i, next); err != nil {
			return err
		}
	}
	return d.create(ctx, c)
}

// createAfterMending mends the files that are cut, as they are good ones to a cluster that never had the section.
func (d *driver) createAfterMending(ctx context.Context, c *cluster) error {
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	for i, state := range c.declared().layers {
		if state.damage.isCut() {
			next := c.declared()
			next.layers[i].damage = intact
			if err := d.putLayer(ctx, c, i, next); err != nil {
				return err
			}
		}
	}
	return d.create(ctx, c)
}

func (d *driver) editLayer(ctx context.Context, c *cluster) error {
	i, next := d.rng.IntN(len(layerNames)), c.declared()
	next.layers[i].hasAddOn = !next.layers[i].hasAddOn
	return d.putLayer(ctx, c, i, next)
}

func (d *driver) damageLayer(ctx context.Context, c *cluster) error {
	i, next := d.rng.IntN(len(layerNames)), c.declared()
	next.layers[i].damage = pick(d.rng, missing, empty, garbled, cutShort, cutAtKey)
	if next.layers[i].damage.isCut() {
		if layerNames[i] == optionalLayer {
			return errNotApplicable // The cluster may never have had it.
		}
		if err := d.requireStatus(ctx, c); err != nil {
			return err
		}
	}
	return d.putLayer(ctx, c, i, next)
}

func (d *driver) mistypePick(ctx context.Context, c *cluster) error {
	return d.setLabel(ctx, c, inSpec, pickLabel, pick(d.rng, "prd", ""))
}

func (d *driver) mendLayers(ctx context.Context, c *cluster) error {
	for i, state := range c.declared().layers {
		if state.damage != intact {
			next := c.declared()
			next.layers[i].damage = intact
			return d.putLayer(ctx, c, i, next)
		}
	}
	if c.declared().picksLayer() {
		return errNotApplicable
	}
	return d.setLabel(ctx, c, inSpec, pickLabel, string(pickedLayer))
}

func (d declaration) picksLayer() bool { return d.labels[inSpec][pickLabel] == string(pickedLayer) }

// isSound reports whether a file is as it must be for the inventory to count, given the Secret that the cluster has.
func (d declaration) isSound(i int, secret *corev1.Secret) bool {
	name, state := layerNames[i], d.layers[i].damage
	return state == intact || state == missing && name == optionalLayer && !hasLabel(secret, name.base())
}

// checkLayersWrite lets a label go only if every file was sound since the last write. They are not read at one moment.
func (c *cluster) checkLayersWrite(w write, all secrets) error {
	if err := c.checkDeclaredWrite(w, all); err != nil || w.after == nil {
		return err
	}
	since := span{c.lastWrite, w.ended}
	allSound := c.everDeclared(since, declaration.picksLayer)
	for i := range layerNames {
		allSound = allSound && c.everDeclared(since, func(d declaration) bool { return d.isSound(i, w.before) })
	}
	if !allSound && w.before == nil {
		return c.violates(registeredWithout, "a sound inventory")
	}
	if !allSound {
		c.fleet.outcomes.add(layerOutlived)
	}

	mayGo := map[string]bool{}
	for _, key := range labelKeys {
		mayGo[key] = allSound
	}
	for i, name := range layerNames {
		mayGo[name.addOn()] = allSound && c.everDeclared(since, func(d declaration) bool { return d.layers[i] == layer{} })
		if hasLabel(w.before, name.addOn()) && !hasLabel(w.after, name.addOn()) {
			c.fleet.outcomes.add(layerEdited)
		}
	}
	for key, value := range labelsOf(w.before) {
		if w.after.Labels[key] != value && !mayGo[key] {
			return c.violates(labelLost, "%s, in version %s", key, w.after.ResourceVersion)
		}
	}
	return nil
}

func (c *cluster) noteLayerAwaited(fc *v1alpha1.FleetCluster) {
	if c.watched == nil && reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonInventoryInvalid) == "" {
		c.fleet.outcomes.add(layerAwaited)
	}
}

func (c *cluster) checkLayersSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	want, reason, isWhole := d.mergedLabels(), v1alpha1.ReasonReconciled, true
	for i, name := range layerNames {
		isWhole = isWhole && d.layers[i].damage == intact
		switch {
		case !d.isSound(i, secret) || !d.picksLayer():
			reason = v1alpha1.ReasonInventoryInvalid
		case d.layers[i].damage == intact:
			want[name.base()], want[winnerLabel] = "on", string(name)
			if d.layers[i].hasAddOn {
				want[name.addOn()] = "on"
			}
		}
	}
	// Status may tell of an optional layer that went with the Secret.
	if secret == nil && (!isWhole || reason != v1alpha1.ReasonReconciled) {
		return c.checkKeptOut(fc, v1alpha1.ReasonInventoryInvalid)
	}
	return c.checkRegistered(fc, secret, func() []string {
		if reason == v1alpha1.ReasonInventoryInvalid {
			// The spec's new labels flow, and all else stays.
			want = labelsOf(secret)
			maps.Copy(want, d.mergedLabels())
			want[pickLabel] = string(pickedLayer)
		}
		return []string{
			differs("the token", tokenIn(secret), c.token(d.serial)), labelDifference(secret, want),
			reasonDifference(fc, v1alpha1.ConditionReady, reason),
		}
	})
}
