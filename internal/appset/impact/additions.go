package impact

import "fleetcluster.dev/fleetcluster/internal/appset/template"

// additions are the applications that seem to be new. Where anything is opaque, one may be another that seems to go.
type additions struct {
	all []*application
	// byName has those whose names are known. The others are by cluster and by destination.
	byName        map[string][]*application
	byCluster     map[ClusterRef][]*application
	byDestination map[Destination][]*application
	clusterOf     map[*application]ClusterRef
	// replacing are those that may be one that seems to go.
	replacing map[*application]bool
}

// successors are the additions that an application may turn out to be.
type successors struct {
	// own are for its cluster. others are for another cluster, which it is taken to leave all the same.
	own, others []*application
}

// anyDestination is the key of those that are opaque.
var anyDestination = Destination{Server: template.AnyValue}

func keyOrAny(destination Destination) Destination {
	if destination.isOpaque() {
		return anyDestination
	}
	return destination.key()
}

func newAdditions() *additions {
	return &additions{
		byName:        map[string][]*application{},
		byCluster:     map[ClusterRef][]*application{},
		byDestination: map[Destination][]*application{},
		clusterOf:     map[*application]ClusterRef{},
		replacing:     map[*application]bool{},
	}
}

func (a *additions) add(is *application, cluster ClusterRef) {
	a.all = append(a.all, is)
	a.clusterOf[is] = cluster
	if !template.IsOpaque(is.Name) {
		a.byName[is.Name] = append(a.byName[is.Name], is)
		return
	}
	a.byCluster[cluster] = append(a.byCluster[cluster], is)
	a.byDestination[keyOrAny(is.destination)] = append(a.byDestination[keyOrAny(is.destination)], is)
}

func (a *additions) mayBe(was *application, cluster ClusterRef, steps *template.Steps) (found successors) {
	lists := [][]*application{
		a.byName[was.Name],
		a.byCluster[cluster], a.byCluster[ClusterRef{}],
		a.byDestination[was.destination.key()], a.byDestination[anyDestination],
	}
	if was.destination.isOpaque() || template.IsOpaque(was.Name) && (len(a.byName) > 0 || cluster == ClusterRef{}) {
		lists = [][]*application{a.all}
	}
	for _, list := range lists {
		steps.Charge(len(list) / 2)
		for _, is := range list {
			if !template.CouldBe(was.Name, is.Name) {
				continue
			}
			other := a.clusterOf[is]
			if other.Secret == cluster.Secret || other == (ClusterRef{}) || cluster == (ClusterRef{}) {
				found.own = append(found.own, is)
				a.replacing[is] = true
			} else {
				found.others = append(found.others, is)
			}
		}
	}
	return found
}
