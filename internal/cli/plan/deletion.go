package plan

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// errNotRead stands for the inputs of a deletion, which needs none. While it waits, the Secret keeps what they gave.
var errNotRead = errors.New("a plan does not read the inputs of a FleetCluster that is deleted")

func (r *run) planDeletion(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		return nil
	}
	operator, watched := r.operatorOf(fc)
	if !watched {
		r.add(report.Cluster{FleetCluster: fc.Key().String(), Name: registeredName(fc), Refusal: notWatched})
		return nil
	}
	_, notServed := operator.Rules.Namespace(fc)
	if notServed != nil && fc.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan {
		hold := registration.Hold{Reason: problem.Reason(notServed), Message: notServed.Error()}
		result := r.add(report.Cluster{FleetCluster: fc.Key().String(), Name: registeredName(fc)})
		explainProblems(result, []registration.Hold{hold}, nil, operator)
		return nil
	}
	deleted := fc.DeepCopy()
	deleted.DeletionTimestamp = new(metav1.NewTime(r.now))
	o, err := r.observeArgoCD(ctx, ref.Namespace, deleted)
	if err != nil || o.Own() == nil {
		return err
	}
	o.Inputs = registration.Inputs{ConnectionErr: errNotRead, InventoryErr: errNotRead}
	for _, entry := range fc.Spec.AnnotationsFrom {
		o.Inputs.Outputs = append(o.Inputs.Outputs, outputs.Object{Entry: entry, Err: errNotRead})
	}
	decision := o.preview(operator)

	secretName := o.Current.Name
	result := r.add(report.Cluster{
		FleetCluster: fc.Key().String(), Name: clustersecret.Name(o.Current), Action: report.ActionOrphan,
	})
	o.argo.reported[secretName] = result
	switch {
	case decision.Action != registration.ActionDelete:
		return nil
	case fc.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDrain:
		// The drain is what deletes workloads, so it is what the sets are asked about.
		drained, err := r.observe(ctx, operator, r.before, draining(fc), true)
		if err != nil {
			return err
		}
		o.argo.put(secretName, cmp.Or(drained.preview(operator).Secret, o.Current))
		describeSecret(result, o.argo, secretName)
		result.Action = report.ActionUnregister
		result.Note = "it is drained first, as shown; " +
			"the Applications that are left then lose their cluster, and their workloads stay"
	default:
		o.argo.put(secretName, nil)
		describeSecret(result, o.argo, secretName)
	}
	o.noteChange(result, operator, secretName)
	return nil
}

// draining returns a FleetCluster as its deletion would drain it.
func draining(fc *v1alpha1.FleetCluster) *v1alpha1.FleetCluster {
	draining := fc.DeepCopy()
	draining.Spec.Suspend = false
	draining.Spec.Drain = cmp.Or(draining.Spec.Drain, &v1alpha1.Drain{})
	draining.Spec.Drain.Active = true
	return draining
}
