package discovery

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Missing returns the FleetClusters about which Decide needs evidence.
func (s *Set) Missing(o Observation) []Missing {
	var all []Missing
	for _, fc := range s.unselected(o, s.selected(o)) {
		m, traced := s.trace(o, fc)
		if traced && !m.hasUnsavedMove() {
			all = append(all, m)
		}
	}
	return all
}

// WouldDelete reports whether evidence calls for a deletion. Such evidence must be gathered afresh before it counts.
func (s *Set) WouldDelete(m Missing, e Evidence) bool {
	return s.decideMissing(m, e).delete != nil
}

// trace finds the object that a FleetCluster last stood for, unless the set could no longer see such an object.
func (s *Set) trace(o Observation, fc *v1alpha1.FleetCluster) (Missing, bool) {
	last := lastAppliedTo(fc)
	if last.Object.Kind != s.Kind() || !s.reaches(o, fc.Namespace) {
		return Missing{}, false
	}
	m := Missing{FleetCluster: fc, Object: last.Object, outlives: last.Outlives}
	deletion, seen := o.Deletions[m.Object]
	if seen {
		m.Deletion = &deletion
		m.outlives = deletion.outlives
	}
	return m, true
}

// hasUnsavedMove reports whether only the operator's memory says that the cluster outlives its object.
func (m Missing) hasUnsavedMove() bool {
	return m.outlives && !lastAppliedTo(m.FleetCluster).Outlives
}

// decideUnselected is for one of the set's FleetClusters that no selected object stands for.
func (s *Set) decideUnselected(o Observation, fc *v1alpha1.FleetCluster) outcome {
	m, traced := s.trace(o, fc)
	evidence, hasEvidence := o.Evidence[fc.Key()]
	switch {
	case !traced && !fc.DeletionTimestamp.IsZero():
		return outcome{problem: problemOf(fc)}
	case !traced:
		return outcome{problem: problem.New(v1alpha1.ReasonObjectMissing,
			"the set selects no object for it, so it is kept as it is; delete it if its cluster has gone")}
	case m.hasUnsavedMove():
		return outcome{write: &Write{FleetCluster: outliving(fc, m.Object), Current: fc}, problem: moved(m.Object)}
	case !hasEvidence:
		return outcome{}
	default:
		return s.decideMissing(m, evidence)
	}
}

// decideMissing deletes a FleetCluster whose object and cluster have both gone, and says why it keeps any other.
func (s *Set) decideMissing(m Missing, e Evidence) outcome {
	if e.Err != nil {
		return outcome{problem: e.Err, recheckAt: e.Expires}
	}
	fc := m.FleetCluster
	objectGone := hasObjectGone(fc, e)
	annotate := Write{FleetCluster: withObjectGone(fc, objectGone), Current: fc}
	keep := outcome{write: ifChanged(annotate), recheckAt: e.Expires}

	switch {
	case !fc.DeletionTimestamp.IsZero():
		keep.problem = problemOf(fc)
	case m.outlives:
		keep.problem = moved(m.Object)
	case !objectGone:
		keep.problem = notConfirmed(m.Object, e.Fate)
	case s.hasClusterGone(m, e):
		return outcome{delete: &Delete{Write: annotate, Object: m.Object}}
	case silenceCounts(fc, e) && !hadNeverAnswered(fc, e):
		keep.problem = passingError{kept(m.Object,
			"has gone; the FleetCluster is kept until its cluster has been silent for "+e.GoneAfter.String()+" while most others answer")}
	default:
		keep.problem = kept(m.Object,
			"has gone, but nothing shows that its cluster has gone, so the FleetCluster is kept; delete it if that is so")
		if from, counts := s.deletionCountsFrom(m, e); counts && from.After(e.Now) {
			keep.problem = passingError{keep.problem}
			keep.recheckAt = Earliest(keep.recheckAt, from)
		}
	}
	return keep
}

// hasObjectGone reports whether an object has gone, and not with its CRD.
func hasObjectGone(fc *v1alpha1.FleetCluster, e Evidence) bool {
	switch e.Fate {
	case FateExists:
		return false
	case FateDeleted:
		return true
	case FateCRDUnknown:
		// The kind is still served, after all the time that the cluster has been silent.
		return fc.ObjectIsGone() || e.Liveness == check.LivenessGone
	default:
		return fc.ObjectIsGone() // It was confirmed before the CRD went.
	}
}

// hasClusterGone goes by the cluster's silence or, if that can show nothing, by the sight of its object's deletion.
func (s *Set) hasClusterGone(m Missing, e Evidence) bool {
	if silenceCounts(m.FleetCluster, e) {
		return e.Liveness == check.LivenessGone
	}
	from, counts := s.deletionCountsFrom(m, e)
	age := e.Now.Sub(from)
	return counts && age >= 0 && age < ConfirmWithin
}

// silenceCounts is false without probes, and for a cluster that is known never to have answered one.
func silenceCounts(fc *v1alpha1.FleetCluster, e Evidence) bool {
	status := fc.Status
	neverRegistered := status.ObservedGeneration == fc.Generation && status.ArgoCDSecretRef == nil && status.Connection == nil
	neverAnswered := e.Liveness == check.LivenessNeverAnswered || e.Liveness == check.LivenessNotProbed && neverRegistered
	return e.Probing && !neverAnswered
}

// hadNeverAnswered goes by status until the first probe has ended, so that a restart changes no message.
func hadNeverAnswered(fc *v1alpha1.FleetCluster, e Evidence) bool {
	unprobed := e.Liveness == check.LivenessPending || e.Liveness == check.LivenessNotProbed
	known := fc.Status.Connection
	return unprobed && known != nil && !known.Answered && !known.Verified
}

// deletionCountsFrom returns from when an object's deletion shows that its cluster has gone, if it ever does.
func (s *Set) deletionCountsFrom(m Missing, e Evidence) (time.Time, bool) {
	if e.Fate != FateDeleted || !s.MayEndCluster(m) || m.Deletion.mayOutlive {
		return time.Time{}, false
	}
	if s.Source.madeAgain() {
		return m.Deletion.At.Add(e.GoneAfter), true
	}
	return m.Deletion.At, true
}

// MayEndCluster reports whether an object was seen to go in a way that can take its cluster along.
func (s *Set) MayEndCluster(m Missing) bool {
	return m.Deletion != nil && !m.outlives && !s.Source.onlyDescribes()
}

func notConfirmed(object ObjectRef, fate Fate) error {
	switch fate {
	case FateCRDDeleting:
		return problem.New(v1alpha1.ReasonKindNotFound,
			"%s went with its CRD, which says nothing of its cluster, so the FleetCluster is kept", object)
	case FateCRDReplaced:
		return kept(object, "may have gone with its CRD, which says nothing of its cluster, "+
			"so the FleetCluster is kept; delete it if the cluster has gone")
	case FateCRDUnknown:
		return kept(object, "has gone, but the operator may not get its CRD to see whether that is why, "+
			"so the FleetCluster is kept until the cluster stops answering")
	default:
		return kept(object, "is no longer selected, "+
			"so the FleetCluster is kept as it is; select the object again, or delete the FleetCluster")
	}
}

func kept(object ObjectRef, why string) error {
	return problem.New(v1alpha1.ReasonObjectMissing, "%s %s", object, why)
}

func moved(object ObjectRef) error {
	return problem.New(v1alpha1.ReasonObjectMoved, "%s was moved, or its cluster outlives it, "+
		"so the FleetCluster is kept as it is; delete it once the cluster is managed from elsewhere", object)
}

// outliving saves a move on the FleetCluster, so that a restart does not forget it and take an outage for the cluster's end.
func outliving(fc *v1alpha1.FleetCluster, object ObjectRef) *v1alpha1.FleetCluster {
	last := lastAppliedTo(fc)
	if last.Outlives {
		return fc
	}
	last.Object = object
	last.Outlives = true
	fc = fc.DeepCopy()
	last.storeOn(fc)
	return fc
}

// withObjectGone does not change its argument.
func withObjectGone(fc *v1alpha1.FleetCluster, gone bool) *v1alpha1.FleetCluster {
	if gone == fc.ObjectIsGone() {
		return fc
	}
	fc = fc.DeepCopy()
	if gone {
		metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ObjectGoneAnnotation, "true")
	} else {
		delete(fc.Annotations, v1alpha1.ObjectGoneAnnotation)
	}
	return fc
}
