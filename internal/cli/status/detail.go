package status

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/origin"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Detail explains one cluster. It holds no credential.
type Detail struct {
	Cluster
	// ArgoCDName is its name in Argo CD, and ArgoCDSecret its Secret, as namespace/name.
	ArgoCDName   string `json:"argocdName,omitempty"`
	ArgoCDSecret string `json:"argocdSecret,omitempty"`
	// Object is what its set made it for.
	Object discovery.ObjectRef `json:"object,omitzero"`
	// Source is absent if the spec alone gives the connection.
	Source    *Source                      `json:"source,omitempty"`
	Inventory *v1alpha1.InventoryReference `json:"inventory,omitempty"`
	// Files are those that the inventory comes to now, the weakest first.
	Files            []origin.File `json:"files,omitempty"`
	LastRotationTime *metav1.Time  `json:"lastRotationTime,omitempty"`
	// Ready is the message of that condition, which also names what the Secret does not get.
	Ready string `json:"ready,omitempty"`
	// Reachable is there with probes.
	Reachable *Condition `json:"reachable,omitempty"`
	Waves     []Wave     `json:"waves,omitempty"`
	// WaitingKeys are the labels and annotations whose changes wait with an update.
	WaitingKeys []WaitingKey `json:"waitingKeys,omitempty"`
	// Rollouts are those in which it takes part.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Holds are what it has that needs approval.
	Holds []Hold `json:"holds,omitempty"`
	// These four are null where they could not be read.
	Labels          []Entry       `json:"labels"`
	Annotations     []Entry       `json:"annotations"`
	ApplicationSets []string      `json:"applicationSets"`
	Applications    []Application `json:"applications"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`

	columns Columns
	pending []pendingRemovals
}

// WaitingKey is one of status.waitingKeys, without its value.
type WaitingKey struct {
	Key string `json:"key"`
	// Annotation is false for a label.
	Annotation bool `json:"annotation,omitempty"`
}

// Source is where the connection comes from.
type Source struct {
	// Secret is namespace/name.
	Secret  string `json:"secret"`
	Key     string `json:"key,omitempty"`
	Context string `json:"context,omitempty"`
}

// Application is one that targets the cluster.
type Application struct {
	// Name is namespace/name outside Argo CD's own namespace.
	Name string `json:"name"`
	// ApplicationSets read cluster Secrets, and generated it or an Application that deploys it.
	ApplicationSets []string `json:"applicationSets,omitempty"`
	// DeletesWorkloads is whether its deletion takes its workloads along.
	DeletesWorkloads bool `json:"deletesWorkloads"`
	// Progress is there with Columns.Applications.
	Progress
}

// explain describes a FleetCluster from its status, and from its Secret and its inventory as far as those could be read.
func (h *Hub) explain(fc *v1alpha1.FleetCluster, secret *corev1.Secret, live inventory.Inventory, now time.Time) Detail {
	set, _ := discovery.OriginsOf(fc)
	detail := Detail{
		Cluster:          h.evaluate(fc, secret, now),
		ArgoCDName:       fc.Status.Name,
		Object:           set.Object,
		Inventory:        fc.Spec.InventoryRef,
		LastRotationTime: fc.Status.LastRotationTime,
		Reachable:        conditionOf(meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReachable)),
		Waves:            wavesOf(fc),
	}
	detail.Rollouts = h.rolloutsOf(detail.Cluster)
	for _, waiting := range fc.Status.WaitingKeys {
		detail.WaitingKeys = append(detail.WaitingKeys, WaitingKey{Key: waiting.Key, Annotation: waiting.Annotation})
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		detail.ArgoCDSecret = ref.Namespace + "/" + ref.Name
	}
	if key, ok := fc.SourceKey(); ok {
		detail.Source = &Source{Secret: key.String(), Key: fc.Spec.SecretRef.Key, Context: fc.Spec.Context}
	}
	if ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		detail.Ready = ready.Message
	}
	for _, file := range live.Files {
		detail.Files = append(detail.Files, origin.FileOf(file))
	}
	if secret != nil {
		known := h.credentials()
		detail.Labels = labelsOf(secret, fc, live, known)
		detail.Annotations = annotationsOf(secret, fc, live, known)
	}
	return detail
}

// addApplications names the Applications that target the cluster, and the ApplicationSets that select it or
// have generated one of those. The Secret is nil if it could not be read.
func (d *Detail) addApplications(a *argoCD, fc *v1alpha1.FleetCluster, secret *corev1.Secret, progress map[string]Progress) {
	if a.forbidden != "" {
		d.Warnings = append(d.Warnings, a.forbidden)
	}
	if a.index == nil {
		return
	}
	redactor := registration.Redactor(fc, secret)
	destination := applications.Destination{Name: d.ArgoCDName, Server: d.Server}
	targeting, _ := a.index.Targeting(a.settings, destination)
	d.Applications = []Application{}
	d.ApplicationSets = []string{}
	for _, each := range targeting {
		application := Application{Name: redactor.Replace(each.Name), DeletesWorkloads: each.Uninstalls, Progress: progress[each.Name]}
		for _, set := range each.Sets {
			application.ApplicationSets = append(application.ApplicationSets, a.nameOf(set.Namespace, set.Name))
		}
		d.Applications = append(d.Applications, application)
		d.ApplicationSets = append(d.ApplicationSets, application.ApplicationSets...)
	}

	for _, set := range a.index.Sets(a.settings) {
		if secret != nil && set.Selects(secret.Labels) || applications.Targets(set, destination) {
			d.ApplicationSets = append(d.ApplicationSets, a.nameOf(set.Namespace, set.Name))
		}
	}
	slices.Sort(d.ApplicationSets)
	d.ApplicationSets = slices.Compact(d.ApplicationSets)
}
