package discovery

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Decide returns what to do about a set. It is a pure function.
func (s *Set) Decide(o Observation) Decision {
	var d Decision
	for _, c := range o.Clusters {
		d.add(c.FleetCluster, outcome{problem: s.checkSecretNamespace(c)})
	}

	selected := s.selected(o)
	d.Found = int32(len(selected.conflicts))
	d.Problems = append(d.Problems, selected.conflicts...)
	d.Stalled = d.Stalled || len(selected.conflicts) > 0
	for _, key := range slices.SortedFunc(maps.Keys(selected.clusters), byName) {
		clusters := selected.clusters[key]
		d.Found += int32(len(clusters))
		d.add(key, outcome{problem: checkUnique(clusters)})
		cluster := clusters[0].refusing(o.TokensAndPasswords[key])
		d.add(key, s.decideSelected(o, cluster, o.FleetClusters[key]).despite(o.FailedReads[key]))
	}

	for _, fc := range s.unselected(o, selected) {
		d.add(fc.Key(), s.decideUnselected(o, fc))
	}
	return d
}

func checkUnique(clusters []Cluster) error {
	if len(clusters) == 1 {
		return nil
	}
	return problem.New(v1alpha1.ReasonConflict,
		"both %s and %s stand for it, and the first is used; remove or rename one", clusters[0].Object, clusters[1].Object)
}

func (s *Set) decideSelected(o Observation, c Cluster, current *v1alpha1.FleetCluster) outcome {
	switch {
	case current == nil:
		return s.decideNew(o, c)
	case !s.owns(current):
		return outcome{problem: s.conflict(current, c.Object)}
	default:
		return s.decideExisting(c, current)
	}
}

// decideNew is the only place where the producer's readiness counts.
func (s *Set) decideNew(o Observation, c Cluster) outcome {
	given, err := s.given(c)
	if err != nil {
		return outcome{problem: err}
	}
	if err := checkName(c); err != nil {
		return outcome{problem: err}
	}
	if wait := s.waitOf(o, c, given); wait != nil {
		return outcome{wait: wait}
	}
	lacking := valueProblems(c.Object, given.lacking, notRegistered)
	if slices.ContainsFunc(given.lacking, c.needs) {
		return outcome{problem: lacking}
	}
	return outcome{write: new(s.renderNew(c, given)), problem: lacking}
}

func (s *Set) decideExisting(c Cluster, current *v1alpha1.FleetCluster) outcome {
	write, err := s.update(c, current)
	return outcome{
		write:   ifChanged(write),
		problem: errors.Join(err, problemOf(current)),
		ready:   isReady(current) && !c.moving,
	}
}

// update returns a FleetCluster even with an error: one that is left as it is must not say that its object has gone.
func (s *Set) update(c Cluster, current *v1alpha1.FleetCluster) (Write, error) {
	asItIs := withObjectGone(current, false)
	if !current.DeletionTimestamp.IsZero() {
		return Write{FleetCluster: asItIs, Current: current}, nil
	}
	if c.moving {
		return Write{FleetCluster: outliving(asItIs, c.Object), Current: current}, moved(c.Object)
	}
	given, err := s.given(c)
	if err != nil {
		return Write{FleetCluster: asItIs, Current: current}, err
	}
	return s.render(c, given, current)
}

// ifChanged returns nil for an update that would change nothing.
func ifChanged(w Write) *Write {
	sameMetadata := maps.Equal(w.Labels, w.Current.Labels) && maps.Equal(w.Annotations, w.Current.Annotations)
	if sameMetadata && equality.Semantic.DeepEqual(w.Spec, w.Current.Spec) {
		return nil
	}
	return &w
}

func (s *Set) conflict(fc *v1alpha1.FleetCluster, object ObjectRef) error {
	if other, inSet := SetOf(fc); inSet {
		return problem.New(v1alpha1.ReasonConflict,
			"it belongs to FleetClusterSet %s, and is left alone; make only one set select %s or, for a second Argo CD, "+
				`give this one a spec.template.metadata.name such as "{{.name}}-2"`, other, object)
	}
	return problem.New(v1alpha1.ReasonConflict,
		"it was not made by a set, and is left alone; to hand it over, annotate it with %s=%s; "+
			"to have both, give the set a spec.template.metadata.name", v1alpha1.SetAnnotation, s.Key())
}

func isReady(fc *v1alpha1.FleetCluster) bool {
	return meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionReady) &&
		fc.Status.ObservedGeneration == fc.Generation &&
		fc.DeletionTimestamp.IsZero()
}

// passingReasons are ordinary waits, unless the FleetCluster is Stalled.
var passingReasons = []string{
	v1alpha1.ReasonConnecting, v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonRemovalPending, v1alpha1.ReasonUpdatePending,
}

// problemOf passes on a FleetCluster's own problem.
func problemOf(fc *v1alpha1.FleetCluster) error {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return nil
	}
	own := problem.New(ready.Reason, "%s", ready.Message)
	switch {
	case meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionStalled):
		return stalledError{own}
	case slices.Contains(passingReasons, ready.Reason):
		return nil
	default:
		return passingError{own}
	}
}
