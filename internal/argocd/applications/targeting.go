package applications

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// ErrPending means that the Applications are still being listed.
var ErrPending = errors.New("the list of Applications has not arrived yet")

// View is what is known of the Applications that target a cluster.
type View struct {
	// Targeting is sorted by name.
	Targeting []Targeting
	// Err is why nothing is known.
	Err error
	// Hidden is why a namespace that Argo CD serves cannot be seen, if one cannot.
	Hidden error
	// ArgoCD is what decides whether a set deletes its Applications.
	ArgoCD generate.ArgoCD
}

// Targeting is an Application that targets a cluster, and what its ancestry says about it.
type Targeting struct {
	// Name is namespace/name outside Argo CD's own namespace.
	Name        string
	Destination Destination
	// Uninstalls is whether its deletion takes its workloads along, by a resources finalizer or by delete hooks.
	Uninstalls bool
	EverValid  bool

	// Sets read cluster Secrets, and generated the Application or an ancestor that would take it along.
	Sets []*generate.Set
	// Child is whether another Application deploys it, or its ApplicationSet.
	Child bool
	// Unknown is whether such a set may be in the ancestry, behind something that is broken or already gone.
	Unknown bool
	// Ownerless is whether an ApplicationSet in the ancestry has gone, and the garbage collector has yet to follow.
	Ownerless bool
	// Deleting is whether the deletion has begun, here or at an ancestor, on the way from one of Sets or from
	// what is Unknown.
	Deleting bool
}

// MayGoWithCluster reports whether the Application may be deleted because a cluster Secret goes.
func (t Targeting) MayGoWithCluster(argoCD generate.ArgoCD) bool {
	return t.Unknown || t.Deleting || slices.ContainsFunc(t.Sets, func(set *generate.Set) bool {
		if t.Child {
			return argoCD.MayPruneWithCluster(set)
		}
		return argoCD.MayDeleteWithCluster(set, path.Base(t.Name))
	})
}

// GeneratedFor reports whether the Application is known to go with a cluster Secret that has these labels.
func (t Targeting) GeneratedFor(secretLabels labels.Set) bool {
	return slices.ContainsFunc(t.Sets, func(set *generate.Set) bool { return set.Selects(secretLabels) })
}

// Targeting returns one Argo CD's Applications that target any of the clusters, and all the objects read for that.
func (x *Index) Targeting(argoCD Settings, clusters ...Destination) (found []Targeting, read []Ref) {
	matches := sets.New[*Object]()
	for _, cluster := range clusters {
		for _, half := range cluster.Halves() {
			matches = matches.Union(x.byDestination[half])
		}
	}
	for application := range matches {
		if !x.belongsTo(argoCD, application) {
			continue
		}
		walk := ancestry{index: x, argoCD: argoCD.Namespace, visited: map[Ref]bool{}, Targeting: Targeting{
			Name: application.Name, Destination: application.Destination, EverValid: application.EverValid,
			Uninstalls: application.Cascades || application.DeleteHooks,
		}}
		if application.Namespace != argoCD.Namespace {
			walk.Name = application.Namespace + "/" + application.Name
		}
		walk.visit(application.Ref, false)
		found = append(found, walk.Targeting)
		for ref := range walk.visited {
			read = append(read, ref)
		}
	}
	slices.SortFunc(found, func(a, b Targeting) int { return cmp.Compare(a.Name, b.Name) })
	return found, read
}

// NeedsSettings reports whether only Argo CD's settings can tell whose an Application on one of the clusters is.
func (x *Index) NeedsSettings(argoCD string, clusters ...Destination) bool {
	for _, cluster := range clusters {
		for _, half := range cluster.Halves() {
			for application := range x.byDestination[half] {
				if application.Namespace != argoCD && application.ControllerNamespace == "" {
					return true
				}
			}
		}
	}
	return false
}

// belongsTo goes by status before settings, since flags can override Argo CD's ConfigMap.
func (x *Index) belongsTo(argoCD Settings, object *Object) bool {
	switch {
	case object.Namespace == argoCD.Namespace:
		return true
	case object.ControllerNamespace != "":
		return object.ControllerNamespace == argoCD.Namespace
	default:
		return argoCD.Serves(object.Namespace) || x.reconcilesIn(argoCD.Namespace, object.Namespace)
	}
}

// reconcilesIn reports whether an Argo CD has reconciled any Application of a namespace.
func (x *Index) reconcilesIn(argoCD, namespace string) bool {
	return len(x.reconciledBy[servedNamespace{argoCD, namespace}]) > 0
}

// ancestry fills in a Targeting by walking up from its Application.
type ancestry struct {
	Targeting
	index  *Index
	argoCD string
	// visited says, for each object, whether it was reached from one that is being deleted.
	visited map[Ref]bool
}

func (a *ancestry) visit(ref Ref, deleting bool) {
	if before, visited := a.visited[ref]; visited && (before || !deleting) {
		return
	}
	a.visited[ref] = deleting
	object := a.index.objects[ref]
	if object == nil {
		// Argo CD begins to delete a parent's children before the parent goes. The garbage collector does so after.
		a.Ownerless = a.Ownerless || ref.Kind == KindApplicationSet
		a.Unknown = a.Unknown || deleting
		a.Deleting = a.Deleting || deleting
		return
	}
	if ref.Kind == KindApplication && len(a.visited) > 1 && !object.Cascades && !object.Prunes && !deleting {
		return // This parent leaves its children alone, whatever becomes of it.
	}

	deleting = deleting || object.Deleting
	a.note(object, deleting)
	for _, parent := range object.Parents {
		parent.Namespace = cmp.Or(parent.Namespace, a.argoCD)
		a.visit(parent, deleting)
	}
	for parent := range a.index.listedBy[ref] {
		a.visit(parent.Ref, deleting)
	}
}

func (a *ancestry) note(object *Object, deleting bool) {
	switch {
	case object.Kind == KindApplication:
		a.Child = a.Child || len(a.visited) > 1
	case object.Set.Broken():
		a.Unknown = true
		a.Deleting = a.Deleting || deleting
	case object.Set.ReadsClusters():
		a.Sets = append(a.Sets, object.Set)
		a.Deleting = a.Deleting || deleting
	}
}
