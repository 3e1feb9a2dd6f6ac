// Package applications knows Argo CD's live Applications: which target a cluster, and which of those would be deleted
// because the cluster leaves. It knows no client.
package applications

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// Kind is one of the kinds that say what Argo CD does.
type Kind string

// Argo CD's kinds.
const (
	KindApplication    Kind = "Application"
	KindApplicationSet Kind = "ApplicationSet"
	KindAppProject     Kind = "AppProject"
	KindConfigMap      Kind = "ConfigMap"
)

// Ref identifies an Application or an ApplicationSet.
type Ref struct {
	Kind Kind
	// Namespace is empty for a parent in Argo CD's own namespace, as Argo CD spells it.
	Namespace string
	Name      string
}

// Destination identifies a cluster by either of its fields.
type Destination struct {
	Name   string `json:"name"`
	Server string `json:"server"`
}

// Object is what decisions read of an object of any Kind. It never changes once it is decoded.
type Object struct {
	Ref
	Deleting bool
	// Parents are the ApplicationSet that owns it, and the Application that its tracking annotation or label names.
	Parents []Ref

	// Set is an ApplicationSet's, SourceNamespaces are an AppProject's, and Settings are a ConfigMap's.
	Set              *generate.Set
	SourceNamespaces []string
	Settings         *Settings

	Destination Destination
	// Cascades is whether deleting the Application deletes its resources, and Prunes whether it prunes them by itself.
	Cascades, Prunes bool
	// Automated is whether it syncs by itself.
	Automated bool
	// DeleteHooks is whether deleting it runs PreDelete or PostDelete hooks, which may uninstall it.
	DeleteHooks bool
	// Children are the Applications and ApplicationSets among its resources.
	Children []Ref
	// OnlyChildren is whether it has some, and no other resource.
	OnlyChildren bool
	// ControllerNamespace is the Argo CD that has reconciled it, if any has.
	ControllerNamespace string
	// EverValid is whether its status shows that it has had a valid destination.
	EverValid bool
}

// owners returns the ApplicationSets among its Parents.
func (o *Object) owners() []Ref {
	return slices.DeleteFunc(slices.Clone(o.Parents), func(parent Ref) bool { return parent.Kind != KindApplicationSet })
}

// Manifest is the part of an Application that is decoded, and of any kind's metadata.
// A field of the wrong type is left zero, and the others are still decoded.
type Manifest struct {
	Metadata struct {
		Namespace, Name, ResourceVersion string
		DeletionTimestamp                string
		Finalizers                       []string
		OwnerReferences                  []metav1.OwnerReference
		Annotations                      struct {
			TrackingID string `json:"argocd.argoproj.io/tracking-id"`
		}
		Labels struct {
			Instance       string `json:"app.kubernetes.io/instance"`
			ArgoCDInstance string `json:"argocd.argoproj.io/instance"`
		}
	}
	Spec struct {
		sources
		Destination target
		SyncPolicy  struct {
			Automated *struct {
				Prune   bool
				Enabled *bool
			}
		}
	}
	Operation *struct{}
	Status    struct {
		ControllerNamespace string
		History             []struct{}
		Conditions          []condition
		Health              struct{ Status Health }
		Sync                comparison
		OperationState      *operationState
		SourceHydrator      struct{ CurrentOperation hydration }
		Resources           []struct {
			Resource
			Hook bool
		}
	}
}

type condition struct{ Type string }

// Decode returns an object from its JSON, and its resource version.
// It cannot fail, so that one broken object hides no other.
func Decode(kind Kind, data []byte) (object *Object, resourceVersion string) {
	var m Manifest
	_ = json.Unmarshal(data, &m)
	object = m.object(kind)
	switch kind {
	case KindApplication:
		object = m.Application()
	case KindApplicationSet:
		object.Set = generate.Parse(data)
	case KindAppProject:
		var project struct {
			Spec struct{ SourceNamespaces []string }
		}
		_ = json.Unmarshal(data, &project)
		object.SourceNamespaces = project.Spec.SourceNamespaces
	case KindConfigMap:
		var configMap corev1.ConfigMap
		_ = json.Unmarshal(data, &configMap)
		object.Settings = new(SettingsFrom(object.Namespace, &configMap))
	}
	return object, m.Metadata.ResourceVersion
}

func (m *Manifest) object(kind Kind) *Object {
	return &Object{
		Ref:      Ref{kind, m.Metadata.Namespace, m.Metadata.Name},
		Deleting: m.Metadata.DeletionTimestamp != "",
		Parents:  m.parents(),
	}
}

// Application returns what decisions read of an Application.
func (m *Manifest) Application() *Object {
	object := m.object(KindApplication)
	object.Destination = m.Spec.Destination.Destination
	object.Destination.Server = strings.TrimRight(object.Destination.Server, "/")
	object.Cascades = slices.ContainsFunc(m.Metadata.Finalizers, impact.DeletesResources)
	object.DeleteHooks = slices.ContainsFunc(m.Metadata.Finalizers, impact.RunsDeleteHooks)
	object.Automated = m.isAutomated()
	object.Prunes = m.prunes()
	object.ControllerNamespace = m.Status.ControllerNamespace
	object.EverValid = m.Status.ControllerNamespace != "" || len(m.Status.History) > 0 || m.Status.OperationState != nil
	object.Children = m.children()
	object.OnlyChildren = len(object.Children) > 0 && len(object.Children) == len(m.Status.Resources)
	return object
}

func (m *Manifest) isAutomated() bool {
	automated := m.Spec.SyncPolicy.Automated
	return automated != nil && ptr.Deref(automated.Enabled, true)
}

func (m *Manifest) prunes() bool { return m.isAutomated() && m.Spec.SyncPolicy.Automated.Prune }

func (m *Manifest) children() []Ref {
	var children []Ref
	for _, resource := range m.Status.Resources {
		kind := Kind(resource.Kind)
		if resource.Group == "argoproj.io" && (kind == KindApplication || kind == KindApplicationSet) {
			children = append(children, Ref{kind, resource.Namespace, resource.Name})
		}
	}
	return children
}

func (m *Manifest) parents() []Ref {
	var parents []Ref
	for _, owner := range m.Metadata.OwnerReferences {
		if kind := Kind(owner.Kind); kind == KindApplicationSet {
			parents = append(parents, Ref{kind, m.Metadata.Namespace, owner.Name})
		}
	}
	tracked, _, _ := strings.Cut(m.Metadata.Annotations.TrackingID, ":")
	for _, instance := range []string{tracked, m.Metadata.Labels.Instance, m.Metadata.Labels.ArgoCDInstance} {
		if namespace, name, qualified := strings.Cut(instance, "_"); qualified {
			parents = append(parents, Ref{KindApplication, namespace, name})
		} else if instance != "" {
			parents = append(parents, Ref{KindApplication, "", instance})
		}
	}
	return parents
}

// Halves returns d by name alone and by server alone, as far as it has those.
func (d Destination) Halves() []Destination {
	halves := []Destination{{Name: d.Name}, {Server: d.Server}}
	return slices.DeleteFunc(halves, func(half Destination) bool { return half == Destination{} })
}

// Overlaps reports whether two destinations share their name or their server.
func (d Destination) Overlaps(other Destination) bool {
	return d.Name != "" && d.Name == other.Name || d.Server != "" && d.Server == other.Server
}
