package discovery

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Observation is all that a set's decision depends on.
type Observation struct {
	// Clusters is complete: a list that fails leads to no decision.
	Clusters []Cluster
	// Deletions are those that a watch has shown, by the FleetCluster that the object stood for.
	Deletions map[types.NamespacedName]Deletion
	// FleetClusters are all that the operator sees, whoever's.
	FleetClusters map[types.NamespacedName]*v1alpha1.FleetCluster
	// NamespaceLabels returns false for a namespace that the operator does not serve.
	NamespaceLabels func(name string) (labels.Set, bool)
	SecretExists    func(types.NamespacedName) bool
}

// Decision is what to do about one set.
type Decision struct {
	Writes []Write
	// Missing are the FleetClusters that no selected object stands for. Set.Judge says what becomes of each.
	Missing  []Missing
	Problems []v1alpha1.ClusterProblem
	// Found, Ready and Waiting count objects.
	Found, Ready, Waiting int32
	// AwaitsSecrets is whether a cluster waits for nothing but its Secret.
	AwaitsSecrets bool
}

// Write is a FleetCluster to create, which has no resourceVersion, or one to update.
type Write struct {
	*v1alpha1.FleetCluster
	// Undone names the fields in which it undoes someone's edit.
	Undone []string
}

// Report adds a problem with one cluster.
func (d *Decision) Report(fc types.NamespacedName, err error) {
	if err != nil {
		d.Problems = append(d.Problems, v1alpha1.ClusterProblem{
			Cluster: fc.String(), Reason: cmp.Or(problem.Reason(err), v1alpha1.ReasonRequestFailed), Message: err.Error(),
		})
	}
}

// Decide returns what to do about a set. It is a pure function.
func (s *Set) Decide(o Observation) Decision {
	var d Decision
	byFleetCluster := map[types.NamespacedName][]Cluster{}
	for _, c := range o.Clusters {
		if s.reaches(o, c.FleetCluster.Namespace) {
			d.Found, byFleetCluster[c.FleetCluster] = d.Found+1, append(byFleetCluster[c.FleetCluster], c)
		} else if c.Object.Namespace == "" && s.Namespaces == nil {
			d.Report(c.FleetCluster, problem.New(v1alpha1.ReasonNotAllowed,
				"the Secret of %s is in namespace %s, not in the set's; add a namespaceSelector that matches it", c.Object, c.FleetCluster.Namespace))
		}
	}
	byName := func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}
	for _, key := range slices.SortedFunc(maps.Keys(byFleetCluster), byName) {
		// Of two ConfigMaps with one file, the newer is most likely the other's successor.
		clusters := slices.SortedFunc(slices.Values(byFleetCluster[key]), func(a, b Cluster) int {
			return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Object.String(), b.Object.String()))
		})
		if len(clusters) > 1 {
			d.Report(key, problem.New(v1alpha1.ReasonConflict, "both %s and %s stand for it, and the first is used; remove or rename one", clusters[0].Object, clusters[1].Object))
		}
		d.Report(key, s.decideCluster(&d, o, clusters[0]))
	}
	for _, key := range slices.SortedFunc(maps.Keys(o.FleetClusters), byName) {
		if fc := o.FleetClusters[key]; byFleetCluster[key] == nil && s.owns(fc) {
			d.Report(key, s.decideMissing(&d, o, fc))
		}
	}
	return d
}

func (s *Set) reaches(o Observation, namespace string) bool {
	if s.Namespaces == nil {
		return namespace == s.Namespace
	}
	namespaceLabels, served := o.NamespaceLabels(namespace)
	return served && s.Namespaces.Matches(namespaceLabels)
}

// owns does not take an annotation's word for a namespace that the set could never have written to.
func (s *Set) owns(fc *v1alpha1.FleetCluster) bool {
	set, _ := SetOf(fc)
	return set == s.Key() && (fc.Namespace == s.Namespace || slices.Contains(s.rules.AllowDiscovery, s.Namespace))
}

func (s *Set) decideCluster(d *Decision, o Observation, c Cluster) error {
	current := o.FleetClusters[c.FleetCluster]
	if current == nil {
		return s.decideNew(d, o, c)
	}
	if !s.owns(current) {
		return s.conflict(current, c.Object)
	}
	if meta.IsStatusConditionTrue(current.Status.Conditions, v1alpha1.ConditionReady) && current.Status.ObservedGeneration == current.Generation &&
		current.DeletionTimestamp.IsZero() && !c.moving {
		d.Ready++
	}
	write, err := s.decideExisting(c, current)
	if differ(current, write.FleetCluster) {
		d.Writes = append(d.Writes, write)
	}
	return cmp.Or(err, problemOf(current))
}

// decideExisting always returns a FleetCluster, since even one that is left as it is must not say that its object has gone.
func (s *Set) decideExisting(c Cluster, current *v1alpha1.FleetCluster) (Write, error) {
	asItIs := Write{FleetCluster: withObjectGone(current, false)}
	switch {
	case !current.DeletionTimestamp.IsZero():
		return asItIs, nil
	case c.moving:
		return Write{FleetCluster: outliving(asItIs.FleetCluster, c.Object)}, moved(c.Object)
	}
	given, err := s.given(c)
	if err != nil {
		return asItIs, err
	}
	return s.render(c, given, current)
}

func differ(a, b *v1alpha1.FleetCluster) bool {
	return !maps.Equal(a.Labels, b.Labels) || !maps.Equal(a.Annotations, b.Annotations) || !equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

// decideNew is the only place where readiness counts.
func (s *Set) decideNew(d *Decision, o Observation, c Cluster) error {
	given, err := s.given(c)
	if err != nil {
		return err
	}
	source, hasSource := given.SourceKey()
	switch {
	case lacksSecretName(given) || !c.ready || c.deleting || c.moving:
		d.Waiting++
	case c.awaitsSecret && hasSource && !o.SecretExists(source):
		d.Waiting, d.AwaitsSecrets = d.Waiting+1, true
	default:
		write, err := s.render(c, given, nil)
		d.Writes = append(d.Writes, write)
		return err
	}
	return nil
}

func (s *Set) conflict(fc *v1alpha1.FleetCluster, object ObjectRef) error {
	if other, inSet := SetOf(fc); inSet {
		return problem.New(v1alpha1.ReasonConflict, "it belongs to FleetClusterSet %s, and is left alone; make only one set select %s", other, object)
	}
	return problem.New(v1alpha1.ReasonConflict, "it was not made by a set, and is left alone; to hand it over, annotate it with %s=%s", v1alpha1.SetAnnotation, s.Key())
}

// problemOf passes on a FleetCluster's own problem, unless that ends by itself.
func problemOf(fc *v1alpha1.FleetCluster) error {
	if fc == nil {
		return nil
	}
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue ||
		slices.Contains([]string{v1alpha1.ReasonConnecting, v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonRemovalPending}, ready.Reason) {
		return nil
	}
	return problem.New(ready.Reason, "%s", ready.Message)
}
