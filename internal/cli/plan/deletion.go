package plan

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func (r *run) planDeletion(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		return nil
	}
	argo, err := r.argoCD(ctx, ref.Namespace)
	if err != nil {
		return err
	}
	o := registration.Observation{FleetCluster: fc.DeepCopy(), Current: registration.Choose(fc, ref.Namespace, argo.candidatesFor(fc)), Now: r.now}
	if o.Own() == nil {
		return nil
	}
	o.FleetCluster.DeletionTimestamp = new(metav1.NewTime(o.Now))
	operator, _ := r.operatorOf(fc)

	result := r.add(Cluster{FleetCluster: fc.Key().String(), Name: clustersecret.Name(o.Current), Action: ActionOrphan})
	argo.reported[o.Current.Name] = result
	switch {
	case fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain:
		// The drain is what deletes workloads, so it is what the sets are asked about.
		draining := fc.DeepCopy()
		draining.Spec.Suspend, draining.Spec.Drain = false, cmp.Or(draining.Spec.Drain, &v1alpha1.Drain{})
		draining.Spec.Drain.Active = true
		drained, err := r.observe(ctx, operator, r.before, draining, true)
		if err != nil {
			return err
		}
		argo.put(o.Current.Name, cmp.Or(operator.Rules.Decide(drained.Observation).Secret, o.Current))
		result.describe(argo, o.Current.Name)
		result.Action, result.Note = ActionUnregister, "it is drained first, as shown; the Applications that are left then lose their cluster, and their workloads stay"
	case operator.Rules.Decide(o).Action == registration.ActionDelete:
		argo.put(o.Current.Name, nil)
		result.describe(argo, o.Current.Name)
	default:
		return nil
	}
	result.strands, err = r.before.isTargeted(ctx, ref.Namespace, applications.Destination{Name: result.Name, Server: clustersecret.Server(o.Current)})
	argo.noteChange(result, operator, fc, o.Current.Name)
	return err
}
