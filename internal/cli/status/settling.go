package status

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// settling tells whether what is declared for a cluster has come all the way: to its FleetCluster, to its Secret,
// to its Applications, and to workloads that are well.
type settling struct {
	hub *Hub
	// argoCDs and views are by namespace.
	argoCDs  map[string]*argoCD
	views    map[string]*applicationsView
	blockers blockers
	// unseen has, for each thing that does not fail a cluster and may still matter, the clusters that it is true of.
	unseen map[string][]string
}

// readSettling also reads the ConfigMaps of the clusters that hold others, which may not be shown.
func (q Query) readSettling(ctx context.Context, hub *Hub, argoCDs map[string]*argoCD) (*settling, error) {
	if err := hub.ListConfigMaps(ctx, q.Reader, hub.withFailedUpdates()); err != nil {
		return nil, err
	}
	return newSettling(hub, argoCDs), nil
}

func newSettling(hub *Hub, argoCDs map[string]*argoCD) *settling {
	s := &settling{hub: hub, argoCDs: argoCDs, views: map[string]*applicationsView{}, unseen: map[string][]string{}}
	for namespace, a := range argoCDs {
		if a.index != nil {
			s.views[namespace] = newApplicationsView(a, hub.SecretsIn(namespace))
		}
	}
	s.blockers = newBlockers(s)
	return s
}

// judge counts a cluster's Applications, and notes all that it lacks. It returns the Applications by their whole names.
func (s *settling) judge(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) map[string]Progress {
	c.noteUpdatesInFlight()
	c.noteWaves()
	c.blockedBy = s.blockers.blocking(fc)
	if fc.Status.ArgoCDSecretRef == nil {
		return nil // It has a worse state already.
	}
	if !s.hub.ShowsConfigMapsOf(fc) {
		c.noteForbidden(configMapsForbidden(fc.Namespace))
	}
	isProbed := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReachable) != nil
	if c.State == Healthy && fc.Status.Connection != nil && !isProbed {
		c.note(Unsettled, Problem{Reason: v1alpha1.ReasonNotProbed, Message: "its first probe has yet to end", Since: fc.CreationTimestamp})
	}
	return s.noteApplications(c, fc, secret)
}

func (c *Cluster) noteForbidden(message string) {
	c.note(Unsettled, Problem{Reason: reasonForbidden, Message: message})
}

func (c *Cluster) noteUnsettled(reason, message string) {
	c.note(Unsettled, Problem{Reason: reason, Message: message})
}

func (s *settling) noteApplications(c *Cluster, fc *v1alpha1.FleetCluster, secret *corev1.Secret) map[string]Progress {
	namespace := fc.Status.ArgoCDSecretRef.Namespace
	if forbidden := s.argoCDs[namespace].forbidden; forbidden != "" {
		c.noteForbidden(forbidden)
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
		c.noteForbidden(secretsForbidden(namespace, "it is not known which Applications the sets should generate"))
	}
	if view.settingsForbidden && view.index.NeedsSettings(namespace, destination) {
		c.noteForbidden("you may not get ConfigMap " + namespace + "/" + applications.SettingsConfigMap +
			", so it is not known whether Argo CD serves the Applications of other namespaces")
	}

	found := view.applicationsOf(destination, secret)
	c.ApplicationCounts = countApplications(found)
	redactor := registration.Redactor(fc, secret)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !found[name].hasSettled() {
			c.noteUnsettled(reasonApplicationUnsettled, "Application "+redactor.Replace(name)+" "+found[name].describe())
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
			c.noteUnsettled(reasonApplicationSetUnsettled, name+" cannot generate its Applications; its conditions say why")
		case !set.mayOwe(secret):
		case set.selectsAll():
			s.noteUnseen(name+" cannot be evaluated, and is taken to have no Application for these clusters", c)
		default:
			c.noteUnsettled(reasonApplicationSetUnsettled, name+" selects the cluster by its labels, and has made no Application for it yet")
		}
	}
}

func (s *settling) noteUnseen(what string, c *Cluster) {
	s.unseen[what] = append(s.unseen[what], c.key())
}

// warnings has one for each thing that is unseen, however many clusters it is true of.
func (s *settling) warnings() []string {
	var warnings []string
	for _, what := range slices.Sorted(maps.Keys(s.unseen)) {
		warnings = append(warnings, what+": "+problem.Names(s.unseen[what]))
	}
	return warnings
}
