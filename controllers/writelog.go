package controllers

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// writeLog tells when a cache may lag behind our own writes, so that the object is read live.
// It is keyed by FleetCluster, and holds an entry only until the cache has caught up.
type writeLog struct {
	mu sync.Mutex
	// versions holds the latest resource version known, or "" after a request whose result is not known.
	versions map[types.NamespacedName]string
}

// note records the result of a request that filled object. A failed write may have been carried out all the same.
func (w *writeLog) note(key types.NamespacedName, object metav1.Object, err error) {
	if err != nil {
		w.doubt(key)
		return
	}
	w.set(key, object.GetResourceVersion())
}

// doubt makes the next read a live one.
func (w *writeLog) doubt(key types.NamespacedName) {
	w.set(key, "")
}

func (w *writeLog) set(key types.NamespacedName, version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.versions == nil {
		w.versions = map[types.NamespacedName]string{}
	}
	w.versions[key] = version
}

// seenBy reports whether a cached object is at least as new as all that was noted.
func (w *writeLog) seenBy(key types.NamespacedName, cached metav1.Object) bool {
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

// pending reports whether anything is noted that no cache has shown yet.
func (w *writeLog) pending(key types.NamespacedName) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, noted := w.versions[key]
	return noted
}

func (w *writeLog) forget(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.versions, key)
}
