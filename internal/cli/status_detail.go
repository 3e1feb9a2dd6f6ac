package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/fleetstatus"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// explain reads as much about one cluster as its user may.
func explain(ctx context.Context, hub *hub, observed fleetstatus.Hub, fc *v1alpha1.FleetCluster, now time.Time) (fleetstatus.Detail, error) {
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		return observed.Explain(fc, now), nil
	}
	var warnings []string
	if permitted, err := addClusterSecrets(ctx, hub, &observed, ref.Namespace); err != nil {
		return fleetstatus.Detail{}, err
	} else if !permitted {
		warnings = append(warnings, "you may not list Secrets in namespace "+ref.Namespace+", so the cluster's labels are not shown")
	}
	detail := observed.Explain(fc, now)
	detail.Warnings = warnings

	var settings corev1.ConfigMap
	err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: applications.SettingsConfigMap}, &settings)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return detail, fmt.Errorf("reading Argo CD's settings: %w", err)
	}
	index, err := listApplications(ctx, hub, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		detail.Warnings = append(detail.Warnings, "you may not list Applications and ApplicationSets across the hub, so some may be missing")
		if index, err = listApplications(ctx, hub, ref.Namespace); apierrors.IsForbidden(err) {
			return detail, nil
		}
	}
	if err == nil {
		detail.AddApplications(index, applications.SettingsFrom(ref.Namespace, &settings))
	}
	return detail, err
}

func listApplications(ctx context.Context, hub *hub, namespace string) (*applications.Index, error) {
	core, err := corev1client.NewForConfig(hub.config)
	index := applications.NewIndex()
	for _, kind := range []applications.Kind{applications.KindApplication, applications.KindApplicationSet} {
		if err == nil {
			err = appcache.List(ctx, core.RESTClient(), kind, namespace, index)
		}
	}
	return index, err
}

// findByName takes a FleetCluster's own name, or else its cluster's name in Argo CD. The namespace "" is all.
func findByName(fleet []v1alpha1.FleetCluster, namespace, name string) (*v1alpha1.FleetCluster, error) {
	var own, inArgoCD, elsewhere []*v1alpha1.FleetCluster
	for i := range fleet {
		switch fc := &fleet[i]; {
		case fc.Name != name && fc.Status.Name != name:
		case namespace != "" && fc.Namespace != namespace:
			elsewhere = append(elsewhere, fc)
		case fc.Name == name:
			own = append(own, fc)
		default:
			inArgoCD = append(inArgoCD, fc)
		}
	}
	if len(own) == 0 {
		own = inArgoCD
	}
	var keys []string
	for _, fc := range slices.Concat(own, elsewhere) {
		keys = append(keys, fc.Key().String())
	}
	switch {
	case len(own) == 1:
		return own[0], nil
	case len(keys) > 0:
		return nil, fmt.Errorf("%q may mean %s; give that name, with its --namespace", name, problem.Names(keys))
	default:
		return nil, fmt.Errorf("no FleetCluster is named %q; leave out the name to see them all", name)
	}
}
