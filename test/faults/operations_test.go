package faults

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// declarations are clusters that always answer, and whose inputs and Secrets are edited in every way.
var declarations = &group{
	name: "declaration", argoCD: testenv.ArgoCDNamespace, operations: declarationOperations,
	declare:          (*driver).createWithInventory,
	settle:           []step{(*driver).approve},
	checkWrite:       (*cluster).checkDeclaredWrite,
	checkSteadyState: (*cluster).checkSteadyState,
}

// Fixing weighs more than breaking, so that most clusters are healthy most of the time.
var declarationOperations = []operation{
	{"approve", 120, (*driver).approve},
	{"rewrite the source", 3, (*driver).rewriteSource},
	{"create", 60, (*driver).create},
	{"delete", 6, (*driver).delete},
	{"edit a label", 14, (*driver).editLabel},
	{"move a label to another origin", 24, (*driver).moveLabel},
	{"edit the scope", 4, (*driver).editScope},
	{"edit the policy", 3, (*driver).editPolicy},
	{"suspend", 2, func(d *driver, ctx context.Context, c *cluster) error { return d.setSuspend(ctx, c, true) }},
	{"resume", 20, func(d *driver, ctx context.Context, c *cluster) error { return d.setSuspend(ctx, c, false) }},
	{"rotate", 12, (*driver).rotate},
	{"move to its own server", 5, (*driver).moveHome},
	{"contend for a server", 4, (*driver).contend},
	{"corrupt the source", 4, (*driver).corruptSource},
	{"fix the source", 20, (*driver).fixSource},
	{"corrupt the inventory", 4, (*driver).corruptInventory},
	{"fix the inventory", 20, (*driver).fixInventory},
	{"tamper: delete the Secret", 4, (*driver).deleteSecret},
	{"tamper: strip a label", 4, (*driver).stripLabel},
	{"tamper: add a label", 1, (*driver).addLabel},
	{"tamper: wipe the annotations", 4, (*driver).wipeAnnotations},
	{"tamper: edit the data", 4, (*driver).editData},
	{"tamper: rename the cluster", 1, (*driver).rename},
	{"foreign: claim the server", 1, (*driver).claimServer},
	{"foreign: copy the Secret", 2, (*driver).copySecret},
	{"foreign: take the Secret's name", 3, (*driver).takeSecretName},
	{"foreign: remove", 20, (*driver).removeForeign},
}

func (d *driver) createWithInventory(ctx context.Context, c *cluster) error {
	first := c.declared()
	first.labels = [origins]map[string]string{
		inInventory: {anchorLabel: "on", labelKeys[0]: "on"},
		inMetadata:  {labelKeys[1]: "on"},
		inSpec:      {labelKeys[2]: "on"},
	}
	if err := d.putInventory(ctx, c, first); err != nil {
		return err
	}
	return d.create(ctx, c)
}

// create makes the FleetCluster, once the last one of its name is gone.
func (d *driver) create(ctx context.Context, c *cluster) error {
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	left, err := d.secret(ctx, c.secretKey())
	if err != nil {
		return err
	}
	// The new FleetCluster would hide a Secret that should have gone.
	if err := c.checkLeftBehind(left); err != nil {
		return err
	}

	// Status knew the true name, and that the inventory is cut. It went with the old FleetCluster.
	if left != nil && !isForeign(left) && field(left, "name") != c.key.Name {
		if err := d.tamper(ctx, c, func(secret *corev1.Secret) { secret.Data["name"] = []byte(c.key.Name) }); err != nil {
			return err
		}
	}
	if c.declared().inventory == cutShort {
		if err := d.fixInventory(ctx, c); err != nil {
			return err
		}
	}

	next := c.declared()
	next.living = true
	fc := &v1alpha1.FleetCluster{ObjectMeta: objectMeta(c.key), Spec: c.specOf(next)}
	fc.Labels = c.declared().labels[inMetadata]
	return commit(c, next, func() error { return d.hub.Create(ctx, fc) })
}

func (d *driver) delete(ctx context.Context, c *cluster) error {
	fc, err := d.living(ctx, c)
	if err != nil {
		return err
	}
	next := c.declared()
	next.living = false
	// Under the precondition, fc tells whether the deletion met the finalizer.
	err = commit(c, next, func() error { return d.hub.Delete(ctx, fc, client.Preconditions{ResourceVersion: &fc.ResourceVersion}) })
	if err == nil && slices.Contains(fc.Finalizers, v1alpha1.Finalizer) {
		c.orphaned = next.policy == v1alpha1.DeletionPolicyOrphan
	}
	return err
}

func (d *driver) editLabel(ctx context.Context, c *cluster) error {
	at, key := origin(d.rng.IntN(int(origins))), pick(d.rng, labelKeys...)
	if _, set := c.declared().labels[at][key]; set && d.rng.IntN(4) > 0 {
		return d.setLabel(ctx, c, at, key, "")
	}
	return d.setLabel(ctx, c, at, key, fmt.Sprint("v", d.rng.IntN(1000)))
}

// editSpecLabel leaves the plugin's label to an operation of its own.
func (d *driver) editSpecLabel(ctx context.Context, c *cluster) error {
	return d.toggleLabel(ctx, c, inSpec, pick(d.rng, labelKeys[0], labelKeys[1], labelKeys[3]))
}

func (d *driver) toggleLabel(ctx context.Context, c *cluster, at origin, key string) error {
	if c.declared().labels[at][key] != "" {
		return d.setLabel(ctx, c, at, key, "")
	}
	return d.setLabel(ctx, c, at, key, "on")
}

// moveLabel keeps a key declared throughout, though a stale read of either origin would miss it.
func (d *driver) moveLabel(ctx context.Context, c *cluster) error {
	from, to, key := origin(d.rng.IntN(int(origins))), origin(d.rng.IntN(int(origins))), pick(d.rng, labelKeys...)
	value, set := c.declared().labels[from][key]
	if !set || from == to || !c.declared().living {
		return errNotApplicable
	}
	if err := d.setLabel(ctx, c, to, key, value); err != nil {
		return err
	}
	return d.setLabel(ctx, c, from, key, "")
}

// setLabel removes the key if the value is empty.
func (d *driver) setLabel(ctx context.Context, c *cluster, at origin, key, value string) error {
	next := c.declared()
	if next.labels[at][key] = value; value == "" {
		delete(next.labels[at], key)
	}
	if at == inInventory {
		return d.putInventory(ctx, c, next)
	}
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) editScope(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.scope = scope{project: pick(d.rng, "", "platform", "payments"), namespaces: pick(d.rng, nil, []string{"web"}, []string{"db", "web"})}
	next.scope.clusterResources = next.scope.namespaces != nil && d.rng.IntN(2) == 0
	next.shard = pick(d.rng, nil, new(int32(0)), new(int32(3)))
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) editPolicy(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.policy = pick(d.rng, "", v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyOrphan, v1alpha1.DeletionPolicyWaitForApplications)
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) setSuspend(ctx context.Context, c *cluster, suspend bool) error {
	next := c.declared()
	if next.suspend == suspend {
		return errNotApplicable
	}
	next.suspend = suspend
	return d.putFleetCluster(ctx, c, next)
}

func (d *driver) rotate(ctx context.Context, c *cluster) error {
	if c.declared().source != intact {
		return errNotApplicable
	}
	return d.putSource(ctx, c, c.declared())
}

// rewriteSource changes its bytes, and not its meaning.
func (d *driver) rewriteSource(ctx context.Context, c *cluster) error {
	if c.declared().source != intact {
		return errNotApplicable
	}
	source := c.sourceOf(c.declared())
	source.Data["kubeconfig"] = fmt.Appendf(source.Data["kubeconfig"], "# %d\n", d.rng.Int())
	return d.put(ctx, source, intact)
}

func (d *driver) moveHome(ctx context.Context, c *cluster) error {
	return d.moveTo(ctx, c, c.key.Name+pick(d.rng, "", "-rebuilt"))
}

func (d *driver) contend(ctx context.Context, c *cluster) error {
	return d.moveTo(ctx, c, fmt.Sprint("shared-", d.rng.IntN(4)))
}

func (d *driver) moveTo(ctx context.Context, c *cluster, host string) error {
	next := c.declared()
	if next.source != intact || next.server == c.fleet.serverNamed(host) {
		return errNotApplicable
	}
	next.server = c.fleet.serverNamed(host)
	return d.putSource(ctx, c, next)
}

func (d *driver) corruptSource(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.source = pick(d.rng, missing, empty, garbled, cutShort, withPlugin, withTokenFile)
	return d.putSource(ctx, c, next)
}

func (d *driver) fixSource(ctx context.Context, c *cluster) error {
	next := c.declared()
	if next.source == intact {
		return errNotApplicable
	}
	next.source = intact
	return d.putSource(ctx, c, next)
}

func (d *driver) corruptInventory(ctx context.Context, c *cluster) error {
	next := c.declared()
	if next.inventory = pick(d.rng, missing, empty, garbled, cutShort); next.inventory == cutShort {
		// To a cluster that never had the section, the cut file is a good one.
		if err := d.requireStatus(ctx, c); err != nil {
			return err
		}
	}
	return d.putInventory(ctx, c, next)
}

func (d *driver) fixInventory(ctx context.Context, c *cluster) error {
	next := c.declared()
	if next.inventory == intact {
		return errNotApplicable
	}
	next.inventory = intact
	return d.putInventory(ctx, c, next)
}
