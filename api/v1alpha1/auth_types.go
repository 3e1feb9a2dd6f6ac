package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Auth sets how Argo CD authenticates, in place of the source's credential.
//
// +kubebuilder:validation:MaxProperties=1
// +kubebuilder:validation:MinProperties=1
type Auth struct {
	// aws has Argo CD authenticate to EKS with its own AWS identity. The host must match --allow-cloud-auth.
	// +optional
	AWS *AWSAuth `json:"aws,omitempty"`

	// gcp has Argo CD authenticate to GKE with its own Google identity. The host must match --allow-cloud-auth.
	// +optional
	GCP *GCPAuth `json:"gcp,omitempty"`

	// azure has Argo CD authenticate to AKS with its own workload identity. The host must match --allow-cloud-auth.
	// +optional
	Azure *AzureAuth `json:"azure,omitempty"`

	// serviceAccount uses the source only to set up an account on the cluster. Argo CD gets that account's token.
	// The source must hold the permissions that it grants. An account is set up as soon as the source names a cluster,
	// even before a change of cluster is approved. If the source has gone when the FleetCluster is deleted, the account
	// removes itself, for which it briefly binds itself to cluster-admin where it has a role.
	// +optional
	ServiceAccount *ServiceAccountAuth `json:"serviceAccount,omitempty"`

	// none gives Argo CD no credential, for a proxy that knows its caller or for Amazon's managed Argo CD.
	// Argo CD may send its own token to such a server, so it must match --allow-cloud-auth.
	// +optional
	None *NoAuth `json:"none,omitempty"`
}

// NoAuth is the absence of a credential. It has no settings.
type NoAuth struct{}

// AWSAuth is how Argo CD authenticates to EKS. Fields left out are taken from the source's exec plugin, if it has them.
type AWSAuth struct {
	// clusterName is the cluster's name in EKS.
	// +optional
	ClusterName CloudIdentifier `json:"clusterName,omitempty"`

	// roleARN is a role for Argo CD to assume.
	// +optional
	RoleARN CloudIdentifier `json:"roleARN,omitempty"`

	// profile is an AWS profile in Argo CD's pods.
	// +optional
	Profile CloudIdentifier `json:"profile,omitempty"`

	// region is the AWS region in which the token is signed. It is never taken from the source. Default: that of Argo CD's pods.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-[0-9]+$`
	Region string `json:"region,omitempty"`
}

// GCPAuth is how Argo CD authenticates to GKE. It has no settings.
type GCPAuth struct{}

// AzureAuth is how Argo CD authenticates to AKS. Fields left out are taken from the source's exec plugin, if it has them.
type AzureAuth struct {
	// clientID is the identity to authenticate as. Default: that of Argo CD's pods.
	// +optional
	ClientID CloudIdentifier `json:"clientID,omitempty"`

	// tenantID is the identity's tenant. Default: that of Argo CD's pods.
	// +optional
	TenantID CloudIdentifier `json:"tenantID,omitempty"`

	// serverID is the application that the token is for. Default: AKS's.
	// +optional
	ServerID CloudIdentifier `json:"serverID,omitempty"`

	// environment is the Azure cloud. Default: AzurePublicCloud.
	// +optional
	Environment CloudIdentifier `json:"environment,omitempty"`
}

// CloudIdentifier is a name, an ID, an ARN or a path.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$`
type CloudIdentifier = string

// ServiceAccountAuth is an account that the operator keeps on the cluster. It gets all permissions in spec.namespaces;
// or on the whole cluster, if that list is empty or clusterResources is set.
type ServiceAccountAuth struct {
	// name is the account's name. Default: fleetcluster-<metadata.name>-<hash>.
	// +optional
	Name ObjectName `json:"name,omitempty"`

	// namespace is an existing namespace for the account. Default: kube-system.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// tokenLifetime is how long each token is asked to last. It is renewed at half of what the server grants. Default: 24h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10m') && duration(self) <= duration('87600h')",message="must be from 10m, the least that Kubernetes grants, to 87600h"
	TokenLifetime *metav1.Duration `json:"tokenLifetime,omitempty"`
}

// Rotation says how new credentials are passed on.
type Rotation struct {
	// minInterval is the least time between two credential writes. It never delays a change of server or CA,
	// nor the replacement of a credential that is rejected or near its expiry. Default: none.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 30m or 12h"
	MinInterval *metav1.Duration `json:"minInterval,omitempty"`

	// skipCheck writes a new connection without trying it first, even over one that works.
	// +optional
	SkipCheck bool `json:"skipCheck,omitempty"`
}

// ConnectionStatus is what the operator remembers in order to decide about a new connection.
type ConnectionStatus struct {
	// verified is whether the connection that Argo CD holds has ever worked from the operator.
	// +optional
	Verified bool `json:"verified"`

	// answered is whether the server has ever replied to a probe, if only with a refusal.
	// +optional
	Answered bool `json:"answered,omitempty"`

	// silentSince is since when it has not. It is absent while most other clusters are silent too.
	// +optional
	SilentSince *metav1.Time `json:"silentSince,omitempty"`

	// otherCluster is set while the connection on offer leads to another cluster. It is a short hash of that server, its CA and its UID.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	OtherCluster string `json:"otherCluster,omitempty"`

	// editedAt is when someone else put another credential in the Argo CD Secret, until the source's replaces it.
	// +optional
	EditedAt *metav1.Time `json:"editedAt,omitempty"`

	// overrides are the fields of spec.connection that went into that connection.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=63
	Overrides []string `json:"overrides,omitempty"`

	// rejectedCredential is set while the credential on offer is one that the cluster has rejected.
	// It is a short keyed hash, which tells that credential from the next and reveals nothing of it.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	RejectedCredential string `json:"rejectedCredential,omitempty"`

	// unansweredSince is since when a new connection has been held for want of a verdict.
	// +optional
	UnansweredSince *metav1.Time `json:"unansweredSince,omitempty"`
}

// ServiceAccountReference identifies a service account on a fleet cluster.
type ServiceAccountReference struct {
	// namespace is the account's namespace.
	// +required
	Namespace NamespaceName `json:"namespace"`

	// name is the account's name.
	// +required
	Name ObjectName `json:"name"`
}
