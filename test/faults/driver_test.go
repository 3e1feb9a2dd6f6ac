package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// driver plays all who write to the hub but the operator. Its own requests meet no faults.
type driver struct {
	hub    client.Client
	rng    *rand.Rand
	ledger *ledger
	// kubeconfig is for the commands that it runs.
	kubeconfig string
	// operatorStarted returns when the running operator did.
	operatorStarted func() time.Time
	// course is that of the last release.
	course outcome
}

// errNotApplicable means that an operation does not apply to the cluster as it is, and changed nothing.
var errNotApplicable = errors.New("the operation does not apply")

// operation is one kind of step. Its weight is how often it is drawn.
type operation struct {
	name   string
	weight int
	do     step
}

type step func(*driver, context.Context, *cluster) error

// rarelyAfter makes a step rare once the run has the outcome that it is there for.
func rarelyAfter(sought outcome, do step) step {
	return func(d *driver, ctx context.Context, c *cluster) error {
		if c.fleet.outcomes.of(sought) > 0 && d.rng.IntN(8) > 0 {
			return errNotApplicable
		}
		return do(d, ctx, c)
	}
}

// operate makes one random operation on a cluster, and returns its name.
func (d *driver) operate(ctx context.Context, c *cluster) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var untried []operation
	for range 1000 {
		// It takes requests to find that an operation does not apply, so each is tried once before any is tried again.
		if len(untried) == 0 {
			untried = slices.Clone(c.group.operations)
		}
		i := d.draw(untried)
		op := untried[i]
		untried = slices.Delete(untried, i, i+1)
		// The operator writes the same objects, and may get there first.
		err := retry.RetryOnConflict(wait.Backoff{Steps: 50}, func() error { return op.do(d, ctx, c) })
		if errors.Is(err, errNotApplicable) {
			continue
		} else if err != nil {
			return "", fmt.Errorf("%s on %s: %w", op.name, c.key, err)
		}
		c.history.note("test", "%s: %s", op.name, c.declared())
		return c.group.name + ": " + op.name, nil
	}
	return "", fmt.Errorf("no operation applies to %s", c.key)
}

// draw returns an index.
func (d *driver) draw(operations []operation) int {
	total := 0
	for _, op := range operations {
		total += op.weight
	}
	i := 0
	for n := d.rng.IntN(total); n >= operations[i].weight; i++ {
		n -= operations[i].weight
	}
	return i
}

// declare gives a cluster its source, and what its group starts with.
func (d *driver) declare(ctx context.Context, c *cluster) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := declaration{server: c.fleet.serverNamed(c.key.Name), labels: [origins]map[string]string{
		inSpec: {anchorLabel: "on", labelKeys[0]: "on", labelKeys[1]: "on", labelKeys[2]: "on"},
	}}
	if err := d.putSource(ctx, c, first); err != nil {
		return err
	}
	return c.group.declare(d, ctx, c)
}

// settle does what a cluster's group does once the faults have stopped.
func (d *driver) settle(ctx context.Context, c *cluster) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range c.group.settle {
		if err := step(d, ctx, c); err == nil {
			c.history.note("test", "settling: %s", c.declared())
			return fmt.Errorf("%s has only just been settled", c.key)
		} else if !errors.Is(err, errNotApplicable) {
			return err
		}
	}
	return nil
}

// commit makes the one write that puts a declaration in force.
func commit(c *cluster, next declaration, write func() error) error {
	began := time.Now()
	if err := write(); err != nil {
		return err
	}
	c.timeline = append(c.timeline, revision{next, span{began, time.Now()}})
	return nil
}

// putSource writes a source, always with a new token.
func (d *driver) putSource(ctx context.Context, c *cluster, next declaration) error {
	next.serial++
	c.servers[next.serial] = next.server
	return commit(c, next, func() error { return d.put(ctx, c.sourceOf(next), next.source) })
}

func (d *driver) putInventory(ctx context.Context, c *cluster, next declaration) error {
	return commit(c, next, func() error { return d.put(ctx, c.inventoryOf(next), next.inventory) })
}

func (d *driver) put(ctx context.Context, input client.Object, state damage) error {
	if state == missing {
		return client.IgnoreNotFound(d.hub.Delete(ctx, input))
	}
	err := d.hub.Update(ctx, input)
	if apierrors.IsNotFound(err) {
		return d.hub.Create(ctx, input)
	}
	return err
}

func (d *driver) putFleetCluster(ctx context.Context, c *cluster, next declaration) error {
	fc, err := d.living(ctx, c)
	if err != nil {
		return err
	}
	fc.Labels, fc.Spec = next.labels[inMetadata], c.specOf(next)
	return commit(c, next, func() error { return d.hub.Update(ctx, fc.DeepCopy()) })
}

// living returns the FleetCluster, unless it has been deleted.
func (d *driver) living(ctx context.Context, c *cluster) (*v1alpha1.FleetCluster, error) {
	if !c.declared().living {
		return nil, errNotApplicable
	}
	fc := &v1alpha1.FleetCluster{}
	return fc, d.hub.Get(ctx, c.key, fc)
}

// requireGone lets an operation go ahead only if there is no FleetCluster.
func (d *driver) requireGone(ctx context.Context, c *cluster) error {
	if c.declared().living {
		return errNotApplicable
	}
	if err := d.hub.Get(ctx, c.key, &v1alpha1.FleetCluster{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return errNotApplicable
}

func (d *driver) patch(ctx context.Context, object client.Object, change string) error {
	return d.hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(change)))
}

// secret returns a Secret, or nil.
func (d *driver) secret(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := d.hub.Get(ctx, key, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}
