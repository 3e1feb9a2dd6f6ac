package main

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// observer notes, as Argo CD would by a watch, when each Secret of its namespace appears, and gets a token or
// a label.
type observer struct {
	mu      sync.Mutex
	created []time.Time
	// tokens holds when each token that starts with rotated was first seen.
	tokens map[string]time.Time
	// label is the one that is followed. removals has the clusters on which the guard has kept it back,
	// and settled has those too whose Secrets have it.
	label             string
	settled, removals sets.Set[string]
	changed           chan struct{}
}

const rotated = "rotated-"

func (b *bench) observe(ctx context.Context) error {
	o := &observer{tokens: map[string]time.Time{}, changed: make(chan struct{})}
	inArgoCD := informers.WithNamespace(testenv.ArgoCDNamespace)
	factory := informers.NewSharedInformerFactoryWithOptions(b.hub.Clientset, 0, inArgoCD)
	informer := factory.Core().V1().Secrets().Informer()
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { o.note(object.(*corev1.Secret), true) },
		UpdateFunc: func(_, object any) { o.note(object.(*corev1.Secret), false) },
	}); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	b.argoCD = o
	return ctx.Err()
}

func (o *observer) note(secret *corev1.Secret, isNew bool) {
	now := time.Now()
	config, _ := clustersecret.ConfigOf(secret)
	o.mu.Lock()
	defer o.mu.Unlock()
	if isNew {
		o.created = append(o.created, now)
	}
	if token := config.BearerToken; strings.HasPrefix(token, rotated) && o.tokens[token].IsZero() {
		o.tokens[token] = now
	}
	if _, has := secret.Labels[o.label]; has {
		o.settled.Insert(clustersecret.Name(secret))
	}
	o.wake()
}

func (o *observer) wake() {
	close(o.changed)
	o.changed = make(chan struct{})
}

// follow starts to count the clusters that get a label.
func (o *observer) follow(label string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.label = label
	o.settled = sets.New[string]()
	o.removals = sets.New[string]()
}

func (o *observer) noteRemoval(cluster string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.settled.Insert(cluster)
	o.removals.Insert(cluster)
	o.wake()
}

// judged returns once so many clusters have got the label or a removal.
func (o *observer) judged(ctx context.Context, clusters int) (removals int, err error) {
	_, err = o.await(ctx, func() time.Time {
		if o.settled.Len() < clusters {
			return time.Time{}
		}
		removals = o.removals.Len()
		return time.Now()
	})
	return removals, err
}

// restart counts the Secrets that appear from now on.
func (o *observer) restart() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.created = nil
}

// nth returns when the nth Secret appeared, once it has.
func (o *observer) nth(ctx context.Context, n int) (time.Time, error) {
	return o.await(ctx, func() time.Time {
		if len(o.created) < n {
			return time.Time{}
		}
		return o.created[n-1]
	})
}

// token returns when a token was written, once it has been.
func (o *observer) token(ctx context.Context, token string) (time.Time, error) {
	return o.await(ctx, func() time.Time { return o.tokens[token] })
}

func (o *observer) await(ctx context.Context, when func() time.Time) (time.Time, error) {
	for {
		o.mu.Lock()
		at := when()
		changed := o.changed
		o.mu.Unlock()
		if !at.IsZero() {
			return at, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return time.Time{}, ctx.Err()
		}
	}
}
