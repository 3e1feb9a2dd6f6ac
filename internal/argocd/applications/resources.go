package applications

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Resource is an object that an Application deploys.
type Resource struct{ Group, Kind, Namespace, Name string }

// GroupKind is spelt as kubectl does, such as StatefulSet.apps.
func (r Resource) GroupKind() string { return schema.GroupKind{Group: r.Group, Kind: r.Kind}.String() }

// counts is false of ConfigMaps and Secrets. Many have a hash in their names, so that each update prunes the last.
func (r Resource) counts() bool {
	return r.Group != "" || r.Kind != "ConfigMap" && r.Kind != "Secret"
}

func (r Resource) hash() string {
	hash := fnv.New32a()
	hash.Write([]byte(r.Namespace + "/" + r.Name))
	return fmt.Sprintf("%08x", hash.Sum32())
}

// Resources has short hashes of some resources' names, by kind: "Deployment.apps=1b9c02aa,77e0c1f3 Service=1b9c02aa".
// That is small enough to keep for each Application of a fleet, and to store in a FleetCluster's status.
type Resources string

func resourcesOf(all []Resource) Resources {
	hashes := map[string][]string{}
	for _, resource := range all {
		kind := resource.GroupKind()
		hashes[kind] = append(hashes[kind], resource.hash())
	}
	return encode(hashes)
}

func encode(hashes map[string][]string) Resources {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(hashes)) {
		slices.Sort(hashes[kind])
		kinds = append(kinds, kind+"="+strings.Join(hashes[kind], ","))
	}
	return Resources(strings.Join(kinds, " "))
}

// StillIn returns those that a later list has too. An empty list is unknown, and has them all.
func (r Resources) StillIn(later Resources) Resources {
	if later == "" {
		return r
	}
	remaining := later.byKind()
	common := map[string][]string{}
	for kind, hashes := range r.byKind() {
		if both := hashes.Intersection(remaining[kind]); len(both) > 0 {
			common[kind] = both.UnsortedList()
		}
	}
	return encode(common)
}

func (r Resources) byKind() map[string]sets.Set[string] {
	byKind := map[string]sets.Set[string]{}
	for entry := range strings.FieldsSeq(string(r)) {
		kind, hashes, _ := strings.Cut(entry, "=")
		byKind[kind] = sets.New(strings.Split(hashes, ",")...)
	}
	return byKind
}

// Among returns those of some resources that are here.
func (r Resources) Among(some []Resource) []Resource {
	byKind := r.byKind()
	return slices.DeleteFunc(slices.Clone(some), func(resource Resource) bool {
		return !byKind[resource.GroupKind()].Has(resource.hash())
	})
}

// KindsLostIn returns, sorted, the kinds of which a later list lacks a resource. An empty list is unknown, and lacks none.
func (r Resources) KindsLostIn(later Resources) []string {
	if later == "" || later == r {
		return nil
	}
	remaining := later.byKind()
	var lost []string
	for kind, hashes := range r.byKind() {
		if !remaining[kind].IsSuperset(hashes) {
			lost = append(lost, kind)
		}
	}
	slices.Sort(lost)
	return lost
}
