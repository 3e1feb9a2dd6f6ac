package faults

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var setKey = types.NamespacedName{Namespace: "producers", Name: "capi"}

var setManifest = fmt.Sprintf(`{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetClusterSet, metadata: {namespace: %s, name: %s},
  spec: {source: {preset: ClusterAPI}, selector: {matchLabels: {fleet: selected}}, copyLabels: ["workloads.*"],
    template: {spec: {secretRef: {name: "{{.name}}", key: kubeconfig}}}}}`, setKey.Namespace, setKey.Name)

// objectState is what has become of a cluster's Cluster API object.
type objectState string

const (
	selected      objectState = "selected"
	unselected    objectState = "unselected"
	objectMoved   objectState = "moved"
	objectDeleted objectState = "deleted"
)

const deletedBySet outcome = "a set deleted the FleetCluster of a deleted object"

// discovered are clusters whose FleetClusters a set makes.
var discovered = &group{
	name: "set", argoCD: testenv.ArgoCDNamespace, namespace: setKey.Namespace,
	operations: []operation{
		{"produce", 40, (*driver).produce},
		{"edit a label", 12, (*driver).editObjectLabel},
		{"unselect", 3, func(d *driver, ctx context.Context, c *cluster) error { return d.relabel(ctx, c, selected, unselected) }},
		{"select", 10, func(d *driver, ctx context.Context, c *cluster) error { return d.relabel(ctx, c, unselected, selected) }},
		{"delete the object", 3, (*driver).deleteObject},
		{"move the object", 2, (*driver).moveObject},
		{"delete the FleetCluster", 2, (*driver).deleteByHand},
		{"approve", 60, (*driver).approve},
		{"rotate", 8, (*driver).rotate},
		{"tamper: delete the Secret", 1, (*driver).deleteSecret},
	},
	outcomes:         []outcome{deletedBySet},
	declare:          (*driver).produce,
	settle:           []step{(*driver).approve},
	checkWrite:       (*cluster).checkDiscoveredWrite,
	checkSteadyState: (*cluster).checkDiscoverySettled,
}

func (c *cluster) objectOf(d declaration) *unstructured.Unstructured {
	object, labels := &unstructured.Unstructured{}, d.mergedLabels()
	labels["fleet"] = string(d.object)
	object.SetAPIVersion("cluster.x-k8s.io/v1beta2")
	object.SetKind("Cluster")
	object.SetNamespace(c.key.Namespace)
	object.SetName(c.key.Name)
	object.SetLabels(labels)
	return object
}

// produce makes the object, once the last FleetCluster of its name is gone.
func (d *driver) produce(ctx context.Context, c *cluster) error {
	next := c.declared()
	if next.object == selected || next.object == unselected {
		return errNotApplicable
	}
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	next.object, next.outage = selected, answering
	object := c.objectOf(next)
	return commit(c, next, func() error {
		return cmp.Or(d.hub.Create(ctx, object), d.patch(ctx, object, `{"status": {"initialization": {"controlPlaneInitialized": true}}}`))
	})
}

func (d *driver) editObjectLabel(ctx context.Context, c *cluster) error {
	next, key, value := c.declared(), pick(d.rng, labelKeys...), `"on"`
	if next.object != selected {
		return errNotApplicable
	}
	if next.labels[inSpec][key] == "" {
		next.labels[inSpec][key] = "on"
	} else {
		delete(next.labels[inSpec], key)
		value = "null"
	}
	return commit(c, next, func() error {
		return d.patch(ctx, c.objectOf(next), fmt.Sprintf(`{"metadata": {"labels": {%q: %s}}}`, key, value))
	})
}

func (d *driver) relabel(ctx context.Context, c *cluster, from, to objectState) error {
	return d.changeObject(c, from, to, func(object client.Object) error {
		return d.patch(ctx, object, fmt.Sprintf(`{"metadata": {"labels": {"fleet": %q}}}`, to))
	})
}

// deleteObject takes the cluster down too, as its producer would.
func (d *driver) deleteObject(ctx context.Context, c *cluster) error {
	if err := d.changeObject(c, selected, objectDeleted, func(object client.Object) error { return d.hub.Delete(ctx, object) }); err != nil {
		return err
	}
	next := c.declared()
	next.outage = down
	c.declareNow(next)
	return nil
}

// moveObject makes the writes of "clusterctl move".
func (d *driver) moveObject(ctx context.Context, c *cluster) error {
	const moving = `{"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}, "spec": {"paused": true}}`
	return d.changeObject(c, selected, objectMoved, func(object client.Object) error {
		return cmp.Or(d.patch(ctx, object, moving), d.hub.Delete(ctx, object))
	})
}

func (d *driver) changeObject(c *cluster, from, to objectState, write func(client.Object) error) error {
	next := c.declared()
	if next.object != from {
		return errNotApplicable
	}
	next.object = to
	return commit(c, next, func() error { return write(c.objectOf(next)) })
}

// deleteByHand is how a FleetCluster that the set keeps goes. The set makes it again if its object is selected.
func (d *driver) deleteByHand(ctx context.Context, c *cluster) error {
	if c.declared().object == selected && d.rng.IntN(4) > 0 {
		return errNotApplicable
	}
	if err := d.hub.Delete(ctx, &v1alpha1.FleetCluster{ObjectMeta: objectMeta(c.key)}); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), errNotApplicable)
	}
	return nil
}

// checkSetDeletion is given each FleetCluster that the operator has deleted.
func (c *cluster) checkSetDeletion(during span) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.everDeclared(during, func(d declaration) bool { return d.object == objectDeleted }) {
		return c.violates(fleetClusterLost, "its object is %q", c.declared().object)
	}
	c.fleet.outcomes.add(deletedBySet)
	return nil
}

func (c *cluster) checkDiscoveredWrite(w write, _ secrets) error {
	if w.after != nil {
		c.lastWrite = c.timeline[0].began // A label reaches the Secret through the FleetCluster, and so later.
		return cmp.Or(c.checkLabelsKept(w), c.checkCredential(w), c.checkConfigMeant(w))
	}
	if w.fc == nil || w.fc.DeletionTimestamp == nil {
		return c.violates(secretLost, "its FleetCluster was not being deleted")
	}
	return nil
}

func (c *cluster) checkDiscoverySettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if fc == nil && secret != nil {
		return c.violates(endStateDiffers, "there is no FleetCluster for %s", describe(secret)) // The set may just have made one.
	}
	if fc == nil && d.object != selected || fc != nil && fc.DeletionTimestamp != nil {
		return c.checkGone(fc, secret)
	}
	return c.checkRegistered(fc, secret, func() []string {
		if d.object == objectDeleted {
			// It stays only if the operator missed the deletion, and never saw the cluster answer.
			return []string{
				differs("status.connection.answered", fc.Status.Connection != nil && fc.Status.Connection.Answered, false),
				differs("the annotation object-gone", fc.Annotations[v1alpha1.ObjectGoneAnnotation], "true"),
				reasonDifference(fc, v1alpha1.ConditionReachable, v1alpha1.ReasonConnectionFailed),
			}
		}
		differences := []string{
			differs("the token", tokenIn(secret), c.token(d.serial)), reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled),
			reasonDifference(fc, v1alpha1.ConditionReachable, v1alpha1.ReasonAuthenticated),
		}
		if d.object == selected {
			differences = append(differences, labelDifference(secret, d.mergedLabels()),
				differs("the annotation object-gone", fc.Annotations[v1alpha1.ObjectGoneAnnotation], ""))
		}
		return differences
	})
}

// checkSetSettled wants the set to count the selected objects, to name the FleetClusters that it keeps, and to have retried what failed.
func (r *run) checkSetSettled(ctx context.Context, existing map[*cluster]*v1alpha1.FleetCluster) error {
	var set v1alpha1.FleetClusterSet
	if err := r.hub.Get(ctx, setKey, &set); err != nil {
		return err
	}
	var want int32
	kept, named := sets.New[string](), sets.New[string]()
	for _, c := range r.fleet.clusters {
		if c.declared().object == selected {
			want++
		} else if c.group == discovered && existing[c] != nil {
			kept.Insert(c.key.String())
		}
	}
	for _, problem := range set.Status.Problems {
		named.Insert(problem.Cluster)
		// If the watch has missed what became of an unselected object, only the next look-up shows that, within a minute.
		if c := r.fleet.named(problem.Cluster); c.declared().object != unselected && strings.Contains(problem.Message, "no longer selected") {
			return c.violates(endStateDiffers, "the set still takes its object for unselected")
		}
	}
	failed := slices.ContainsFunc(set.Status.Problems, func(p v1alpha1.ClusterProblem) bool { return p.Reason == v1alpha1.ReasonRequestFailed })
	if failed || !named.Equal(kept) || set.Status.ObservedGeneration != set.Generation || set.Status.Found != want || set.Status.Ready != want {
		return &violation{endStateDiffers, nil, fmt.Sprintf("%d objects are selected and %v are kept, and the set says %+v", want, sets.List(kept), set.Status)}
	}
	return nil
}
