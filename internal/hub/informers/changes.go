package informers

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
)

// ChangeHandler is told which objects should be read again.
type ChangeHandler struct {
	// Changed is called for an object that was added, modified or deleted.
	Changed func(context.Context, types.NamespacedName, watch.EventType)
	// Missed is called once the watch is back after a gap, in which any object of the namespace may have changed.
	// The namespace "" is all.
	Missed func(ctx context.Context, namespace string)
}

// Changes tells when the objects of a kind change. It is for kinds that are read live, so it neither lists nor keeps
// them: a hub's other Secrets cost no memory, and do not delay the start.
type Changes struct {
	objects    metadata.Getter
	namespaces []string
	handlers   []ChangeHandler

	watching sync.WaitGroup
	synced   chan struct{}
}

// NewChanges returns Changes of some namespaces, or of all for the namespace "".
func NewChanges(objects metadata.Getter, namespaces []string) *Changes {
	return &Changes{objects: objects, namespaces: namespaces, synced: make(chan struct{})}
}

// Subscribe must be called before Start.
func (c *Changes) Subscribe(handler ChangeHandler) {
	c.handlers = append(c.handlers, handler)
}

// Start begins to watch, until ctx ends.
func (c *Changes) Start(ctx context.Context) {
	c.watching.Add(len(c.namespaces))
	for _, namespace := range c.namespaces {
		watcher := &namespaceChanges{Changes: c, ctx: ctx, namespace: namespace}
		go watcher.run()
	}
	go func() {
		c.watching.Wait()
		close(c.synced)
	}()
}

// WaitForSync returns once every change from now on is certain to be told.
func (c *Changes) WaitForSync(ctx context.Context) error {
	select {
	case <-c.synced:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// namespaceChanges is the store of one namespace's reflector.
type namespaceChanges struct {
	*Changes
	ctx       context.Context
	namespace string
	// begun is whether WaitForSync has stopped waiting for this namespace.
	begun bool
}

func (n *namespaceChanges) run() {
	objects := n.objects.Namespace(n.namespace)
	listWatch := unstreamed{&toolscache.ListWatch{ListWithContextFunc: n.listNothing, WatchFuncWithContext: reconnecting(objects.Watch)}}
	toolscache.NewReflector(listWatch, &metav1.PartialObjectMetadata{}, n, 0).RunWithContext(n.ctx)
}

// listNothing returns only the present resource version, from which the reflector then watches.
func (n *namespaceChanges) listNothing(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	page, err := n.objects.Namespace(n.namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsForbidden(err) && len(n.namespaces) > 1 {
		n.begin() // A namespace that was deleted with its Role must not hold up the others.
	}
	if err != nil {
		return nil, err
	}
	return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: page.ResourceVersion}}, nil
}

func (n *namespaceChanges) begin() {
	if !n.begun {
		n.begun = true
		n.watching.Done()
	}
}

func (n *namespaceChanges) Replace([]any, string) error {
	if !n.begun {
		n.begin()
		return nil
	}
	for _, handler := range n.handlers {
		handler.Missed(n.ctx, n.namespace)
	}
	return nil
}

func (n *namespaceChanges) Add(object any) error    { return n.tell(object, watch.Added) }
func (n *namespaceChanges) Update(object any) error { return n.tell(object, watch.Modified) }
func (n *namespaceChanges) Delete(object any) error { return n.tell(object, watch.Deleted) }
func (n *namespaceChanges) Resync() error           { return nil }

func (n *namespaceChanges) tell(object any, change watch.EventType) error {
	name, err := toolscache.ObjectToName(object)
	if err != nil {
		return err
	}
	for _, handler := range n.handlers {
		handler.Changed(n.ctx, name.AsNamespacedName(), change)
	}
	return nil
}

// unstreamed keeps a reflector from asking for a whole list over its watch.
type unstreamed struct{ *toolscache.ListWatch }

func (unstreamed) IsWatchListSemanticsUnSupported() bool { return true }
