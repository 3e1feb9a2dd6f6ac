package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// adoption is a proposal, and how far it has come on the hub.
type adoption struct {
	Proposal
	secret *corev1.Secret
	// The steps that remained when it was looked at.
	needsSource, needsOffer, needsFleetCluster bool
}

// findRemainingSteps counts an object that is already as proposed as a step taken, and refuses to touch any other.
func (a *adoption) findRemainingSteps(ctx context.Context, hub client.Reader) error {
	_, offered := clustersecret.Adopter(a.secret)
	a.needsOffer = !offered

	var fc v1alpha1.FleetCluster
	err := hub.Get(ctx, a.FleetCluster.Key(), &fc)
	if fc.Spec.ArgoCDNamespace == a.secret.Namespace {
		a.FleetCluster.Spec.ArgoCDNamespace = fc.Spec.ArgoCDNamespace // Once it is spelt out, it cannot be removed.
	}
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		a.needsFleetCluster = true
	case err != nil:
		return fmt.Errorf("reading FleetCluster %s: %w", a.FleetCluster.Key(), err)
	case !equality.Semantic.DeepEqual(fc.Spec, a.FleetCluster.Spec),
		!equality.Semantic.DeepDerivative(a.FleetCluster.Labels, fc.Labels):
		return fmt.Errorf("FleetCluster %s exists, and says something else; pick another --namespace, "+
			"or annotate the Secret with %s=%[1]s if that one is meant to adopt it", fc.Key(), v1alpha1.AdoptAnnotation)
	}

	if a.Source == nil {
		return nil
	}
	var source corev1.Secret
	key := client.ObjectKeyFromObject(a.Source)
	switch err := hub.Get(ctx, key, &source); {
	case apierrors.IsNotFound(err):
		a.needsSource = true
	case err != nil:
		return fmt.Errorf("reading Secret %s: %w", key, err)
	case !equality.Semantic.DeepEqual(source.Data, a.Source.Data):
		return fmt.Errorf("the Secret %s exists, and holds something else; delete it, or pick another --namespace", key)
	}
	return nil
}

// apply takes the remaining steps. The FleetCluster comes last, so that the operator finds the rest in place.
func (a *adoption) apply(ctx context.Context, hub client.Client) error {
	key := a.FleetCluster.Key()
	// A FleetCluster that would be refused must not leave a copy of the credential behind.
	if a.needsFleetCluster {
		err := hub.Create(ctx, a.FleetCluster.DeepCopy(), client.DryRunAll)
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist; create it, or pick another --namespace", key.Namespace)
		}
		if err != nil {
			return fmt.Errorf("the hub refuses FleetCluster %s: %w", key, err)
		}
	}
	if a.needsSource {
		if err := hub.Create(ctx, a.Source.DeepCopy()); err != nil {
			return secretWriteError("creating Secret "+client.ObjectKeyFromObject(a.Source).String(), err)
		}
	}
	if a.needsOffer {
		offered := a.secret.DeepCopy()
		metav1.SetMetaDataAnnotation(&offered.ObjectMeta, v1alpha1.AdoptAnnotation, key.String())
		// The adoption was checked for the version that was read, and no other.
		err := hub.Patch(ctx, offered, client.MergeFromWithOptions(a.secret, client.MergeFromWithOptimisticLock{}))
		if apierrors.IsConflict(err) {
			return errors.New("it changed meanwhile; run this again")
		}
		if err != nil {
			return secretWriteError("annotating it", err)
		}
	}
	if a.needsFleetCluster {
		if err := hub.Create(ctx, a.FleetCluster.DeepCopy()); err != nil {
			return fmt.Errorf("creating FleetCluster %s: %w", key, err)
		}
	}
	return nil
}

// secretWriteError leaves out the hub's own words, as an admission policy can quote the object.
func secretWriteError(doing string, err error) error {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return fmt.Errorf("%s: the hub answered %q; check your permissions, and its admission policies for Secrets",
			doing, http.StatusText(int(refusal.Status().Code)))
	}
	return fmt.Errorf("%s: %w", doing, err)
}
