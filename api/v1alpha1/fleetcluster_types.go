package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// FleetCluster keeps one cluster registered in Argo CD.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.status.server`
// +kubebuilder:printcolumn:name="Reachable",type=string,JSONPath=`.status.conditions[?(@.type=="Reachable")].status`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.credentialsExpireAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="!has(self.spec.name) || !has(oldSelf.status) || !has(oldSelf.status.name) || self.spec.name == oldSelf.status.name || (has(oldSelf.spec.name) && self.spec.name == oldSelf.spec.name)",message="is fixed once registered, as a rename can make Argo CD delete workloads; keep the name in status.name",fieldPath=".spec.name"
type FleetCluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec declares the registration.
	// +required
	Spec FleetClusterSpec `json:"spec"`

	// status is what the operator last saw.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status FleetClusterStatus `json:"status,omitzero"`
}

// FleetClusterList is a list of FleetClusters.
//
// +kubebuilder:object:root=true
type FleetClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FleetCluster `json:"items"`
}

// FleetClusterSpec declares a cluster's registration in Argo CD.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) || (has(self.inCluster) && self.inCluster) || (has(self.auth) && !has(self.auth.serviceAccount) && has(self.connection) && has(self.connection.server))",message="set secretRef, or inCluster for the cluster that Argo CD runs on, or connection.server with a cloud login or none in auth"
// +kubebuilder:validation:XValidation:rule="!(has(self.inCluster) && self.inCluster) || !(has(self.secretRef) || has(self.context) || has(self.connection) || has(self.auth))",message="inCluster uses Argo CD's own identity: remove secretRef, context, connection and auth"
// +kubebuilder:validation:XValidation:rule="!has(self.connection) || !has(self.connection.server) || !self.connection.server.startsWith('arn:') || has(self.auth) && has(self.auth.none)",message="an EKS ARN is a server for Amazon's managed Argo CD, which takes no credential; set auth: {none: {}}"
// +kubebuilder:validation:XValidation:rule="!(has(self.protected) && self.protected && has(self.expendable) && self.expendable)",message="protected and expendable exclude each other; remove one"
// +kubebuilder:validation:XValidation:rule="has(self.argocdNamespace) == has(oldSelf.argocdNamespace) && (!has(self.argocdNamespace) || self.argocdNamespace == oldSelf.argocdNamespace)",message="cannot be changed, added or removed; create another FleetCluster for the other Argo CD",fieldPath=".argocdNamespace"
type FleetClusterSpec struct {
	// secretRef names the Secret that holds the cluster's kubeconfig or connection details.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// context is the kubeconfig context to use. Default: current-context, else the only context.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Context string `json:"context,omitempty"`

	// name is the cluster's name in Argo CD, fixed once registered.
	// Default: the inventory's cluster.name, else metadata.name (in-cluster for Argo CD's own cluster).
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^\S(.*\S)?$`
	Name string `json:"name,omitempty"`

	// labels go on the Argo CD Secret. They win over the inventory's and over metadata.labels.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('fleetcluster.dev/') && k != 'argocd.argoproj.io/secret-type')",message="argocd.argoproj.io/secret-type and keys under fleetcluster.dev/ are set by the operator; remove them"
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// annotations go on the Argo CD Secret. They win over the inventory's and over annotationsFrom.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('fleetcluster.dev/'))",message="keys under fleetcluster.dev/ are set by the operator; remove them"
	Annotations map[string]AnnotationValue `json:"annotations,omitempty"`

	// annotationsFrom takes annotations from ConfigMaps and Secrets in this namespace. A later entry wins, and all win over
	// the inventory. Everyone who may view the cluster in Argo CD can read these values.
	// An entry may give 256 keys and 64 KiB. Status has short hashes of the values, against which a guess can be tested.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	AnnotationsFrom []AnnotationsSource `json:"annotationsFrom,omitempty"`

	// inventoryRef names the cluster's inventory file and its shared defaults, in ConfigMaps in this namespace.
	// +optional
	InventoryRef *InventoryReference `json:"inventoryRef,omitempty"`

	// project adds the cluster to the destinations of this AppProject.
	// +optional
	Project ObjectName `json:"project,omitempty"`

	// namespaces limits Argo CD to these namespaces of the cluster. Default: all.
	// Like project and clusterResources, it does not change while the source has an error or a new connection is held.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=512
	Namespaces []NamespaceName `json:"namespaces,omitempty"`

	// clusterResources lets Argo CD manage cluster-scoped resources although namespaces is set.
	// +optional
	ClusterResources bool `json:"clusterResources,omitempty"`

	// shard pins the cluster to one application controller shard. 0 differs from unset.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Shard *int32 `json:"shard,omitempty"`

	// connection overrides what the source says about reaching the cluster.
	// +optional
	Connection *Connection `json:"connection,omitempty"`

	// auth sets how Argo CD authenticates, in place of the source's credential. It has one member.
	// +optional
	Auth *Auth `json:"auth,omitempty"`

	// rotation says how new credentials are passed on.
	// +optional
	Rotation *Rotation `json:"rotation,omitempty"`

	// inCluster registers the cluster that Argo CD runs on, under Argo CD's own identity, so that it can carry labels.
	// The FleetCluster's namespace must be listed in --allow-in-cluster.
	// +optional
	InCluster bool `json:"inCluster,omitempty"`

	// argocdNamespace picks the Argo CD, from the operator's --argocd-namespace. Default: the first.
	// It cannot be changed, added or removed later.
	// +optional
	ArgoCDNamespace NamespaceName `json:"argocdNamespace,omitempty"`

	// deletionPolicy is what happens to the Argo CD Secret when the FleetCluster is deleted.
	// Default: Delete, but Orphan for Argo CD's own cluster.
	// Deleting the CRD orphans every Secret, whatever the policy.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// protected makes every removal from this cluster wait for approval, and counts an update of an Application that prunes as one.
	// +optional
	Protected bool `json:"protected,omitempty"`

	// expendable lets removals from a test or preview cluster through at once, and keeps them out of the budget.
	// It takes effect once --removal-delay has passed with no removal waiting.
	// +optional
	Expendable bool `json:"expendable,omitempty"`

	// waves order the labels. Those of a wave are written once the Applications of the earlier waves are Synced and Healthy.
	// Other labels, and annotations, are written at once. A drain takes the waves off in reverse.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Waves []Wave `json:"waves,omitempty"`

	// drain has Argo CD remove the workloads that were generated for this cluster's labels.
	// +optional
	Drain *Drain `json:"drain,omitempty"`

	// suspend stops all writes but status, token renewal too. Deletion still completes.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// SecretReference points at a source Secret of any type.
type SecretReference struct {
	// name is the Secret's name.
	// +required
	Name ObjectName `json:"name"`

	// namespace is the Secret's namespace. Default: the FleetCluster's. Another one must consent,
	// with the annotation fleetcluster.dev/allowed-namespaces on the Secret or on its Namespace.
	// Withdrawing consent stops rotation. Argo CD keeps the credential that it has.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// key holds the kubeconfig. It is detected when left out.
	// +optional
	Key DataKey `json:"key,omitempty"`
}

// Connection overrides the source's way to the cluster.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.caData) && has(self.insecureSkipTLSVerify) && self.insecureSkipTLSVerify)",message="caData and insecureSkipTLSVerify exclude each other; remove one"
// +kubebuilder:validation:XValidation:rule="!(has(self.proxyURL) && has(self.noProxy) && self.noProxy)",message="proxyURL and noProxy exclude each other; remove one"
type Connection struct {
	// server is the API server's https URL, without a user or password. A query is never sent, but tells clusters on one host apart.
	// For Amazon's managed Argo CD, it is the cluster's EKS ARN.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https://[^/@?#\s]+(/[^?#\s]*)?(\?[^#@\s]*)?|arn:aws[-a-z]*:eks:[-a-z0-9]+:[0-9]{12}:cluster/[A-Za-z0-9][-A-Za-z0-9_]*)$`
	Server string `json:"server,omitempty"`

	// caData is the PEM bundle that signs the server's certificate, in base64 as in a kubeconfig.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=131072
	CAData []byte `json:"caData,omitempty"`

	// tlsServerName is the name to expect in the server's certificate, if not the URL's host.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	TLSServerName string `json:"tlsServerName,omitempty"`

	// proxyURL is an http, https or socks5 proxy, without a user or password.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?|socks5)://[^/@?#\s]+/?$`
	ProxyURL string `json:"proxyURL,omitempty"`

	// noProxy drops the source's proxy-url.
	// +optional
	NoProxy bool `json:"noProxy,omitempty"`

	// insecureSkipTLSVerify turns off the check of the server's certificate. It needs --allow-insecure-tls.
	// +optional
	InsecureSkipTLSVerify *bool `json:"insecureSkipTLSVerify,omitempty"`

	// disableCompression asks the server for uncompressed replies.
	// +optional
	DisableCompression *bool `json:"disableCompression,omitempty"`
}

// DeletionPolicy is what happens to the Argo CD Secret when its FleetCluster is deleted.
//
// +kubebuilder:validation:Enum=Delete;Orphan;WaitForApplications;Drain
type DeletionPolicy string

const (
	// DeletionPolicyDelete removes the Secret.
	DeletionPolicyDelete DeletionPolicy = "Delete"
	// DeletionPolicyOrphan leaves the Secret, annotated as orphaned.
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
	// DeletionPolicyWaitForApplications removes the Secret once only the Applications that were generated for it are left.
	DeletionPolicyWaitForApplications DeletionPolicy = "WaitForApplications"
	// DeletionPolicyDrain drains the cluster, and removes the Secret once the Applications that this removes have gone.
	DeletionPolicyDrain DeletionPolicy = "Drain"
)

// FleetClusterStatus is what the operator last saw. It never holds a credential.
type FleetClusterStatus struct {
	// observedGeneration is the generation that this status describes, or -1 until the operator has seen the FleetCluster.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Registered, Reachable, WorkloadsReady, Drained and Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// name is the cluster's name in Argo CD.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// server is the URL that Argo CD knows the cluster by.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Server string `json:"server,omitempty"`

	// authType is how Argo CD authenticates.
	// +optional
	AuthType AuthType `json:"authType,omitempty"`

	// argocdSecretRef is the Argo CD Secret, or the last one while it is being repaired or removed.
	// +optional
	ArgoCDSecretRef *ArgoCDSecretReference `json:"argocdSecretRef,omitempty"`

	// credentialsExpireAt is when the credential that Argo CD holds expires, if it has an expiry.
	// +optional
	CredentialsExpireAt *metav1.Time `json:"credentialsExpireAt,omitempty"`

	// connection is what checks have shown. It is absent while probing is off.
	// +optional
	Connection *ConnectionStatus `json:"connection,omitempty"`

	// kubernetesVersion is the cluster's version, as last seen by a probe.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	// serviceAccounts are the accounts that the operator keeps on the cluster, or has yet to remove.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	ServiceAccounts []ServiceAccountReference `json:"serviceAccounts,omitempty"`

	// lastRotationTime is when a credential was last written to the Argo CD Secret.
	// +optional
	LastRotationTime *metav1.Time `json:"lastRotationTime,omitempty"`

	// inventorySections are the sections of the inventory that gave labels. They are kept here so that
	// a truncated file is still noticed when the Argo CD Secret has to be recreated.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=63
	InventorySections []string `json:"inventorySections,omitempty"`

	// inventoryFiles do the same for each file of an inventory that has defaults, labelsAt or annotationsAt.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=17
	InventoryFiles []InventoryFile `json:"inventoryFiles,omitempty"`

	// outputs do the same for each entry of annotationsFrom.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Outputs []OutputsStatus `json:"outputs,omitempty"`

	// removal is the one that waits, if any does.
	// +optional
	Removal *Removal `json:"removal,omitempty"`

	// waves is how far spec.waves have come.
	// +optional
	Waves *WavesStatus `json:"waves,omitempty"`

	// updates are this cluster's part in the rollouts that are under way.
	// +optional
	// +listType=map
	// +listMapKey=applicationSet
	// +kubebuilder:validation:MaxItems=1024
	Updates []Update `json:"updates,omitempty"`

	// waitingKeys are the labels and annotations whose changes wait with an update.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4096
	WaitingKeys []WaitingKey `json:"waitingKeys,omitempty"`

	// annotationsHash is a short hash of the other annotations that the operator has written. It tells a repair from an update.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	AnnotationsHash string `json:"annotationsHash,omitempty"`

	// waits are the steps that are not taken because it is not known that they are safe.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Waits []Wait `json:"waits,omitempty"`

	// expendableSince is since when spec.expendable has been set with no removal waiting, until it takes effect.
	// +optional
	ExpendableSince *metav1.MicroTime `json:"expendableSince,omitempty"`

	// unprotectedSince is since when spec.protected has been unset with no removal waiting, until protection ends.
	// +optional
	UnprotectedSince *metav1.MicroTime `json:"unprotectedSince,omitempty"`

	// foreignInventory is the inventory's cluster.name while that is another cluster's, and its labels are not taken.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ForeignInventory string `json:"foreignInventory,omitempty"`

	// waitingSince is when the operator began to wait for Argo CD to remove the Applications
	// that it generated for an earlier registration of this server.
	// +optional
	WaitingSince *metav1.MicroTime `json:"waitingSince,omitempty"`
}

// ArgoCDSecretReference identifies an Argo CD cluster Secret.
type ArgoCDSecretReference struct {
	// namespace is Argo CD's namespace.
	// +required
	Namespace NamespaceName `json:"namespace"`

	// name is the Secret's name.
	// +required
	Name ObjectName `json:"name"`

	// uid proves ownership when Argo CD has wiped the Secret's annotations. It is absent once the Secret is.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid,omitempty"`
}

// AuthType is a way to authenticate to a cluster.
//
// +kubebuilder:validation:MaxLength=32
type AuthType string

// The ways in which Argo CD authenticates.
const (
	AuthTypeToken             AuthType = "Token"
	AuthTypeClientCertificate AuthType = "ClientCertificate"
	AuthTypeBasic             AuthType = "Basic"
	AuthTypeExec              AuthType = "Exec"
	AuthTypeInCluster         AuthType = "InCluster"
	AuthTypeAWS               AuthType = "AWS"
	AuthTypeGCP               AuthType = "GCP"
	AuthTypeAzure             AuthType = "Azure"
	AuthTypeServiceAccount    AuthType = "ServiceAccount"
	AuthTypeNone              AuthType = "None"
)
