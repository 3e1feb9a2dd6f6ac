package registration

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// decider builds a Decision from an Observation.
type decider struct {
	Rules
	Observation
	Decision
	// admitted are the claims that have no conflict. They stay reserved while a wait or a check delays the write.
	admitted []Claim
	// waitedFor is what had to wait for Applications.
	waitedFor applications.Destination
	// newWorks is whether the connection on offer has passed its check.
	newWorks bool
	// otherCluster is set if the connection that was chosen leads to another cluster.
	otherCluster *otherCluster
	// metadataHeld is whether an origin of labels is faulty, and drainHeld whether a drain has yet to be written.
	metadataHeld, drainHeld bool
	deletion                deletionState
	// fleet is what Fleet has returned.
	fleet *Fleet
}

// Decide returns what to do about a FleetCluster. It is a pure function, and changes nothing that it is given.
func (r Rules) Decide(o Observation) Decision {
	o.Conflicts = slices.Clone(o.Conflicts)
	if o.Own() == nil {
		// A cache can still show the Secret that a live read has found gone.
		o.Conflicts = slices.DeleteFunc(o.Conflicts, func(c Conflict) bool { return c.FleetCluster == o.FleetCluster.Key() })
	}
	d := &decider{Rules: r, Observation: o, Decision: Decision{
		Action: ActionNone, Secret: o.Own(), Accounts: o.FleetCluster.Status.ServiceAccounts, Connection: o.recallVerdicts(),
		ForeignInventory: o.FleetCluster.Status.ForeignInventory, Removal: o.FleetCluster.Status.Removal,
	}}
	switch {
	case o.Deleting():
		d.unregister()
	case o.CurrentErr != nil:
		d.Hold(PartExistence, o.CurrentErr)
	default:
		d.register()
		d.retireAccounts()
		d.reportInCluster()
		d.reportOmissions()
	}
	if d.Requests.Rotation == nil {
		d.Connection.UnansweredSince, d.Connection.EditedAt = nil, nil // No new connection waits any more.
	}
	d.Claims = append(d.Claims, ClaimsOf(d.Secret)...)
	if d.HeldBy(v1alpha1.ReasonWaitingToRegister) || d.HeldBy(v1alpha1.ReasonConnecting) {
		d.Claims = append(d.Claims, d.admitted...)
	}
	return d.Decision
}

// register brings the Secret as close to what is declared as the inputs permit.
func (d *decider) register() {
	desired := d.render()
	if desired == nil {
		return
	}
	declared := desired
	if desired = d.guardChange(declared); desired == nil {
		return
	}
	d.recordProtection(desired)
	d.recordExpendable(desired)
	d.Hold(PartMetadata, d.checkUnmoved(d.FleetCluster, d.Inputs, desired))
	d.reportDuplicate(desired)
	d.guardDuplicate(desired)

	switch {
	case d.Current != nil && len(clustersecret.Changes(d.Current, desired)) == 0:
	case d.FleetCluster.Spec.Suspend:
		d.Hold(PartExistence, suspended(d.Current, desired))
	case d.Current == nil:
		d.Action, d.Secret = ActionCreate, desired
	default:
		d.Action, d.Secret = ActionUpdate, desired
	}
	if d.Action != ActionNone && !d.HeldBy(v1alpha1.ReasonWaitingToRegister) && cmp.Or(d.waitedFor.Server, clustersecret.Server(desired)) == clustersecret.Server(desired) {
		d.WaitingSince = time.Time{} // No sooner: the ID of an approved wait comes from its start.
	}
	d.drainHeld = d.Secret == nil || StartsDrain(d.Secret, declared)
	d.reportDrain(d.Secret)
}

// render returns the Secret as it should be now, or nil if none may be written.
//
// It starts from the current Secret and replaces only what a good input gives, so that a fault changes nothing.
// A new or adopted Secret has nothing of ours to keep, so it waits until nothing is wrong.
func (d *decider) render() *corev1.Secret {
	fc, in, own := d.FleetCluster, d.Inputs, d.Own()
	secret, err := d.base(d.Observation)
	if err != nil {
		d.Hold(PartExistence, err)
		return nil
	}
	name := nameFor(fc, in, d.Current)
	clustersecret.SetName(secret, name)
	clustersecret.SetShard(secret, fc.Spec.Shard)
	if in.InventoryErr == nil {
		in.InventoryErr = d.checkOwnInventory(secret.Namespace, name)
	}
	d.Inputs = in
	metadataErr := d.setMetadata(secret, fc, in)
	sourceErr := cmp.Or(in.ConnectionErr, checkReservedName(name, in.Connection.Server))

	if own == nil {
		if err = errors.Join(sourceErr, metadataErr); err == nil && d.Current != nil {
			err = checkAdoption(d.Current, in.Connection.Server, name, ScopeOf(fc))
		}
		if d.Hold(PartExistence, err); err != nil {
			return nil
		}
	}

	admitted := d.setConnection(secret, sourceErr)
	d.Hold(PartMetadata, metadataErr)
	if !admitted || own == nil && len(d.Problems()) > 0 {
		return nil
	}
	markAsOurs(secret, fc, d.Current, d.Now)
	if d.metadataHeld = metadataErr != nil; d.draining() {
		d.drain(secret)
	}
	d.dateDrain(secret)
	return secret
}

// setConnection puts the declared connection in the Secret, unless something holds it.
// It reports whether Argo CD may have the server and the name that the Secret ends up with.
func (d *decider) setConnection(secret *corev1.Secret, sourceErr error) bool {
	if sourceErr != nil {
		admission := d.admit(secret, clustersecret.Server(secret))
		d.Hold(PartConnection, sourceErr)
		return admission == admitted
	}

	server := d.Inputs.Connection.Server
	admission := d.admit(secret, server)
	// A cluster with a conflict is not dialled. One that waits is, so that the two delays do not add up.
	if admission != conflicting {
		if conn, ok := d.chooseConnection(); ok && admission == admitted {
			clustersecret.SetConnection(secret, conn)
			if !d.holds(PartScope) {
				clustersecret.SetScope(secret, ScopeOf(d.FleetCluster))
			}
			if !d.FleetCluster.Spec.Suspend {
				d.settleVerdicts(TargetOf(secret))
			}
			return true
		}
	}
	d.otherCluster = nil
	if d.Own() != nil && server != clustersecret.Server(secret) {
		admission = d.admit(secret, clustersecret.Server(secret)) // It stays with its old server, but may need its label or its name repaired.
	}
	return d.Own() != nil && admission == admitted
}

// reportInCluster stops no write: the labels are right, and count as soon as Argo CD allows the cluster again.
func (d *decider) reportInCluster() {
	d.Hold(PartNone, d.InClusterErr)
	if d.InClusterDisabled {
		d.Hold(PartNone, problem.New(v1alpha1.ReasonInClusterDisabled,
			`Argo CD deploys nothing to its own cluster while ConfigMap %s has cluster.inClusterEnabled: "false"; remove that key`, applications.MainConfigMap))
	}
}

func (d *decider) holds(part Part) bool {
	return slices.ContainsFunc(d.Holds, func(hold Hold) bool { return hold.Part == part })
}

func suspended(current, desired *corev1.Secret) error {
	due := "the cluster is not registered"
	if current != nil {
		due = "the Argo CD Secret differs in " + strings.Join(clustersecret.Changes(current, desired), ", ")
	}
	return problem.New(v1alpha1.ReasonSuspended, "%s; remove spec.suspend to let the operator write", due)
}
