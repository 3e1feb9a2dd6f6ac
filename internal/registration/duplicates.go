package registration

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// A duplicate is a second Secret with a server or a name that ours has already. While one of the two exists the
// destination stays known, so deleting the other deletes the workloads of all that was generated for it alone.

// duplicateInput is what the sixth step needs.
type duplicateInput struct {
	desired *corev1.Secret
	inputs  Inputs
	// verified is whether the desired connection has worked.
	verified             bool
	removalIsOutstanding bool
}

// syncDuplicate says which of two Secrets to delete, which stops no write. If both are this FleetCluster's,
// it returns the update that keeps the second one in step, if one is due.
func (c *cluster) syncDuplicate(f *Findings, in duplicateInput) *corev1.Secret {
	conflict, found := c.duplicateOf(in.desired)
	if !found {
		return nil
	}
	isOurs := conflict.FleetCluster == c.FleetCluster.Key() && conflict.Claim.Kind == clustersecret.ClaimServer
	if !isOurs {
		f.hold(PartNone, duplicateProblem(conflict, adviceOn(conflict.Secret, in.desired)))
		return nil
	}

	synced := clustersecret.Edit(conflict.Secret.DeepCopy())
	// A Secret that was created without a check may have a worse credential than the one that came back.
	if in.verified || !c.checksRotations() || connectionOf(synced.Secret).Credential.Validity().Expired(c.Now) {
		clustersecret.SetConnection(synced.Secret, connectionOf(in.desired))
		clustersecret.SetScope(synced.Secret, clustersecret.ScopeOf(in.desired))
	}
	withOldMetadata := synced.Copy()
	_ = c.setMetadata(synced, in.inputs) // The same error is reported for the first Secret.
	f.hold(PartNone, duplicateProblem(conflict, c.adviceOnOurs(synced.Secret, in.desired)))

	if in.removalIsOutstanding {
		synced = withOldMetadata
	} else if drained := clustersecret.DrainedLabels(in.desired); len(drained) > 0 {
		synced.SetDrained(drained)
	}
	if c.suspended() || len(clustersecret.Changes(conflict.Secret, synced.Secret)) == 0 {
		return nil
	}
	return synced.Secret
}

func duplicateProblem(conflict clustersecret.Conflict, advice string) error {
	return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s also has the %s, and Argo CD may use either; %s",
		conflict.Claim.Namespace, conflict.Secret.Name, conflict.Claim, advice)
}

func adviceOn(duplicate, desired *corev1.Secret) string {
	if standsInFor(desired, duplicate) {
		return "delete that Secret"
	}
	return "delete that Secret once no Application is generated for it alone, as Argo CD would delete the workloads of one that is"
}

func (c *cluster) adviceOnOurs(duplicate, desired *corev1.Secret) string {
	const both = "both are this FleetCluster's, as after a restore, and both get its labels and any credential that is verified; "
	// Between equals, the one that we created goes: the other is the one that people know, and has its own credential.
	created := desired.Name == clustersecret.SecretName(c.FleetCluster.Key())
	if standsInFor(duplicate, desired) && (created || !standsInFor(desired, duplicate)) {
		return both + fmt.Sprintf("delete Secret %s/%s, as the other has all its labels", desired.Namespace, desired.Name)
	}
	return both + adviceOn(duplicate, desired)
}

// duplicateOf passes over mere reservations: their holders will see our Secret and give way.
func (c *cluster) duplicateOf(secret *corev1.Secret) (clustersecret.Conflict, bool) {
	for _, claim := range clustersecret.ClaimsOf(secret) {
		if conflict, found := c.conflictOver(claim); found && conflict.Secret != nil {
			return conflict, true
		}
	}
	return clustersecret.Conflict{}, false
}

// standsInFor reports whether a cluster generator that yields other yields the same from secret.
func standsInFor(secret, other *corev1.Secret) bool {
	lacking := clustersecret.Changes(other, secret).Of(clustersecret.FieldLabels).Where(func(change clustersecret.Change) bool {
		return !change.Added && change.Key != clustersecret.KubernetesVersionLabel
	})
	return len(lacking) == 0 && destinationOf(secret) == destinationOf(other)
}

// keptKnownBy returns the Secret, other than ours, by which Argo CD knows an Application's destination, or nil.
func (c *cluster) keptKnownBy(app applications.Targeting) *corev1.Secret {
	for _, conflict := range c.Conflicts {
		claim := conflict.Claim
		byServer := claim.Kind == clustersecret.ClaimServer && claim.Value == app.Destination.Server
		byName := claim.Kind == clustersecret.ClaimName && claim.Value == app.Destination.Name
		if conflict.Secret != nil && (byServer || byName) {
			return conflict.Secret
		}
	}
	return nil
}
