package producers

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// entry is an object as it is cached: only what its set reads of it.
type entry struct {
	metav1.PartialObjectMetadata
	clusters []discovery.Cluster
}

// dropManagedFields is all that can be trimmed from a page of a list, whose items must keep their type.
func dropManagedFields(object runtime.Object) {
	object.(metav1.Object).SetManagedFields(nil)
}

func toEntry(set *discovery.Set) toolscache.TransformFunc {
	return func(item any) (any, error) {
		if _, done := item.(*entry); done {
			return item, nil
		}
		object, err := unstructuredOf(item)
		if err != nil {
			return nil, err
		}
		e := &entry{}
		e.Namespace = object.GetNamespace()
		e.Name = object.GetName()
		e.ResourceVersion = object.GetResourceVersion()
		e.clusters = set.Read(object)
		return e, nil
	}
}

// The indexes of entries. Their values are namespace/name.
const (
	byFleetCluster  = "fleetCluster"
	byAwaitedSecret = "awaitedSecret"
)

func entryIndexers() toolscache.Indexers {
	return toolscache.Indexers{byFleetCluster: fleetClustersOf, byAwaitedSecret: awaitedSecretsOf}
}

func fleetClustersOf(item any) ([]string, error) {
	var keys []string
	for _, cluster := range item.(*entry).clusters {
		keys = append(keys, cluster.FleetCluster.String())
	}
	return keys, nil
}

func awaitedSecretsOf(item any) ([]string, error) {
	var keys []string
	for _, cluster := range item.(*entry).clusters {
		if cluster.AwaitedSecret.Name != "" {
			keys = append(keys, cluster.AwaitedSecret.String())
		}
	}
	return keys, nil
}
