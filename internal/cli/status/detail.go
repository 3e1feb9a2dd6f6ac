package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Detail explains one cluster. It holds no credential.
type Detail struct {
	Cluster
	// ArgoCDName is its name in Argo CD, and ArgoCDSecret its Secret, as namespace/name.
	ArgoCDName   string `json:"argocdName,omitempty"`
	ArgoCDSecret string `json:"argocdSecret,omitempty"`
	// Source is absent if the spec alone gives the connection.
	Source           *Source                      `json:"source,omitempty"`
	Inventory        *v1alpha1.InventoryReference `json:"inventory,omitempty"`
	LastRotationTime *metav1.Time                 `json:"lastRotationTime,omitempty"`
	// Ready is the message of that condition, which also names what the Secret does not get.
	Ready string `json:"ready,omitempty"`
	// These three are null where they could not be read.
	Labels          []Label       `json:"labels"`
	ApplicationSets []string      `json:"applicationSets"`
	Applications    []Application `json:"applications"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// Source is where the connection comes from.
type Source struct {
	// Secret is namespace/name.
	Secret  string `json:"secret"`
	Key     string `json:"key,omitempty"`
	Context string `json:"context,omitempty"`
}

// Label is one that the Argo CD Secret has, or that a drain keeps off it.
type Label struct {
	Key    string      `json:"key"`
	Value  string      `json:"value"`
	Origin LabelOrigin `json:"origin"`
	// Overrides are the other origins that give the key.
	Overrides []LabelOrigin `json:"overrides,omitempty"`
	Drained   bool          `json:"drained,omitempty"`
	// Held is whether a removal that waits would drop or change it.
	Held bool `json:"held,omitempty"`
}

// LabelOrigin is what gives a label.
type LabelOrigin string

// The origins. Of the first three, a later one wins.
const (
	FromInventory LabelOrigin = "inventory"
	FromMetadata  LabelOrigin = "metadata.labels"
	FromSpec      LabelOrigin = "spec.labels"
	FromOperator  LabelOrigin = "operator"
	FromArgoCD    LabelOrigin = "Argo CD"
	// FromElsewhere is a person or another tool, or whoever had the Secret before it was adopted.
	FromElsewhere LabelOrigin = "not declared"
)

// Application is one that targets the cluster.
type Application struct {
	// Name is namespace/name outside Argo CD's own namespace.
	Name string `json:"name"`
	// ApplicationSets read cluster Secrets, and generated it or an Application that deploys it.
	ApplicationSets []string `json:"applicationSets,omitempty"`
	// DeletesWorkloads is whether its deletion takes its workloads along.
	DeletesWorkloads bool `json:"deletesWorkloads"`
}

// explain describes a FleetCluster from its status, and from its Secret if that is among the hub's.
func (h Hub) explain(fc *v1alpha1.FleetCluster, now time.Time) Detail {
	secret := h.secretsByManager(h.Managers())[fc.Key()]
	detail := Detail{
		Cluster:          h.evaluate(fc, secret, now),
		ArgoCDName:       fc.Status.Name,
		Inventory:        fc.Spec.InventoryRef,
		LastRotationTime: fc.Status.LastRotationTime,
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
	if secret != nil {
		detail.Labels = labelsOf(secret, fc.Status.Removal)
	}
	return detail
}

func labelsOf(secret *corev1.Secret, removal *v1alpha1.Removal) []Label {
	origins := clustersecret.OriginsOf(secret)
	drained := clustersecret.RecordOf(secret).Drained
	values := origins.Labels()
	maps.DeleteFunc(values, func(key, _ string) bool { return !slices.Contains(drained, key) })
	maps.Copy(values, secret.Labels)

	var labels []Label
	for _, key := range slices.Sorted(maps.Keys(values)) {
		label := Label{Key: key, Value: values[key], Drained: slices.Contains(drained, key)}
		for i, given := range []clustersecret.Metadata{origins.Inventory, origins.Metadata, origins.Spec} {
			if _, gives := given.Labels[key]; gives {
				if label.Origin != "" {
					label.Overrides = append(label.Overrides, label.Origin)
				}
				label.Origin = []LabelOrigin{FromInventory, FromMetadata, FromSpec}[i]
			}
		}
		label.Origin = cmp.Or(label.Origin, undeclaredOrigins[key], FromElsewhere)
		if removal != nil {
			_, label.Held = removal.KeptLabels[key]
		}
		labels = append(labels, label)
	}
	return labels
}

var undeclaredOrigins = map[string]LabelOrigin{
	clustersecret.SecretTypeLabel:        FromOperator,
	clustersecret.KubernetesVersionLabel: FromArgoCD,
}

// addApplications names the Applications that target the cluster, and the ApplicationSets that select it or
// have generated one of those.
func (d *Detail) addApplications(index *applications.Index, argoCD applications.Settings) {
	nameOf := func(namespace, name string) string {
		if namespace == argoCD.Namespace {
			return name
		}
		return namespace + "/" + name
	}
	destination := applications.Destination{Name: d.ArgoCDName, Server: d.Server}
	targeting, _ := index.Targeting(argoCD, destination)
	d.Applications = []Application{}
	d.ApplicationSets = []string{}
	for _, each := range targeting {
		application := Application{Name: each.Name, DeletesWorkloads: each.Uninstalls}
		for _, set := range each.Sets {
			application.ApplicationSets = append(application.ApplicationSets, nameOf(set.Namespace, set.Name))
		}
		d.Applications = append(d.Applications, application)
		d.ApplicationSets = append(d.ApplicationSets, application.ApplicationSets...)
	}

	labels := map[string]string{}
	for _, label := range d.Labels {
		if !label.Drained {
			labels[label.Key] = label.Value
		}
	}
	for _, set := range index.Sets(argoCD) {
		if d.Labels != nil && set.Selects(labels) || applications.Targets(set, destination) {
			d.ApplicationSets = append(d.ApplicationSets, nameOf(set.Namespace, set.Name))
		}
	}
	slices.Sort(d.ApplicationSets)
	d.ApplicationSets = slices.Compact(d.ApplicationSets)
}
