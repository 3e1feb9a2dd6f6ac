package informers

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Reads keeps what was read live, until a watch tells that it has changed.
type Reads[V any] struct {
	// Limit is how many values are kept at most. Any other is read each time.
	Limit int

	mu   sync.Mutex
	kept map[types.NamespacedName]*read[V]
}

type read[V any] struct {
	value V
	done  bool
}

// Get returns the value that is kept, or else reads it. A read that fails, or is forgotten before it ends, is not kept.
func (r *Reads[V]) Get(key types.NamespacedName, readLive func() (V, error)) (V, error) {
	entry, known := r.begin(key)
	if known.done {
		return known.value, nil
	}
	value, err := readLive()

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		*entry = read[V]{value: value, done: true}
	} else if r.kept[key] == entry {
		delete(r.kept, key)
	}
	return value, err
}

// begin enters a read before it is made, so that Forget cannot miss it.
func (r *Reads[V]) begin(key types.NamespacedName) (entry *read[V], known read[V]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.kept[key]; entry != nil {
		return entry, *entry
	}
	if r.kept == nil {
		r.kept = map[types.NamespacedName]*read[V]{}
	}
	entry = &read[V]{}
	if len(r.kept) < r.Limit {
		r.kept[key] = entry
	}
	return entry, known
}

// Forget makes the next Get of a key read it live.
func (r *Reads[V]) Forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.kept, key)
}

// ForgetAll is Forget for every key.
func (r *Reads[V]) ForgetAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.kept)
}
