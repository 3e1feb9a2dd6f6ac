package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// secrets are those of Argo CD's namespaces, by name.
type secrets map[string]*corev1.Secret

// watcher sees every version of every Secret of Argo CD's, and checks those that the operator wrote.
type watcher struct {
	hub    client.WithWatch
	fleet  *fleet
	ledger *ledger

	mu   sync.Mutex
	seen secrets
}

// start begins the watch, while the namespaces are still empty.
func (w *watcher) start(ctx context.Context) (watch.Interface, error) {
	var list corev1.SecretList
	if err := w.hub.List(ctx, &list); err != nil {
		return nil, err
	}
	w.seen = secrets{}
	return toolswatch.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return w.hub.Watch(ctx, &corev1.SecretList{}, &client.ListOptions{Raw: &options})
		},
	})
}

// follow returns the first violation.
func (w *watcher) follow(ctx context.Context, events watch.Interface) error {
	defer events.Stop()
	for event := range events.ResultChan() {
		secret, ok := event.Object.(*corev1.Secret)
		if !ok {
			return fmt.Errorf("the watcher has missed changes: %v", event.Object)
		}
		if !slices.Contains(argoCDNamespaces, secret.Namespace) {
			continue
		}
		if err := w.observe(ctx, secret, event.Type == watch.Deleted); err != nil {
			return err
		}
	}
	return errors.New("the watcher's watch has ended")
}

func (w *watcher) observe(ctx context.Context, secret *corev1.Secret, gone bool) error {
	c := w.fleet.named(secret.Name)
	if c == nil {
		return fmt.Errorf("a Secret of no known cluster: %s", describe(secret))
	}
	change, after := stored(secret), secret
	if gone {
		change, after = deleted(secret.UID), nil
	}
	entry, err := w.ledger.take(ctx, change)
	if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	before := w.seen[secret.Name]
	if w.seen[secret.Name] = after; gone {
		delete(w.seen, secret.Name)
	}
	c.history.note("watcher", "%s is now (by the operator: %t) %s", secret.Name, entry.byOperator, describe(after))
	if secret.Name == c.secretKey().Name {
		c.watched = after
	}
	if entry.byOperator {
		lost := c.lost
		c.lost = nil
		return c.checkWrite(write{before: before, after: after, lost: lost, entry: entry}, w.seen)
	}
	switch {
	case secret.Name != c.secretKey().Name:
	case gone:
		c.unrecorded, c.lost = nil, before
	case before != nil && before.Annotations[v1alpha1.RecordAnnotation] != after.Annotations[v1alpha1.RecordAnnotation]:
		c.unrecorded = maps.Clone(after.Labels)
	}
	return nil
}

// hasSeen reports whether the watcher has checked all that led to the given Secrets.
func (w *watcher) hasSeen(live secrets) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.EqualFunc(w.seen, live, func(a, b *corev1.Secret) bool { return stored(a) == stored(b) })
}
