package fleetclusterstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	resource = "fleetclusters"
	// crdPoll is how often the CRD is looked at while a deletion waits. No watch can do this: the operator may at most
	// get a CRD, discovery has no watch, and the CRD's removal does not change a FleetCluster that is going already.
	crdPoll = 5 * time.Second
)

// CRD tells whether the FleetCluster CRD is being deleted.
type CRD struct {
	hub rest.Interface
	// mayGet is false for an operator that has only Roles.
	mayGet bool

	mu      sync.Mutex
	waiting sets.Set[types.NamespacedName]
}

// NewCRD returns a CRD that, until ctx ends, wakes the FleetClusters that have asked once the answer becomes yes.
func NewCRD(ctx context.Context, hub rest.Interface, mayGet bool, wake func(types.NamespacedName)) *CRD {
	c := &CRD{hub: hub, mayGet: mayGet, waiting: sets.New[types.NamespacedName]()}
	go wait.UntilWithContext(ctx, func(ctx context.Context) { c.wakeIfDeleted(ctx, wake) }, crdPoll)
	return c
}

func (c *CRD) wakeIfDeleted(ctx context.Context, wake func(types.NamespacedName)) {
	c.mu.Lock()
	waiting := c.waiting.UnsortedList()
	c.mu.Unlock()
	if len(waiting) == 0 {
		return
	}
	deleted, err := c.read(ctx)
	if err != nil || !deleted {
		return // A failure is retried at the next turn.
	}
	for _, fc := range waiting {
		wake(fc)
	}
}

// IsDeleted reads live, on behalf of a FleetCluster that is being deleted.
func (c *CRD) IsDeleted(ctx context.Context, fc types.NamespacedName) (bool, error) {
	c.mu.Lock()
	c.waiting.Insert(fc)
	c.mu.Unlock()
	deleted, err := c.read(ctx)
	if err != nil {
		return false, fmt.Errorf("checking whether the FleetCluster CRD is being deleted: %w", err)
	}
	return deleted, nil
}

// Forget stops waking a FleetCluster.
func (c *CRD) Forget(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting.Delete(fc)
}

func (c *CRD) read(ctx context.Context) (deleted bool, err error) {
	if c.mayGet {
		return c.readMetadata(ctx)
	}
	return c.readDiscovery(ctx)
}

func (c *CRD) readMetadata(ctx context.Context) (deleted bool, err error) {
	path := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + resource + "." + v1alpha1.GroupVersion.Group
	var crd metav1.PartialObjectMetadata
	err = c.get(ctx, path, "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1", &crd)
	return crd.DeletionTimestamp != nil, err
}

// readDiscovery needs no permission. Discovery drops the verb create from a kind whose CRD is terminating.
func (c *CRD) readDiscovery(ctx context.Context) (deleted bool, err error) {
	var served metav1.APIResourceList
	err = c.get(ctx, "/apis/"+v1alpha1.GroupVersion.String(), "application/json", &served)
	if err != nil {
		return false, err
	}
	creatable := slices.ContainsFunc(served.APIResources, func(each metav1.APIResource) bool {
		return each.Name == resource && slices.Contains(each.Verbs, "create")
	})
	return !creatable, nil
}

func (c *CRD) get(ctx context.Context, path, accept string, into runtime.Object) error {
	body, err := c.hub.Get().AbsPath(path).SetHeader("Accept", accept).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
