// Package options holds what the operator's flags decide. Being internal, it keeps the controllers package,
// which takes it, from being an API.
package options

import (
	"time"

	"fleetcluster.dev/fleetcluster/internal/registration"
)

// DefaultArgoCDNamespace is the default of --argocd-namespace.
const DefaultArgoCDNamespace = "argocd"

// DefaultLeaseName is that of --leader-election-id.
const DefaultLeaseName = "fleetcluster"

// Controller configures the controller.
type Controller struct {
	Rules           registration.Rules
	WatchNamespaces WatchNamespaces
	// Uninstalling is whether the FleetCluster CRD was terminating at the start, and that of the sets had gone.
	Uninstalling bool
	// Concurrency is how many FleetClusters are worked on at once.
	Concurrency int
	// ProbeInterval is how often each cluster is probed. Zero turns off probes and checked rotation.
	ProbeInterval time.Duration
	// GoneAfter is how long a cluster must be silent before it counts as destroyed.
	GoneAfter     time.Duration
	MetricsLabels MetricsLabels
}
