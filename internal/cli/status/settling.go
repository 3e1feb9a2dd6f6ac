package status

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// The reasons of problems that no condition has.
const (
	reasonNotObserved             = "NotObserved"
	reasonUpdateInFlight          = "UpdateInFlight"
	reasonApplicationUnsettled    = "ApplicationUnsettled"
	reasonApplicationSetUnsettled = "ApplicationSetUnsettled"
	// reasonForbidden means that the user may not read all that it takes to tell. Unknown is never a pass.
	reasonForbidden = "Forbidden"
)

// settling tells whether what is declared for a cluster has come all the way: to its FleetCluster, to its Secret,
// to its Applications, and to workloads that are well.
type settling struct {
	hub *Hub
	// argoCDs and configMaps are by namespace. The latter lacks one that may not be listed.
	argoCDs    map[string]*argoCD
	configMaps map[string]configMaps
	views      map[string]*applicationsView
	copied     sets.Set[string]
	failures   failures
	// unseen has, for each thing that does not fail a cluster and may still matter, the clusters that it is true of.
	unseen map[string][]string
}

// readSettling reads what else it takes to judge some FleetClusters.
func (q Query) readSettling(
	ctx context.Context, hub *Hub, argoCDs map[string]*argoCD, fleet ...*v1alpha1.FleetCluster,
) (*settling, error) {
	namespaces := sets.New[string]()
	for _, fc := range slices.Concat(fleet, hub.withFailedUpdates()) {
		if readsConfigMaps(fc) {
			namespaces.Insert(fc.Namespace)
		}
	}
	byNamespace := map[string]configMaps{}
	for namespace := range namespaces {
		listed, err := listConfigMaps(ctx, q.Reader, namespace)
		if apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		byNamespace[namespace] = listed
	}
	return newSettling(hub, argoCDs, byNamespace), nil
}

func newSettling(hub *Hub, argoCDs map[string]*argoCD, byNamespace map[string]configMaps) *settling {
	s := &settling{
		hub:        hub,
		argoCDs:    argoCDs,
		configMaps: byNamespace,
		views:      map[string]*applicationsView{},
		copied:     hub.copiedLabels(),
		unseen:     map[string][]string{},
	}
	for namespace, a := range argoCDs {
		if a.index != nil {
			s.views[namespace] = newApplicationsView(a, hub.secretsIn(namespace))
		}
	}
	s.failures = newFailures(s)
	return s
}

// judge counts a cluster's Applications, and notes all that it lacks. It returns the Applications by their whole names.
func (s *settling) judge(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) map[string]Progress {
	s.noteSet(c, fc)
	c.noteUpdates()
	c.blockedBy = s.failures.blocking(fc)
	if ready := c.WorkloadsReady; ready != nil && ready.Status != metav1.ConditionTrue {
		c.noteOnce(Unsettled, ready.Reason, ready.Message)
	}
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		return nil // It has a worse state already.
	}
	if c.State == Healthy {
		s.noteInputs(c, fc, secret)
	}
	return s.noteApplications(c, fc, secret)
}

// noteSet notices a FleetClusterSet whose change has not reached its FleetClusters.
func (s *settling) noteSet(c *Cluster, fc *v1alpha1.FleetCluster) {
	key, inSet := discovery.SetOf(fc)
	set := s.hub.Sets[key]
	switch {
	case !inSet:
	case slices.Contains(s.hub.unlistedSets, key.Namespace):
		c.note(Unsettled, reasonForbidden, "the FleetClusterSets in namespace "+key.Namespace+
			" cannot be listed, so it is not known whether the operator has seen their specs")
	case set != nil && set.Status.ObservedGeneration < set.Generation:
		c.note(Pending, reasonNotObserved, "the operator has not reported on the spec of FleetClusterSet "+key.String())
	}
}

// noteUpdates leaves out one that waits, if Ready has said so.
func (c *Cluster) noteUpdates() {
	for _, update := range c.Updates {
		message := "the update of " + update.ApplicationSet + " " + update.describe()
		switch update.State {
		case UpdateFailed:
			c.note(Unsettled, v1alpha1.ReasonUpdateFailed, message+"; revert it, or accept it with 'fleetcluster approve "+
				c.Name+" -n "+c.Namespace+"'")
		case UpdateHeld:
			c.noteOnce(Held, v1alpha1.ReasonUpdateHeld, message)
		case UpdateWaiting:
			c.noteOnce(Unsettled, v1alpha1.ReasonUpdatePending, message)
		case UpdateInFlight:
			c.note(Unsettled, reasonUpdateInFlight, message)
		default:
		}
	}
}

// noteInputs is for a cluster whose status says that nothing is held back.
func (s *settling) noteInputs(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) {
	live, isListed := s.configMaps[fc.Namespace]
	switch {
	case secret == nil:
		return // noteApplications says so.
	case readsConfigMaps(fc) && !isListed:
		c.note(Unsettled, reasonForbidden, "you may not list ConfigMaps in namespace "+fc.Namespace+
			", so it is not known whether Argo CD has what they declare")
		return
	}
	const advice = "; if that lasts, check that the operator runs"
	keys, err := unwrittenKeys(fc, secret, live, s.copied)
	if err != nil {
		c.note(Pending, reasonNotObserved, "its inventory has a fault that status does not show yet"+advice)
	}
	if len(keys) > 0 {
		c.note(Pending, reasonNotObserved, "Argo CD does not have what is declared for "+problem.Names(keys)+" yet"+advice)
	}
}

func (s *settling) noteApplications(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) map[string]Progress {
	namespace := fc.Status.ArgoCDSecretRef.Namespace
	if forbidden := s.argoCDs[namespace].forbidden; forbidden != "" {
		c.note(Unsettled, reasonForbidden, forbidden)
	}
	view := s.views[namespace]
	if view == nil {
		return nil
	}
	destination := applications.Destination{Name: fc.Status.Name, Server: fc.Status.Server}
	switch {
	case secret != nil:
		destination = destinationOf(secret)
		s.noteApplicationSets(c, view, secret)
	case !slices.Contains(s.hub.ArgoCDNamespaces, namespace) && len(view.index.ClusterSets(view.settings)) > 0:
		c.note(Unsettled, reasonForbidden, secretsForbidden(namespace, "it is not known which Applications the sets should generate"))
	}
	if view.settingsForbidden && view.index.NeedsSettings(namespace, destination) {
		c.note(Unsettled, reasonForbidden, "you may not get ConfigMap "+namespace+"/"+applications.SettingsConfigMap+
			", so it is not known whether Argo CD serves the Applications of other namespaces")
	}

	found := view.applicationsOf(destination, secret)
	c.ApplicationCounts = countApplications(found)
	redactor := registration.Redactor(fc, secret)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !found[name].hasSettled() {
			c.note(Unsettled, reasonApplicationUnsettled, "Application "+redactor.Replace(name)+" "+found[name].describe())
		}
	}
	if len(found) == 0 && c.State == Healthy {
		s.noteUnseen("no Application targets these clusters, so nothing shows that they work", c)
	}
	return found
}

// noteApplicationSets is for those whose Applications cannot be named. Their errors are not shown, as they can quote a Secret.
func (s *settling) noteApplicationSets(c *Cluster, view *applicationsView, secret *corev1.Secret) {
	for _, set := range view.sets {
		name := "ApplicationSet " + view.nameOf(set.Namespace, set.Name)
		switch {
		case set.fails && set.Selects(secret.Labels):
			c.note(Unsettled, reasonApplicationSetUnsettled, name+" cannot generate its Applications; its conditions say why")
		case !set.mayOwe(secret):
		case set.selectsAll():
			s.noteUnseen(name+" cannot be evaluated, and is taken to have no Application for these clusters", c)
		default:
			c.note(Unsettled, reasonApplicationSetUnsettled, name+" selects the cluster by its labels, and has made no Application for it yet")
		}
	}
}

func (s *settling) noteUnseen(what string, c *Cluster) {
	s.unseen[what] = append(s.unseen[what], c.Namespace+"/"+c.Name)
}

// warnings has one for each thing that is unseen, however many clusters it is true of.
func (s *settling) warnings() []string {
	var warnings []string
	for _, what := range slices.Sorted(maps.Keys(s.unseen)) {
		warnings = append(warnings, what+": "+problem.Names(s.unseen[what]))
	}
	return warnings
}
