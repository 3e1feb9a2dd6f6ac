package applications

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Index holds Applications and ApplicationSets, of any namespace and any Argo CD. It has no lock of its own.
type Index struct {
	objects       map[Ref]*Object
	byDestination multimap[Destination]
	// listedBy has, for a child, the Applications with it among their resources.
	listedBy multimap[Ref]
	// ownedBy has the Applications of an ApplicationSet.
	ownedBy multimap[Ref]
	// reconciledBy has the Applications of a namespace that one Argo CD has reconciled.
	reconciledBy multimap[servedNamespace]
	// byScope has the objects of a kind, under a Ref with no name: in one namespace, and with none in all.
	byScope multimap[Ref]
	// liveSets has what Sets has returned since the last change, as a commit to the whole fleet asks once for each cluster.
	liveSets map[string][]LiveSet
}

type servedNamespace struct{ argoCD, namespace string }

type multimap[K comparable] map[K]sets.Set[*Object]

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{
		objects: map[Ref]*Object{}, byDestination: multimap[Destination]{}, listedBy: multimap[Ref]{}, ownedBy: multimap[Ref]{},
		reconciledBy: multimap[servedNamespace]{}, byScope: multimap[Ref]{}, liveSets: map[string][]LiveSet{},
	}
}

// Put adds or replaces an object. It returns the versions that differ: none, if nothing that decisions read has changed.
func (x *Index) Put(object *Object) []*Object {
	if reflect.DeepEqual(x.objects[object.Ref], object) {
		return nil
	}
	changed := append(x.Delete(object.Ref), object)
	x.objects[object.Ref] = object
	x.file(object, true)
	return changed
}

// Delete removes an object, and returns it if it was there.
func (x *Index) Delete(ref Ref) []*Object {
	old := x.objects[ref]
	if old == nil {
		return nil
	}
	delete(x.objects, ref)
	x.file(old, false)
	return []*Object{old}
}

// All returns the objects of a kind in a namespace, or in all for "". The set is the Index's own.
func (x *Index) All(kind Kind, namespace string) sets.Set[*Object] {
	return x.byScope[Ref{Kind: kind, Namespace: namespace}]
}

func (x *Index) file(object *Object, present bool) {
	clear(x.liveSets)
	x.byScope.set(Ref{Kind: object.Kind}, object, present)
	x.byScope.set(Ref{Kind: object.Kind, Namespace: object.Namespace}, object, present)
	x.reconciledBy.set(servedNamespace{object.ControllerNamespace, object.Namespace}, object, present)
	for _, half := range object.Destination.Halves() {
		x.byDestination.set(half, object, present)
	}
	for _, parent := range object.Parents {
		if parent.Kind == KindApplicationSet {
			x.ownedBy.set(parent, object, present)
		}
	}
	for _, child := range object.Children {
		x.listedBy.set(child, object, present)
	}
}

func (m multimap[K]) set(key K, object *Object, present bool) {
	switch {
	case present && m[key] == nil:
		m[key] = sets.New(object)
	case present:
		m[key].Insert(object)
	case m[key].Delete(object).Len() == 0:
		delete(m, key)
	}
}
