package controllers

// The operator's permissions. controller-gen turns them into config/rbac/role.yaml.

// Wherever FleetClusters and their inputs are. Nothing here writes a Secret.
// +kubebuilder:rbac:groups=fleetcluster.dev,resources=fleetclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetcluster.dev,resources=fleetclusters/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// FleetClusterSets make and delete FleetClusters, but not because a CRD is removed. Their producers' kinds are granted apart.
// +kubebuilder:rbac:groups=fleetcluster.dev,resources=fleetclustersets,verbs=get;list;watch
// +kubebuilder:rbac:groups=fleetcluster.dev,resources=fleetclustersets/status,verbs=update
// +kubebuilder:rbac:groups=fleetcluster.dev,resources=fleetclusters,verbs=create;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// Argo CD can serve Applications in any namespace.
// +kubebuilder:rbac:groups=argoproj.io,resources=applications;applicationsets,verbs=list;watch

// Consent on a Namespace. An operator with --watch-namespace does without.
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// In each of Argo CD's namespaces.
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups=argoproj.io,resources=applications;applicationsets;appprojects,verbs=list;watch
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups="",resources=configmaps,resourceNames=argocd-cm;argocd-cmd-params-cm,verbs=list;watch
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups=events.k8s.io,resources=events,verbs=create;patch

// The record of removals. RBAC cannot limit create to a name.
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups="",resources=configmaps,resourceNames=fleetcluster-removals,verbs=get;update
// +kubebuilder:rbac:roleName=fleetcluster-argocd,namespace=argocd,groups="",resources=configmaps,verbs=create

// In the operator's own namespace.
// +kubebuilder:rbac:roleName=fleetcluster-leader-election,namespace=fleetcluster-system,groups=coordination.k8s.io,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:roleName=fleetcluster-leader-election,namespace=fleetcluster-system,groups="",resources=events,verbs=create;patch
