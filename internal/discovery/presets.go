package discovery

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Source says which objects stand for clusters, and how to read one. Its paths are JSONPath templates.
type Source struct {
	// Version is empty for whichever the hub prefers.
	Group, Version, Kind string
	// Selector is required of the objects, besides the set's own.
	Selector string

	// secretName is tried in order. secretNamespace is read for a cluster-scoped object only.
	secretName                 []string
	secretNamespace, secretKey string
	// accessProvider is the entry of a ClusterProfile that gives the Secret instead.
	accessProvider string
	// maxSecretName is where the producer cuts a long name, and adds a hash.
	maxSecretName int
	// ready has a signal for each API version. With none, a cluster is ready once its Secret exists.
	ready []signal
	// readyWhen says that in a message.
	readyWhen string
	// moving has the signs that the object is on its way to another hub, and orphans those that its deletion spares the cluster.
	moving, orphans []signal
	// mayOrphan has the signs that its deletion could spare the cluster.
	mayOrphan []signal
	// hub has the signs that the object stands for the hub itself.
	hub []signal
}

// RancherLocalNamespace is where Rancher keeps the Cluster that stands for the hub.
const RancherLocalNamespace = "fleet-local"

// movedByClusterctl shows on each object that clusterctl moves, of any kind.
var movedByClusterctl = annotated("clusterctl.cluster.x-k8s.io/delete-for-move")

// paused has the signs, in an object of any kind, that its controller would not tear the cluster down.
var paused = []signal{
	is("{.spec.paused}", "true"),
	annotated("cluster.x-k8s.io/paused"),
	annotated("kamaji.clastix.io/paused"),
	is(`{.metadata.annotations.crossplane\.io/paused}`, "true"),
	is(`{.metadata.annotations.hive\.openshift\.io/reconcile-pause}`, "true"),
	// HyperShift's is true or a time. One that has passed counts too, as it is not known when the teardown was skipped.
	not(is("{.spec.pausedUntil}", "false|")),
}

var presets = map[v1alpha1.Preset]Source{
	"ClusterAPI": {
		Group: "cluster.x-k8s.io", Kind: "Cluster", secretName: []string{"{.metadata.name}-kubeconfig"}, secretKey: "value",
		ready: []signal{
			is("{.status.initialization.controlPlaneInitialized}", "true"), is("{.status.controlPlaneReady}", "true"),
			condition("ControlPlaneInitialized"), // Without a control plane provider, neither field is ever set.
		},
		readyWhen: "its control plane to be initialized",
	},
	v1alpha1.PresetCrossplane: {
		secretName:      []string{"{.spec.writeConnectionSecretToRef.name}", "{.metadata.name}-connection"},
		secretNamespace: "{.spec.writeConnectionSecretToRef.namespace}",
		ready:           []signal{condition("Ready")},
		readyWhen:       "the condition Ready",
		orphans: []signal{
			is("{.spec.deletionPolicy}", "Orphan"),
			is("{.spec.managementPolicies[*]}", `((Observe|Create|Update|LateInitialize) ?)+`),
		},
		// A composite, in v1 or v2, or a claim does not show the policies of its parts.
		mayOrphan: []signal{
			has("spec", "resourceRefs"), has("spec", "crossplane"), has("spec", "resourceRef"), has("spec", "compositionRef"),
		},
	},
	"Kamaji": {
		Group: "kamaji.clastix.io", Kind: "TenantControlPlane",
		secretName: []string{"{.status.kubeconfig.admin.secretName}"}, secretKey: "admin.conf",
		ready:     []signal{is("{.status.kubernetesResources.version.status}", "Ready")},
		readyWhen: "its version's status to be Ready",
	},
	"VCluster": {
		Version: "v1", Kind: "Service", secretName: []string{"vc-{.metadata.name}"}, secretKey: "config",
		// A vcluster syncs its tenants' Services to the host, and a tenant can label one as it likes.
		Selector: "vcluster.loft.sh/service=true,!vcluster.loft.sh/managed-by",
	},
	"Rancher": {
		Group: "provisioning.cattle.io", Kind: "Cluster",
		secretName: []string{"{.status.clientSecretName}"}, secretKey: "value",
		ready:     []signal{is("{.status.ready}", "true")},
		readyWhen: "status.ready",
		// Rancher tears down only the machines that it made. Any other Cluster also goes when it moves to another workspace.
		mayOrphan: []signal{not(is("{.spec.rkeConfig.machinePools[*].name}", ".+"))},
		hub:       []signal{is("{.metadata.name}", "local"), is("{.status.clusterName}", "local")},
	},
	"Hive": {
		Group: "hive.openshift.io", Kind: "ClusterDeployment",
		secretName: []string{"{.spec.clusterMetadata.adminKubeconfigSecretRef.name}"}, secretKey: "kubeconfig",
		ready:     []signal{is("{.spec.installed}", "true")},
		readyWhen: "spec.installed",
		moving:    []signal{is(`{.metadata.annotations.hive\.openshift\.io/relocate}`, ".*/(outgoing|complete)")},
		orphans:   []signal{is("{.spec.preserveOnDelete}", "true")},
		mayOrphan: []signal{
			has("spec", "platform", "baremetal"), has("spec", "platform", "agentBareMetal"), has("spec", "clusterInstallRef"),
		},
	},
	"HyperShift": {
		Group: "hypershift.openshift.io", Kind: "HostedCluster",
		secretName: []string{"{.status.kubeconfig.name}"}, secretKey: "kubeconfig",
		ready:     []signal{condition("Available")},
		readyWhen: "the condition Available",
	},
	"K0smotron": {
		Group: "k0smotron.io", Kind: "Cluster", secretName: []string{"{.metadata.name}-kubeconfig"}, secretKey: "value",
		ready:     []signal{condition("Available"), is("{.status.ready}", "true")},
		readyWhen: "the condition Available",
	},
	"K3k": {
		Group: "k3k.io", Kind: "Cluster",
		secretName: []string{"k3k-{.metadata.name}-kubeconfig"}, secretKey: "kubeconfig.yaml", maxSecretName: 63,
		ready:     []signal{is("{.status.phase}", "Ready")},
		readyWhen: "the phase Ready",
	},
	"ClusterProfile": {
		Group: "multicluster.x-k8s.io", Kind: "ClusterProfile",
		accessProvider: defaultAccessProvider,
		ready:          []signal{condition("ControlPlaneHealthy")},
		readyWhen:      "the condition ControlPlaneHealthy",
		// A profile also goes when its cluster leaves the cluster manager.
		mayOrphan: []signal{always},
	},
	v1alpha1.PresetSecret:    {Version: "v1", Kind: "Secret", secretName: []string{"{.metadata.name}"}},
	v1alpha1.PresetInventory: {Version: "v1", Kind: "ConfigMap"},
}

// IsSecret reports whether the objects are Secrets, of which only the metadata may be read.
func (s Source) IsSecret() bool { return s.Group == "" && s.Kind == "Secret" }

// onlyDescribes reports whether the objects are of a kind that is deleted and renamed while its cluster lives on.
func (s Source) onlyDescribes() bool { return s.IsSecret() || s.Group == "" && s.Kind == "ConfigMap" }

// madeAgain reports whether the objects are of a built-in kind, such as Service, which tools replace by deleting it.
func (s Source) madeAgain() bool { return s.Group == "" }

// KindOf returns the kind that a source selects, or nothing if it is not valid.
func KindOf(declared v1alpha1.SetSource) schema.GroupKind {
	source, _ := sourceOf(declared)
	return schema.GroupKind{Group: source.Group, Kind: source.Kind}
}

// IsPresetKind reports whether some preset selects a kind.
func IsPresetKind(kind schema.GroupKind) bool {
	for _, source := range presets {
		if source.Group == kind.Group && source.Kind == kind.Kind {
			return true
		}
	}
	return false
}
