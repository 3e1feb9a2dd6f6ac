package main

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// observer notes, as Argo CD would by a watch, when each Secret of its namespace appears and gets a token.
type observer struct {
	mu      sync.Mutex
	created []time.Time
	// tokens holds when each token that starts with rotated was first seen.
	tokens  map[string]time.Time
	changed chan struct{}
}

const rotated = "rotated-"

func (b *bench) observe(ctx context.Context) (*observer, error) {
	o := &observer{tokens: map[string]time.Time{}, changed: make(chan struct{})}
	factory := informers.NewSharedInformerFactoryWithOptions(b.hub.Clientset, 0, informers.WithNamespace(testenv.ArgoCDNamespace))
	informer := factory.Core().V1().Secrets().Informer()
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { o.note(object.(*corev1.Secret), true) },
		UpdateFunc: func(_, object any) { o.note(object.(*corev1.Secret), false) },
	}); err != nil {
		return nil, err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return o, ctx.Err()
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
	close(o.changed)
	o.changed = make(chan struct{})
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
		at, changed := when(), o.changed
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
