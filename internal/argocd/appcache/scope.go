package appcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// scope is some informers that are asked together. The Cache's lock guards them.
type scope []*informer

// scope returns the Applications and ApplicationSets of one namespace, or of all. It must be called under the lock.
func (c *Cache) scope(namespace string) scope {
	if c.scopes[namespace] == nil {
		for _, kind := range []applications.Kind{applications.KindApplication, applications.KindApplicationSet} {
			each := collection{hub: c.hub, kind: kind, namespace: namespace}
			c.scopes[namespace] = append(c.scopes[namespace], &informer{collection: each, cache: c, index: c.index})
		}
	}
	return c.scopes[namespace]
}

func (s scope) refresh(notBefore time.Time) (running []*listing) {
	for _, informer := range s {
		if list := informer.refresh(notBefore); list != nil {
			running = append(running, list)
		}
	}
	return running
}

func await(ctx context.Context, lists []*listing, patience time.Duration) {
	for _, list := range lists {
		select {
		case <-list.done:
		case <-time.After(time.Until(list.began.Add(patience))):
		case <-ctx.Done():
		}
	}
}

// sight is how much of an Argo CD's Applications the index shows.
type sight struct {
	settings    applications.Settings
	err, hidden error
	// settingsErr is why the settings are not known.
	settingsErr error
	// awaitsList is whether one is under way whose end wakes all that wait.
	awaitsList bool
	// absent is whether the hub has no Application CRD.
	absent bool
}

// look brings up to date the whole hub or, under --watch-namespace, each namespace that an Argo CD may serve.
func (c *Cache) look(ctx context.Context, query Query) sight {
	namespace := query.ArgoCD
	if c.options.ClusterWide {
		namespace = metav1.NamespaceAll
	}
	seen := c.lookIn(ctx, namespace, query)
	if seen.err != nil || seen.absent {
		return seen
	}
	seen.settings, seen.settingsErr = c.readSettings(ctx, query)
	if errors.Is(seen.settingsErr, applications.ErrPending) {
		seen.err = applications.ErrPending
	} else if !c.options.ClusterWide {
		c.lookInOthers(ctx, &seen, query)
	}
	return seen
}

func (c *Cache) lookInOthers(ctx context.Context, seen *sight, query Query) {
	seen.hidden = seen.settingsErr
	for _, pattern := range seen.settings.OtherNamespaces {
		if !applications.IsLiteral(pattern) {
			seen.hidden = cmp.Or(seen.hidden, fmt.Errorf("the namespaces %q, which Argo CD may serve, cannot be seen under --watch-namespace", pattern))
			continue
		}
		other := c.lookIn(ctx, pattern, query)
		if apierrors.IsForbidden(other.err) {
			seen.hidden = cmp.Or(seen.hidden, fmt.Errorf("the operator may not list and watch Applications and ApplicationSets in %s, which Argo CD may serve", pattern))
		} else {
			seen.err = cmp.Or(seen.err, other.err)
		}
	}
	// A namespace that is no longer named is still in the index, and must not go stale there.
	c.mu.Lock()
	defer c.mu.Unlock()
	for namespace, scope := range c.scopes {
		if len(c.index.All(applications.KindApplication, namespace)) > 0 {
			scope.refresh(time.Time{})
		}
	}
}

// catchUp waits a moment for the lists that a scope needs.
func (c *Cache) catchUp(ctx context.Context, s scope, notBefore time.Time) {
	// The first list may have been under way already. A second one then began after this call did.
	for range 2 {
		c.mu.Lock()
		running := s.refresh(notBefore)
		c.mu.Unlock()
		await(ctx, running, listPatience)
	}
}

func (c *Cache) lookIn(ctx context.Context, namespace string, query Query) (seen sight) {
	notBefore := query.NotBefore
	c.mu.Lock()
	s := c.scope(namespace)
	c.mu.Unlock()
	c.catchUp(ctx, s, notBefore)

	c.mu.Lock()
	var watching []*informer
	for _, informer := range s {
		seen.err = cmp.Or(seen.err, informer.err(notBefore))
		seen.awaitsList = seen.awaitsList || informer.running != nil && informer.running.wakes()
		if informer.watching {
			watching = append(watching, informer)
		} else if informer.kind == applications.KindApplication {
			seen.absent = informer.last != nil && informer.last.absent
		}
	}
	c.mu.Unlock()

	for _, informer := range watching {
		if seen.err != nil || notBefore.IsZero() {
			break
		}
		seen.err = informer.confirm(ctx)
		if seen.err == nil && len(query.Clusters) > 0 && informer.kind == applications.KindApplication {
			seen.err = informer.crossCheck(ctx, notBefore)
		}
	}
	return seen
}
