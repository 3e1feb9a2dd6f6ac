package appcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// absenceLifetime is how long the absence of a CRD is believed.
const absenceLifetime = time.Second

// sight is how much of an Argo CD the informers show at one moment.
type sight struct {
	cache          *Cache
	now, notBefore time.Time

	// settings has as much as is known, and settingsErr is why that is not all.
	settings    applications.Settings
	settingsErr error
	// err is why nothing is known, and hidden why a namespace cannot be seen.
	err, hidden error
	// absent is whether the hub has no Application CRD.
	absent bool
	// working and failing are the informers that were consulted, but for those whose CRD is absent.
	working, failing []*informer
}

// look fills in a sight, after a moment's wait for lists that have just begun. Each informer that fails the
// FleetCluster will wake it. look must be called under the lock.
func (c *Cache) look(ctx context.Context, fc types.NamespacedName, notBefore time.Time, see func(*sight)) *sight {
	var seen *sight
	c.await(ctx, patience, func() bool {
		seen = &sight{cache: c, now: time.Now(), notBefore: notBefore}
		see(seen)
		return !slices.ContainsFunc(seen.failing, (*informer).isWorthWaitingFor)
	})
	for _, informer := range seen.failing {
		informer.waiting.Insert(fc)
	}
	return seen
}

// seeArgoCD looks at the whole hub or, under --watch-namespace, at each namespace that an Argo CD may serve.
func (s *sight) seeArgoCD(argoCD string) {
	clusterWide := s.cache.options.ClusterWide
	namespace := argoCD
	if clusterWide {
		namespace = metav1.NamespaceAll
	}
	s.absent = s.isAbsent(s.cache.informerFor(applications.KindApplication, namespace))
	s.err = s.seeNamespace(namespace)
	if s.err != nil || s.absent {
		return
	}
	s.seeSettings(argoCD)
	if errors.Is(s.settingsErr, applications.ErrPending) {
		s.err = applications.ErrPending
		return
	}
	if clusterWide {
		return
	}
	s.hidden = s.settingsErr
	for _, pattern := range s.settings.OtherNamespaces {
		s.seeOtherNamespace(pattern)
	}
}

func (s *sight) seeNamespace(namespace string) error {
	return cmp.Or(
		s.consult(s.cache.informerFor(applications.KindApplication, namespace)),
		s.consult(s.cache.informerFor(applications.KindApplicationSet, namespace)),
	)
}

func (s *sight) seeOtherNamespace(pattern string) {
	const (
		notLiteral = "the namespaces %q, which Argo CD may serve, cannot be seen under --watch-namespace"
		forbidden  = "the operator may not list and watch Applications and ApplicationSets in %s, which Argo CD may serve"
	)
	if !applications.IsLiteral(pattern) {
		s.hidden = cmp.Or(s.hidden, fmt.Errorf(notLiteral, pattern))
		return
	}
	err := s.seeNamespace(pattern)
	if apierrors.IsForbidden(err) {
		s.hidden = cmp.Or(s.hidden, fmt.Errorf(forbidden, pattern))
		return
	}
	s.err = cmp.Or(s.err, err)
}

func (s *sight) seeSettings(argoCD string) {
	parameters := s.cache.configMapInformer(argoCD, applications.SettingsConfigMap)
	projects := s.cache.informerFor(applications.KindAppProject, argoCD)
	err := cmp.Or(s.consult(parameters), s.consult(projects))
	if err != nil {
		s.settingsErr = fmt.Errorf("cannot tell which namespaces Argo CD serves: %w", err)
	}
	s.settings = settingsIn(parameters)
	s.settings.AlsoServe(projects.index.SourceNamespaces(argoCD)...)
}

func (s *sight) seeMainConfigMap(argoCD string) {
	main := s.cache.configMapInformer(argoCD, applications.MainConfigMap)
	err := s.consult(main)
	if err != nil {
		s.err = fmt.Errorf("reading ConfigMap %s/%s: %w", argoCD, applications.MainConfigMap, err)
	}
	s.settings = settingsIn(main)
}

// consult starts an informer if need be, and returns why its index cannot be trusted, or nil.
func (s *sight) consult(i *informer) error {
	if s.isAbsent(i) {
		return nil
	}
	i.start()
	if i.err != nil {
		s.failing = append(s.failing, i)
		return i.err
	}
	s.working = append(s.working, i)
	return nil
}

// isAbsent reports whether an informer has just found no CRD, by a request that is no older than the question.
func (s *sight) isAbsent(i *informer) bool {
	return s.now.Sub(i.absence.answered) < absenceLifetime && !i.absence.asked.Before(s.notBefore)
}

// settingsIn takes a ConfigMap that is not being watched for absent.
func settingsIn(i *informer) applications.Settings {
	for configMap := range i.index.All(applications.KindConfigMap, i.namespace) {
		if i.err == nil {
			return *configMap.Settings
		}
	}
	return applications.SettingsFrom(i.namespace, &corev1.ConfigMap{})
}
