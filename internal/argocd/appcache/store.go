package appcache

import (
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// store is an informer's index, as its reflector writes to it.
type store struct{ *informer }

var (
	_ toolscache.ReflectorStore         = store{}
	_ toolscache.ResourceVersionUpdater = store{}
)

func (s store) Add(added any) error { return s.Update(added) }

func (s store) Update(updated any) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.wakeWatchersOf(s.put(updated.(*item)))
	return nil
}

func (s store) Delete(deleted any) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.confirmation.deletions++
	s.cache.wakeWatchersOf(s.remove(deleted.(*item).object.Ref))
	return nil
}

func (s store) Replace(list []any, resourceVersion string) error {
	items := make([]*item, len(list))
	for n, listed := range list {
		items[n] = listed.(*item)
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.replace(items)
	s.confirmation.version = resourceVersion
	if s.streaming {
		s.setWorking() // After a plain list, the watch has yet to open.
	}
	return nil
}

// UpdateResourceVersion follows each event, bookmarks included.
func (s store) UpdateResourceVersion(resourceVersion string) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.confirmation.version = resourceVersion
	s.noteEvent()
}

func (s store) Resync() error { return nil }

// replace leaves alone what other informers have put in the same index.
func (i *informer) replace(items []*item) {
	var changed []*applications.Object
	listed := sets.New[applications.Ref]()
	for _, each := range items {
		listed.Insert(each.object.Ref)
		changed = append(changed, i.put(each)...)
	}
	for object := range i.index.All(i.kind, i.namespace) {
		if !listed.Has(object.Ref) {
			changed = append(changed, i.remove(object.Ref)...)
		}
	}
	i.cache.wakeWatchersOf(changed)
}
