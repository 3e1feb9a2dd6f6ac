// Package group lets clusters that fare alike share a paragraph, and names them by a label.
package group

import "iter"

// Ordered collects values by a key, and keeps the order in which the keys first came. The zero value is empty.
type Ordered[K comparable, V any] struct {
	keys    []K
	members map[K][]V
}

// Add appends to the values of a key.
func (g *Ordered[K, V]) Add(key K, values ...V) {
	if g.members == nil {
		g.members = map[K][]V{}
	}
	members, known := g.members[key]
	if !known {
		g.keys = append(g.keys, key)
	}
	g.members[key] = append(members, values...)
}

// Of returns the values of a key.
func (g *Ordered[K, V]) Of(key K) []V { return g.members[key] }

// All yields each key with its values.
func (g *Ordered[K, V]) All() iter.Seq2[K, []V] {
	return func(yield func(K, []V) bool) {
		for _, key := range g.keys {
			if !yield(key, g.members[key]) {
				return
			}
		}
	}
}

// WithoutRepeats keeps the order.
func WithoutRepeats[V comparable](values []V) []V {
	seen := make(map[V]bool, len(values))
	kept := make([]V, 0, len(values))
	for _, value := range values {
		if !seen[value] {
			seen[value] = true
			kept = append(kept, value)
		}
	}
	return kept
}
