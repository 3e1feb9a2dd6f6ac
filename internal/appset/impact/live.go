package impact

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/third_party/forked/golang/btree"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// LiveSet is an ApplicationSet on the hub, with the Applications that it owns.
type LiveSet struct {
	*generate.Set
	Applications LiveApplications
}

// NewLiveSet returns a set with the Applications that it owns.
func NewLiveSet(set *generate.Set, applications []LiveApplication) LiveSet {
	return LiveSet{Set: set, Applications: LiveApplications{}.Update(nil, applications)}
}

// Owns reports whether the set has a live Application of that name.
func (s LiveSet) Owns(application string) bool { return s.Applications.Get(application) != nil }

// LiveApplication is an Application on the hub.
type LiveApplication struct {
	Name        string
	Destination Destination
	// Cascades is whether it has a resources finalizer, and DeleteHooks whether it has one for delete hooks.
	Cascades, DeleteHooks bool
	// Automated is whether it syncs by itself, and Prunes whether it prunes then.
	Automated, Prunes, Deleting bool
	// OnlyChildren is whether Children, the Applications that it deploys, are known to be all of its resources.
	OnlyChildren bool
	Children     []LiveApplication
}

// DeletesResources reports whether a finalizer makes Argo CD delete an Application's resources.
func DeletesResources(finalizer string) bool {
	return strings.HasPrefix(finalizer, generate.ResourcesFinalizer)
}

// RunsDeleteHooks reports whether a finalizer makes Argo CD run an Application's delete hooks, which may uninstall it.
func RunsDeleteHooks(finalizer string) bool {
	return strings.HasPrefix(finalizer, "pre-delete-finalizer.argocd.argoproj.io") ||
		strings.HasPrefix(finalizer, "post-delete-finalizer.argocd.argoproj.io")
}

// LiveApplications indexes those of one set. The zero value has none.
//
// It never changes, so a judgement needs no lock. Its trees are copied on write, so Update costs only what changes.
type LiveApplications struct {
	byName, byDestinationName, byDestinationServer liveIndex
	// byNameEnding has those that may deploy to the hub, under their names from each word on.
	byNameEnding liveIndex
}

// Update returns the same without the Applications of some names, and then with some others.
// It must not be called on one value from two goroutines at once.
func (l LiveApplications) Update(removed []string, added []LiveApplication) LiveApplications {
	next := LiveApplications{
		byName:              l.byName.clone(),
		byDestinationName:   l.byDestinationName.clone(),
		byDestinationServer: l.byDestinationServer.clone(),
		byNameEnding:        l.byNameEnding.clone(),
	}
	for _, name := range removed {
		if old := l.Get(name); old != nil {
			next.file(old, (*btree.BTree[liveEntry]).Delete)
		}
	}
	for _, application := range added {
		next.file(&application, (*btree.BTree[liveEntry]).ReplaceOrInsert)
	}
	return next
}

// file inserts or deletes each entry of an Application.
func (l LiveApplications) file(a *LiveApplication, edit func(*btree.BTree[liveEntry], liveEntry) (liveEntry, bool)) {
	edit(l.byName.tree, liveEntry{a.Name, a})
	key := a.Destination.key()
	if key.Server == "" {
		edit(l.byDestinationName.tree, liveEntry{key.Name, a})
	} else {
		edit(l.byDestinationServer.tree, liveEntry{key.Server, a})
	}
	if key.Server == "" || key.Server == connection.InClusterServer {
		for ending := a.Name; ending != ""; _, ending, _ = strings.Cut(ending, "-") {
			edit(l.byNameEnding.tree, liveEntry{ending, a})
		}
	}
}

// Len returns how many there are.
func (l LiveApplications) Len() int {
	if l.byName.tree == nil {
		return 0
	}
	return l.byName.tree.Len()
}

// All returns them sorted by name.
func (l LiveApplications) All() []*LiveApplication {
	return l.byName.from("", func(string) bool { return true })
}

// Get returns the one of that name, or nil.
func (l LiveApplications) Get(name string) *LiveApplication {
	found := l.byName.at(name)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// For returns those that deploy to a cluster, and those on the hub that are named after it. One can come twice.
func (l LiveApplications) For(name, server string) []*LiveApplication {
	onHub := slices.DeleteFunc(l.namedAfter(template.Normalize(name)), func(a *LiveApplication) bool {
		return a.Destination.key().Server == "" && a.Destination.Name != generate.InCluster().Name
	})
	return slices.Concat(l.at(Destination{Name: name}), l.at(Destination{Server: server}.key()), onHub)
}

// at takes a Destination's key.
func (l LiveApplications) at(key Destination) []*LiveApplication {
	if key.Server == "" {
		return l.byDestinationName.at(key.Name)
	}
	return l.byDestinationServer.at(key.Server)
}

// namedAfter returns those that may deploy to the hub, and have some words in their names.
func (l LiveApplications) namedAfter(words string) []*LiveApplication {
	longer := l.byNameEnding.from(words+"-", func(key string) bool { return strings.HasPrefix(key, words+"-") })
	return slices.Concat(l.byNameEnding.at(words), longer)
}

// liveIndex finds Applications by a key. The zero value has none, and can only be read and cloned.
type liveIndex struct{ tree *btree.BTree[liveEntry] }

type liveEntry struct {
	key         string
	application *LiveApplication
}

func (e liveEntry) isBefore(other liveEntry) bool {
	return cmp.Or(strings.Compare(e.key, other.key), strings.Compare(e.application.Name, other.application.Name)) < 0
}

func (x liveIndex) clone() liveIndex {
	if x.tree == nil {
		const degree = 8
		return liveIndex{btree.New(degree, liveEntry.isBefore)}
	}
	return liveIndex{x.tree.Clone()}
}

func (x liveIndex) at(key string) []*LiveApplication {
	return x.from(key, func(other string) bool { return other == key })
}

// from returns the Applications from one key on, for as long as their keys pass a test.
func (x liveIndex) from(first string, while func(key string) bool) []*LiveApplication {
	if x.tree == nil {
		return nil
	}
	var found []*LiveApplication
	x.tree.AscendGreaterOrEqual(liveEntry{first, &LiveApplication{}}, func(entry liveEntry) bool {
		if !while(entry.key) {
			return false
		}
		found = append(found, entry.application)
		return true
	})
	return found
}
