package main

import (
	"context"
	"fmt"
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
	// labels are by cluster.
	labels map[string]map[string]string
	// label is the one that is followed. removals has the clusters on which the guard has kept it back, pending those
	// on which it waits for its turn, and settled has those too whose Secrets have it.
	label                      string
	settled, removals, pending sets.Set[string]
	changed                    chan struct{}
}

const rotated = "rotated-"

func (b *bench) observe(ctx context.Context) error {
	o := &observer{tokens: map[string]time.Time{}, labels: map[string]map[string]string{}, changed: make(chan struct{})}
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
	o.labels[clustersecret.Name(secret)] = secret.Labels
	if _, has := secret.Labels[o.label]; has {
		o.settled.Insert(clustersecret.Name(secret))
		o.pending.Delete(clustersecret.Name(secret))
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
	o.pending = sets.New[string]()
}

func (o *observer) noteRemoval(cluster string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.settled.Insert(cluster)
	o.removals.Insert(cluster)
	o.wake()
}

func (o *observer) notePending(cluster string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.settled.Has(cluster) {
		o.settled.Insert(cluster)
		o.pending.Insert(cluster)
		o.wake()
	}
}

// judged returns once so many clusters have got the label, a removal or a pending update.
func (o *observer) judged(ctx context.Context, clusters int) (removals, pending int, err error) {
	_, err = o.await(ctx, func() time.Time {
		if o.settled.Len() < clusters {
			return time.Time{}
		}
		removals = o.removals.Len()
		pending = o.pending.Len()
		return time.Now()
	})
	return removals, pending, err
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

// labelled returns once a cluster's Secret has a label.
func (o *observer) labelled(ctx context.Context, cluster, key string) error {
	_, err := o.await(ctx, func() time.Time {
		if _, has := o.labels[cluster][key]; !has {
			return time.Time{}
		}
		return time.Now()
	})
	if err != nil {
		return fmt.Errorf("waiting for label %s on %s: %w", key, cluster, err)
	}
	return nil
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
