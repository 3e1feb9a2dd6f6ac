package applications

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Index holds Applications and ApplicationSets, of any namespace and any Argo CD. It has no lock of its own.
type Index struct {
	objects       map[Ref]*Object
	statuses      Statuses
	byDestination multimap[Destination]
	// listedBy has, for a child, the Applications with it among their resources.
	listedBy multimap[Ref]
	// ownedBy has the Applications of an ApplicationSet.
	ownedBy multimap[Ref]
	// reconciledBy has the Applications that one Argo CD has reconciled in a namespace other than its own.
	reconciledBy multimap[servedNamespace]
	// byScope has the objects of a kind, under a Ref with no name: in one namespace, and with none in all.
	byScope multimap[Ref]
	// setsOf has what Sets last returned for each Argo CD, as a commit to the whole fleet asks once for each cluster.
	setsOf map[string]*setsCache
}

type servedNamespace struct{ argoCD, namespace string }

type multimap[K comparable] map[K]sets.Set[*Object]

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{
		objects:       map[Ref]*Object{},
		statuses:      NewStatuses(),
		byDestination: multimap[Destination]{},
		listedBy:      multimap[Ref]{},
		ownedBy:       multimap[Ref]{},
		reconciledBy:  multimap[servedNamespace]{},
		byScope:       multimap[Ref]{},
		setsOf:        map[string]*setsCache{},
	}
}

// Put adds or replaces an object. It returns the versions that differ: none, if decisions read nothing that changed.
func (x *Index) Put(object *Object) []*Object {
	if reflect.DeepEqual(x.objects[object.Ref], object) {
		return nil
	}
	changed := append(x.unfile(object.Ref), object)
	x.objects[object.Ref] = object
	x.file(object, true)
	return changed
}

// Delete removes an object with its status, and returns it if it was there.
func (x *Index) Delete(ref Ref) []*Object {
	if ref.Kind == KindApplication {
		x.statuses.tree.Delete(&Status{ID: ref.ID()})
	}
	return x.unfile(ref)
}

func (x *Index) unfile(ref Ref) []*Object {
	old := x.objects[ref]
	if old == nil {
		return nil
	}
	delete(x.objects, ref)
	x.file(old, false)
	return []*Object{old}
}

// All returns the objects of a kind in a namespace, or in all for "". The result is the Index's own.
func (x *Index) All(kind Kind, namespace string) sets.Set[*Object] {
	return x.byScope[Ref{Kind: kind, Namespace: namespace}]
}

func (x *Index) file(object *Object, present bool) {
	x.markStale(object)
	x.byScope.file(Ref{Kind: object.Kind}, object, present)
	x.byScope.file(Ref{Kind: object.Kind, Namespace: object.Namespace}, object, present)
	x.fileReconciler(object, present)
	for _, half := range object.Destination.Halves() {
		x.byDestination.file(half, object, present)
	}
	for _, owner := range object.owners() {
		x.ownedBy.file(owner, object, present)
	}
	for _, child := range object.Children {
		x.listedBy.file(child, object, present)
	}
}

// fileReconciler notes which Argo CD has reconciled an Application. The first or the last of a namespace that is not
// Argo CD's own decides whose the others there are.
func (x *Index) fileReconciler(object *Object, present bool) {
	argoCD := object.ControllerNamespace
	if argoCD == "" || argoCD == object.Namespace {
		return
	}
	served := x.reconcilesIn(argoCD, object.Namespace)
	x.reconciledBy.file(servedNamespace{argoCD, object.Namespace}, object, present)
	if x.reconcilesIn(argoCD, object.Namespace) == served {
		return
	}
	for _, kind := range []Kind{KindApplication, KindApplicationSet} {
		for neighbour := range x.All(kind, object.Namespace) {
			x.markStale(neighbour)
		}
	}
}

func (m multimap[K]) file(key K, object *Object, present bool) {
	switch {
	case present && m[key] == nil:
		m[key] = sets.New(object)
	case present:
		m[key].Insert(object)
	default:
		m[key].Delete(object)
		if len(m[key]) == 0 {
			delete(m, key)
		}
	}
}
