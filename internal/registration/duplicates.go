package registration

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// A duplicate is a second Secret with a server or a name that ours has already. While one of the two exists the
// destination stays known, so deleting the other deletes the workloads of all that was generated for it alone.

// reportDuplicate says which of two Secrets to delete. A duplicate stops no write.
func (d *decider) reportDuplicate(desired *corev1.Secret) {
	conflict, found := d.duplicateOf(desired)
	if !found {
		return
	}
	other, advice := conflict.Secret, "delete that Secret"
	ours := conflict.FleetCluster == d.FleetCluster.Key() && conflict.Claim.Kind == ClaimServer
	if ours {
		other = d.syncDuplicate(other, desired)
	}
	// Between equals, the one that we created goes: the other is the one that people know, and has its own credential.
	switch created := desired.Name == clustersecret.SecretName(d.FleetCluster.Key()); {
	case ours && standsInFor(other, desired) && (created || !standsInFor(desired, other)):
		advice = fmt.Sprintf("delete Secret %s/%s, as the other has all its labels", desired.Namespace, desired.Name)
	case !standsInFor(desired, other):
		advice += " once no Application is generated for it alone, as Argo CD would delete the workloads of one that is"
	}
	if ours {
		advice = "both are this FleetCluster's, as after a restore, and both get its labels and any credential that is verified; " + advice
	}
	d.Hold(PartNone, problem.New(v1alpha1.ReasonConflict, "Secret %s/%s also has the %s, and Argo CD may use either; %s",
		conflict.Claim.Namespace, conflict.Secret.Name, conflict.Claim, advice))
}

// duplicateOf passes over mere reservations: their holders will see our Secret and give way.
func (d *decider) duplicateOf(secret *corev1.Secret) (Conflict, bool) {
	for _, claim := range ClaimsOf(secret) {
		if conflict, found := d.conflictOver(claim); found && conflict.Secret != nil {
			return conflict, true
		}
	}
	return Conflict{}, false
}

// syncDuplicate gives a second Secret of this FleetCluster the same connection and labels, and returns it as it will be.
func (d *decider) syncDuplicate(duplicate, desired *corev1.Secret) *corev1.Secret {
	synced := duplicate.DeepCopy()
	// A Secret that was created without a check may have a worse credential than the one that came back.
	if d.Connection.Verified || !d.checksRotations() || TargetOf(duplicate).Connection.Credential.Validity().Expired(d.Now) {
		clustersecret.SetConnection(synced, TargetOf(desired).Connection)
		clustersecret.SetScope(synced, clustersecret.ScopeOf(desired))
	}
	_ = d.setMetadata(synced, d.FleetCluster, d.Inputs) // The same error is reported for desired.
	if len(clustersecret.Changes(duplicate, synced)) > 0 && !d.FleetCluster.Spec.Suspend {
		d.Duplicate = synced
	}
	return synced
}

// standsInFor reports whether a cluster generator that yields other yields the same from secret.
func standsInFor(secret, other *corev1.Secret) bool {
	for key, value := range other.Labels {
		if have, ok := secret.Labels[key]; (!ok || have != value) && key != clustersecret.KubernetesVersionLabel {
			return false
		}
	}
	return clustersecret.Name(secret) == clustersecret.Name(other) && clustersecret.Server(secret) == clustersecret.Server(other)
}

// keptKnownBy returns the Secret, other than ours, by which Argo CD knows an Application's destination, or nil.
func (d *decider) keptKnownBy(app applications.Targeting) *corev1.Secret {
	for _, conflict := range d.Conflicts {
		claim := conflict.Claim
		if conflict.Secret != nil && (claim.Kind == ClaimServer && claim.Value == app.Destination.Server || claim.Kind == ClaimName && claim.Value == app.Destination.Name) {
			return conflict.Secret
		}
	}
	return nil
}

// holdForWorkloads holds the deletion of our Secret while a duplicate would let Argo CD delete workloads.
func (d *decider) holdForWorkloads() bool {
	own := d.Own()
	conflict, found := d.duplicateOf(own)
	if !found {
		return false
	}
	var atRisk []string
	for _, app := range d.targeting(d.leaving()) {
		other := d.keptKnownBy(app)
		if other == nil || !app.Uninstalls || !app.MayGoWithCluster(d.Applications.ArgoCD) {
			continue
		}
		if stays := !app.Unknown && app.GeneratedFor(other.Labels) && (standsInFor(other, own) || !app.GeneratedFor(own.Labels)); !stays {
			atRisk = append(atRisk, app.Name)
		}
	}

	d.pollApplications()
	explain := func(cost string) string {
		return fmt.Sprintf("Secret %s/%s would keep the %s known, so %s; delete that Secret first, or delete those Applications yourself, "+
			"or set deletionPolicy: Orphan", conflict.Claim.Namespace, conflict.Secret.Name, conflict.Claim, cost)
	}
	if len(atRisk) > 0 {
		d.Hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "%s", explain("Argo CD would delete the workloads of "+problem.Names(atRisk))))
		return true
	}
	unseen := cmp.Or(d.Applications.Err, d.Applications.Hidden)
	return unseen != nil && d.waitToUnregister(conflict.Secret.Name, explain(fmt.Sprintf("Argo CD may delete workloads (%v)", unseen)))
}
