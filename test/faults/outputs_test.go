package faults

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	outputKept    outcome = "a value that had vanished was kept by a write"
	outputAwaited outcome = "a new cluster stayed out of Argo CD for want of a value"
	outputDropped outcome = "a value went with its entry"
)

// outputs are clusters with annotationsFrom, whose values change, vanish and turn into credentials.
var outputs = &group{
	name: "outputs", argoCD: testenv.ArgoCDNamespace,
	operations: []operation{
		{"create", 60, (*driver).create},
		{"delete", 3, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 6, (*driver).editSpecLabel},
		{"rotate", 6, (*driver).rotate},
		{"change or restore a value", 16, (*driver).renewOutput},
		{"spoil a value", 6, (*driver).spoilOutput},
		{"remove an entry", 6, func(d *driver, ctx context.Context, c *cluster) error { return d.askForOutput(ctx, c, false) }},
		{"restore an entry", 12, func(d *driver, ctx context.Context, c *cluster) error { return d.askForOutput(ctx, c, true) }},
		{"tamper: delete the Secret", 2, (*driver).deleteSecret},
	},
	outcomes:         []outcome{outputKept, outputAwaited, outputDropped},
	declare:          (*driver).createWithOutputs,
	settle:           []step{(*driver).approve},
	checkWrite:       (*cluster).checkOutputsWrite,
	noteStatus:       (*cluster).noteOutputAwaited,
	checkSteadyState: (*cluster).checkOutputsSettled,
}

// outputEntry is an entry of annotationsFrom. Its object has one key.
type outputEntry struct {
	key                string
	inSecret, optional bool
}

var outputEntries = [...]outputEntry{{key: "vpc"}, {key: "role", inSecret: true}, {key: "zone", optional: true}}

const outputPrefix = "infra_"

func (e outputEntry) annotation() string { return outputPrefix + e.key }

func (e outputEntry) objectKey(c *cluster) types.NamespacedName {
	return types.NamespacedName{Namespace: c.key.Namespace, Name: c.key.Name + "-" + e.key}
}

func (e outputEntry) of(c *cluster) v1alpha1.AnnotationsSource {
	ref := &v1alpha1.LocalReference{Name: e.objectKey(c).Name}
	if e.inSecret {
		return v1alpha1.AnnotationsSource{SecretRef: ref, Keys: []string{e.key}, Prefix: outputPrefix}
	}
	return v1alpha1.AnnotationsSource{ConfigMapRef: ref, Prefix: outputPrefix, Optional: e.optional}
}

func (e outputEntry) value(serial int) string {
	if e.inSecret {
		return fmt.Sprintf("%s%s.%d", privatePrefix, e.key, serial)
	}
	return fmt.Sprintf("%s.%d", e.key, serial)
}

// serialIn returns the serial of the value that a Secret has, or 0.
func (e outputEntry) serialIn(secret *corev1.Secret) int {
	if secret == nil {
		return 0
	}
	_, number, _ := strings.Cut(secret.Annotations[e.annotation()], ".")
	serial, _ := strconv.Atoi(number)
	return serial
}

func (e outputEntry) isIn(status v1alpha1.FleetClusterStatus) bool {
	return slices.ContainsFunc(status.Outputs, func(o v1alpha1.OutputsStatus) bool { return slices.Contains(o.Annotations, e.annotation()) })
}

// output is the state of an entry, and of its object.
type output struct {
	asked  bool
	serial int
	damage damage
}

func (d *driver) putOutput(ctx context.Context, c *cluster, i int, next declaration) error {
	e, state := outputEntries[i], next.outputs[i].damage
	key, value := e.key, e.value(next.outputs[i].serial)
	switch state {
	case empty:
		value = " \n"
	case withToken:
		value = jwt(`{"sub":"someone"}`, tokenPrefix+"output")
	}
	configMap := &corev1.ConfigMap{ObjectMeta: objectMeta(e.objectKey(c))}
	if state != cutShort {
		configMap.Data = map[string]string{key: value}
	}
	var object client.Object = configMap
	if e.inSecret {
		object = &corev1.Secret{ObjectMeta: configMap.ObjectMeta, StringData: configMap.Data}
	}
	return commit(c, next, func() error { return d.put(ctx, object, state) })
}

func (d *driver) createWithOutputs(ctx context.Context, c *cluster) error {
	for i := range outputEntries {
		next := c.declared()
		next.outputs[i] = output{asked: true, serial: 1}
		if err := d.putOutput(ctx, c, i, next); err != nil {
			return err
		}
	}
	return d.create(ctx, c)
}

func (d *driver) renewOutput(ctx context.Context, c *cluster) error {
	i, next := d.rng.IntN(len(outputEntries)), c.declared()
	next.outputs[i].serial++
	next.outputs[i].damage = intact
	return d.putOutput(ctx, c, i, next)
}

func (d *driver) spoilOutput(ctx context.Context, c *cluster) error {
	i, next := d.rng.IntN(len(outputEntries)), c.declared()
	next.outputs[i].damage = pick(d.rng, missing, empty, cutShort, withToken)
	return d.putOutput(ctx, c, i, next)
}

func (d *driver) askForOutput(ctx context.Context, c *cluster, asked bool) error {
	i, next := d.rng.IntN(len(outputEntries)), c.declared()
	if next.outputs[i].asked == asked {
		return errNotApplicable
	}
	next.outputs[i].asked = asked
	return d.putFleetCluster(ctx, c, next)
}

func (c *cluster) checkOutputsWrite(w write, all secrets) error {
	err := c.checkDeclaredWrite(w, all)
	for i := range outputEntries {
		if w.after != nil {
			err = cmp.Or(err, c.checkOutput(w, i))
		}
	}
	return err
}

// checkOutput lets a value go only with its entry, and change only to one that its object has had since the last write.
func (c *cluster) checkOutput(w write, i int) error {
	e := outputEntries[i]
	was, is := e.serialIn(w.before), e.serialIn(w.after)
	_, isPresent := w.after.Annotations[e.annotation()]
	since := func(meets func(output) bool) bool {
		return c.everDeclared(span{c.lastWrite, w.ended}, func(d declaration) bool { return meets(d.outputs[i]) })
	}
	isDropped := since(func(o output) bool { return !o.asked })
	switch {
	case isPresent && (is == 0 || is != was) && !since(func(o output) bool { return o.serial == is && o.damage == intact }):
		return c.violates(valueWrong, "%s is %q", e.annotation(), w.after.Annotations[e.annotation()])
	case isPresent && c.hasKnowinglyVanished(w, i):
		c.fleet.outcomes.add(outputKept)
	case !isPresent && was > 0 && isDropped:
		c.fleet.outcomes.add(outputDropped)
	case !isPresent && was > 0:
		return c.violates(annotationLost, "%s, in version %s", e.annotation(), w.after.ResourceVersion)
	case !isPresent && w.before == nil && !isDropped && (!e.optional || w.recreates() && e.isIn(w.fc.Status)):
		return c.violates(registeredWithout, "%s", e.annotation())
	}
	return nil
}

// hasKnowinglyVanished reports whether a value was gone throughout a write, and status told of one that is.
func (c *cluster) hasKnowinglyVanished(w write, i int) bool {
	isReported := w.fc != nil && reasonDifference(w.fc, v1alpha1.ConditionReady, v1alpha1.ReasonValueMissing) == ""
	return isReported && !c.everDeclared(w.span, func(d declaration) bool { return d.outputs[i].damage == intact })
}

func (c *cluster) noteOutputAwaited(fc *v1alpha1.FleetCluster) {
	if len(fc.Status.Outputs) == 0 && reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonValueMissing) == "" {
		c.fleet.outcomes.add(outputAwaited)
	}
}

func (c *cluster) checkOutputsSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	var reasons []string
	mayBeReady := true
	for i, o := range d.outputs {
		if !o.asked || o.damage == intact {
			continue
		}
		reasons = append(reasons, v1alpha1.ReasonValueMissing)
		if o.damage == withToken {
			reasons[len(reasons)-1] = v1alpha1.ReasonValueInvalid
		}
		isUnused := outputEntries[i].optional && outputEntries[i].serialIn(secret) == 0
		mayBeReady = mayBeReady && isUnused && o.damage != withToken
	}
	isFaulty := len(reasons) > 0
	if secret == nil && isFaulty {
		return c.checkKeptOut(fc, reasons...)
	}
	if mayBeReady {
		reasons = append(reasons, v1alpha1.ReasonReconciled)
	}
	return c.checkRegistered(fc, secret, func() []string {
		differences := []string{differs("the token", tokenIn(secret), c.token(d.serial)), labelDifference(secret, d.mergedLabels())}
		for i, e := range outputEntries {
			switch o := d.outputs[i]; {
			case o.asked && o.damage == intact:
				differences = append(differences, differs(e.annotation(), secret.Annotations[e.annotation()], e.value(o.serial)))
			// A faulty entry that has just been added may be a typo for the one that was removed.
			case !o.asked && !isFaulty:
				differences = append(differences, differs(e.annotation(), secret.Annotations[e.annotation()], ""))
			case !o.asked && e.serialIn(secret) > 0:
				reasons = append(reasons, v1alpha1.ReasonValueMissing)
			}
		}
		return append(differences, reasonDifference(fc, v1alpha1.ConditionReady, reasons...))
	})
}
