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
	s.cache.wakeWatchersOf(s.index.Put(updated.(*item).object))
	return nil
}

func (s store) Delete(deleted any) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.confirmation.deletions++
	s.cache.wakeWatchersOf(s.index.Delete(deleted.(*item).object.Ref))
	return nil
}

func (s store) Replace(list []any, resourceVersion string) error {
	objects := make([]*applications.Object, len(list))
	for n, listed := range list {
		objects[n] = listed.(*item).object
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.replace(objects)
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
func (i *informer) replace(objects []*applications.Object) {
	var changed []*applications.Object
	listed := sets.New[applications.Ref]()
	for _, object := range objects {
		listed.Insert(object.Ref)
		changed = append(changed, i.index.Put(object)...)
	}
	for object := range i.index.All(i.kind, i.namespace) {
		if !listed.Has(object.Ref) {
			changed = append(changed, i.index.Delete(object.Ref)...)
		}
	}
	i.cache.wakeWatchersOf(changed)
}
