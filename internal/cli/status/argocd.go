package status

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// argoCD is as much of one Argo CD's Applications and ApplicationSets as the user may read.
type argoCD struct {
	settings applications.Settings
	// settingsForbidden is whether the settings are only the defaults.
	settingsForbidden bool
	// index is nil if nothing may be read.
	index *applications.Index
	// forbidden says which permission is lacking, if some of them may be missing.
	forbidden string
}

// readArgoCDs returns each under its namespace. It lists the hub's Applications once, however many they are.
func (q Query) readArgoCDs(ctx context.Context, namespaces ...string) (map[string]*argoCD, error) {
	argoCDs := map[string]*argoCD{}
	if len(namespaces) == 0 {
		return argoCDs, nil
	}
	wholeHub := applications.NewIndex()
	err := q.listApplications(ctx, metav1.NamespaceAll, wholeHub)
	if apierrors.IsForbidden(err) {
		wholeHub = nil
	} else if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		argoCDs[namespace], err = q.readArgoCD(ctx, namespace, wholeHub)
		if err != nil {
			return nil, err
		}
	}
	return argoCDs, nil
}

// readArgoCD looks into each namespace that an Argo CD may serve, unless it is given the whole hub.
func (q Query) readArgoCD(ctx context.Context, namespace string, wholeHub *applications.Index) (*argoCD, error) {
	var configMap corev1.ConfigMap
	settingsErr := q.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: applications.SettingsConfigMap}, &configMap)
	if client.IgnoreNotFound(settingsErr) != nil && !apierrors.IsForbidden(settingsErr) {
		return nil, fmt.Errorf("reading Argo CD's settings: %w", settingsErr)
	}
	a := &argoCD{settings: applications.SettingsFrom(namespace, &configMap), index: wholeHub}
	a.settingsForbidden = apierrors.IsForbidden(settingsErr)
	if wholeHub != nil {
		return a, nil
	}

	index := applications.NewIndex()
	err := q.listApplications(ctx, namespace, index)
	if apierrors.IsForbidden(err) {
		a.forbidden = "you may not list Applications and ApplicationSets in namespace " + namespace
		return a, nil
	}
	if err != nil {
		return nil, err
	}
	a.index = index
	isWhole, err := q.listOtherNamespaces(ctx, a)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if !isWhole || a.settingsForbidden {
		a.forbidden = "you may not list Applications and ApplicationSets across the hub, so some may be missing"
	}
	return a, nil
}

// listOtherNamespaces reports whether it has read all that the settings and the AppProjects let an Argo CD serve.
func (q Query) listOtherNamespaces(ctx context.Context, a *argoCD) (bool, error) {
	own := a.settings.Namespace
	if err := q.list(ctx, applications.KindAppProject, own, a.index); err != nil {
		return false, err
	}
	served := a.settings
	served.AlsoServe(a.index.SourceNamespaces(own)...)
	for _, pattern := range served.OtherNamespaces {
		if !applications.IsLiteral(pattern) {
			return false, nil
		}
		if err := q.listApplications(ctx, pattern, a.index); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (q Query) listApplications(ctx context.Context, namespace string, into *applications.Index) error {
	if err := q.list(ctx, applications.KindApplication, namespace, into); err != nil {
		return err
	}
	return q.list(ctx, applications.KindApplicationSet, namespace, into)
}

func (q Query) list(ctx context.Context, kind applications.Kind, namespace string, into *applications.Index) error {
	core, err := corev1client.NewForConfig(q.Config)
	if err != nil {
		return err
	}
	return appcache.List(ctx, core.RESTClient(), kind, namespace, into)
}

// nameOf is namespace/name outside Argo CD's own namespace.
func (a *argoCD) nameOf(namespace, name string) string {
	if namespace == a.settings.Namespace {
		return name
	}
	return namespace + "/" + name
}
