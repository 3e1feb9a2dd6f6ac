package applications

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/third_party/forked/golang/btree"
)

// Statuses are those of all Applications at one moment. The zero value has none.
//
// They are kept apart from the Objects, as they change all the time and no judgement rests on them.
// Their tree is copied on write, so a snapshot costs nothing and needs no lock.
type Statuses struct {
	tree *btree.BTree[*Status]
}

// NewStatuses returns some statuses, each under its ID.
func NewStatuses(all ...*Status) Statuses {
	const degree = 16
	statuses := Statuses{tree: btree.New(degree, func(a, b *Status) bool { return a.ID < b.ID })}
	for _, status := range all {
		statuses.tree.ReplaceOrInsert(status)
	}
	return statuses
}

// Get returns the status of the Application that has an ID, or nil.
func (s Statuses) Get(id string) *Status {
	if s.tree == nil {
		return nil
	}
	status, _ := s.tree.Get(&Status{ID: id})
	return status
}

// Descendants returns the Applications that some deploy, at any depth, each once. Some of them may not exist.
// Argo CD takes a parent for Healthy whatever their health.
func (s Statuses) Descendants(parents ...*Status) []Ref {
	var descendants []Ref
	seen := sets.New[Ref]()
	for _, parent := range parents {
		if parent != nil {
			seen.Insert(parent.Ref)
		}
	}
	for queue := append([]*Status{}, parents...); len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil {
			continue
		}
		for _, child := range queue[0].Children {
			status := s.Get(child.ID())
			if !seen.Has(child) && (status != nil || queue[0].IsOnHub) {
				seen.Insert(child)
				descendants = append(descendants, child)
				queue = append(queue, status)
			}
		}
	}
	return descendants
}

// PutStatus adds or replaces an Application's status, and reports whether that has changed.
func (x *Index) PutStatus(status *Status) bool {
	if reflect.DeepEqual(x.statuses.Get(status.ID), status) {
		return false
	}
	x.statuses.tree.ReplaceOrInsert(status)
	return true
}

// Statuses returns a snapshot.
func (x *Index) Statuses() Statuses {
	return Statuses{tree: x.statuses.tree.Clone()}
}
