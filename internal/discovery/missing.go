package discovery

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// ConfirmWithin is how long the sight of an object's deletion counts as evidence, from when it first does.
const ConfirmWithin = time.Minute

// Deletion is an object as it was when a watch showed it go.
type Deletion struct {
	Cluster
	At time.Time
}

// Outlived reports whether the cluster was said to live on. That evidence does not expire.
func (d Deletion) Outlived() bool { return d.outlives }

// Missing is one of a set's FleetClusters that no selected object stands for.
type Missing struct {
	FleetCluster *v1alpha1.FleetCluster
	Object       ObjectRef
	// Deletion is nil unless a watch showed the object go, which it also does when an object stops matching.
	Deletion *Deletion
	outlives bool
}

// ExistedAt returns a time at which the object existed.
func (m Missing) ExistedAt() time.Time {
	if m.Deletion != nil {
		return m.Deletion.Created
	}
	return m.FleetCluster.CreationTimestamp.Time
}

// Fate is what a live read shows of an object that a set no longer selects.
type Fate int

// The fates of an object.
const (
	// FateExists is for one that is only unselected, or is back.
	FateExists Fate = iota
	// FateDeleted is for one that has gone while its kind has stayed.
	FateDeleted
	// FateCRDDeleting and FateCRDReplaced are for one that may have gone with its CRD, which says nothing of its cluster.
	FateCRDDeleting
	FateCRDReplaced
	// FateCRDUnknown is for one that has gone, of a kind whose CRD the operator cannot read.
	FateCRDUnknown
)

// Evidence is what has been found out about a missing object and its cluster.
type Evidence struct {
	Fate     Fate
	Probing  bool
	Liveness check.Liveness
	// GoneAfter is --gone-after.
	GoneAfter time.Duration
	Now       time.Time
}

// Verdict is what becomes of a FleetCluster whose object is missing.
type Verdict struct {
	// Update is the FleetCluster with the annotation that tells whether its object has gone, or nil if it has that already.
	Update *v1alpha1.FleetCluster
	// Delete comes after the update.
	Delete bool
	// Problem says why the FleetCluster is kept.
	Problem error
	// Undecided is whether time alone can change the verdict soon.
	Undecided bool
}

// decideMissing is for one of the set's FleetClusters that no selected object stands for.
func (s *Set) decideMissing(d *Decision, o Observation, fc *v1alpha1.FleetCluster) error {
	recorded := recordOf(fc)
	if recorded.Object.Kind != s.Kind() || !s.reaches(o, fc.Namespace) {
		if !fc.DeletionTimestamp.IsZero() {
			return problemOf(fc)
		}
		return problem.New(v1alpha1.ReasonObjectMissing, "the set selects no object for it, so it is kept as it is; delete it if its cluster has gone")
	}
	m := Missing{FleetCluster: fc, Object: recorded.Object, outlives: recorded.Outlives}
	deletion, seen := o.Deletions[fc.Key()]
	if seen && deletion.Object == m.Object {
		m.Deletion, m.outlives = &deletion, deletion.outlives
	}
	if m.outlives && !recorded.Outlives {
		d.Writes = append(d.Writes, Write{FleetCluster: outliving(fc, m.Object)})
		return moved(m.Object)
	}
	d.Missing = append(d.Missing, m)
	return nil
}

// Judge says what becomes of a FleetCluster whose object is missing. It is a pure function.
func (s *Set) Judge(m Missing, e Evidence) Verdict {
	fc := m.FleetCluster
	objectGone := hasObjectGone(fc, e)
	var v Verdict
	if objectGone != fc.ObjectIsGone() {
		v.Update = withObjectGone(fc, objectGone)
	}
	switch {
	case !fc.DeletionTimestamp.IsZero():
		v.Problem = problemOf(fc)
	case m.outlives:
		v.Problem = moved(m.Object)
	case !objectGone:
		v.Problem = notConfirmed(m.Object, e.Fate)
	case !e.Probing || neverAnswered(fc, e.Liveness):
		v.Delete, v.Undecided = s.goByDeletion(m, e)
		v.Problem = kept(m.Object, "has gone, but nothing shows that its cluster has gone, so the FleetCluster is kept; delete it if that is so")
	default:
		v.Delete = e.Liveness == check.LivenessGone
		v.Undecided = e.Liveness == check.LivenessPending || e.Liveness == check.LivenessNotProbed && willBeProbed(fc)
		v.Problem = kept(m.Object, "has gone; the FleetCluster is kept until its cluster has been silent for "+e.GoneAfter.String()+" while most others answer")
	}
	return v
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

// neverAnswered is false while that is not known, as after a restart.
func neverAnswered(fc *v1alpha1.FleetCluster, liveness check.Liveness) bool {
	neverRegistered := fc.Status.ObservedGeneration == fc.Generation && fc.Status.ArgoCDSecretRef == nil && fc.Status.Connection == nil
	return liveness == check.LivenessNeverAnswered || liveness == check.LivenessNotProbed && neverRegistered
}

func willBeProbed(fc *v1alpha1.FleetCluster) bool {
	secret := fc.Status.ArgoCDSecretRef
	return secret != nil && secret.UID != "" && fc.Status.AuthType != v1alpha1.AuthTypeInCluster
}

// goByDeletion is for a cluster that cannot show that it has gone. It says whether its object's deletion does, or will soon.
func (s *Set) goByDeletion(m Missing, e Evidence) (now, soon bool) {
	if e.Fate != FateDeleted || !s.MayEndCluster(m) || m.Deletion.mayOutlive {
		return false, false
	}
	countsFrom := m.Deletion.At
	if s.Source.madeAgain() {
		countsFrom = countsFrom.Add(e.GoneAfter)
	}
	age := e.Now.Sub(countsFrom)
	return age >= 0 && age < ConfirmWithin, age < 0
}

// MayEndCluster reports whether an object was seen to go in a way that can take its cluster along.
func (s *Set) MayEndCluster(m Missing) bool {
	return m.Deletion != nil && !m.outlives && !s.Source.onlyDescribes()
}

func notConfirmed(object ObjectRef, fate Fate) error {
	switch fate {
	case FateCRDDeleting:
		return problem.New(v1alpha1.ReasonKindNotFound, "%s went with its CRD, which says nothing of its cluster, so the FleetCluster is kept", object)
	case FateCRDReplaced:
		return kept(object, "may have gone with its CRD, which says nothing of its cluster, so the FleetCluster is kept; delete it if the cluster has gone")
	case FateCRDUnknown:
		return kept(object, "has gone, but the operator may not get its CRD to see whether that is why, so the FleetCluster is kept until the cluster stops answering")
	default:
		return kept(object, "is no longer selected, so the FleetCluster is kept as it is; select the object again, or delete the FleetCluster")
	}
}

func kept(object ObjectRef, why string) error {
	return problem.New(v1alpha1.ReasonObjectMissing, "%s %s", object, why)
}

func moved(object ObjectRef) error {
	return problem.New(v1alpha1.ReasonObjectMoved, "%s was moved, or its cluster outlives it, so the FleetCluster is kept as it is; "+
		"delete it once the cluster is managed from elsewhere", object)
}

// outliving changes only the record, so that a restart does not forget a move and take an outage for the cluster's end.
func outliving(fc *v1alpha1.FleetCluster, object ObjectRef) *v1alpha1.FleetCluster {
	recorded := recordOf(fc)
	if recorded.Outlives {
		return fc
	}
	fc = fc.DeepCopy()
	recorded.Object, recorded.Outlives = object, true
	recorded.storeOn(fc)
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
