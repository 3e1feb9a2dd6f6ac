package review

import "iter"

// grouping collects values by a key, and keeps the order in which the keys first came. The zero value is empty.
type grouping[K comparable, V any] struct {
	keys    []K
	members map[K][]V
}

func (g *grouping[K, V]) add(key K, values ...V) {
	if g.members == nil {
		g.members = map[K][]V{}
	}
	members, known := g.members[key]
	if !known {
		g.keys = append(g.keys, key)
	}
	g.members[key] = append(members, values...)
}

func (g *grouping[K, V]) all() iter.Seq2[K, []V] {
	return func(yield func(K, []V) bool) {
		for _, key := range g.keys {
			if !yield(key, g.members[key]) {
				return
			}
		}
	}
}

// withoutRepeats keeps the order.
func withoutRepeats[V comparable](values []V) []V {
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
