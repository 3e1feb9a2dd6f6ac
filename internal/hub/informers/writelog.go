package informers

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// WriteLog tells when a cache may lag behind our own writes, so that the object is read live.
// It is keyed by FleetCluster, and holds an entry only until the cache has caught up.
type WriteLog struct {
	mu sync.Mutex
	// versions holds the latest resource version known, or "" after a request whose result is not known.
	versions map[types.NamespacedName]string
}

// Note takes the result of a request that filled object. A failed write may have been carried out all the same.
func (w *WriteLog) Note(key types.NamespacedName, object metav1.Object, err error) {
	if err != nil {
		w.Invalidate(key)
		return
	}
	w.set(key, object.GetResourceVersion())
}

// Invalidate makes the next read a live one.
func (w *WriteLog) Invalidate(key types.NamespacedName) {
	w.set(key, "")
}

func (w *WriteLog) set(key types.NamespacedName, version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.versions == nil {
		w.versions = map[types.NamespacedName]string{}
	}
	w.versions[key] = version
}

// SeenBy reports whether a cached object is at least as new as all that was noted.
func (w *WriteLog) SeenBy(key types.NamespacedName, cached metav1.Object) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	version, noted := w.versions[key]
	if !noted {
		return true
	}
	if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), version); err != nil || order < 0 {
		return false
	}
	delete(w.versions, key)
	return true
}

// Pending reports whether anything is noted that no cache has shown yet.
func (w *WriteLog) Pending(key types.NamespacedName) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, noted := w.versions[key]
	return noted
}

// Forget drops what is noted for a FleetCluster.
func (w *WriteLog) Forget(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.versions, key)
}
