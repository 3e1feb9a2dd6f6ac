// Package generate tells what an ApplicationSet yields.
package generate

import "fleetcluster.dev/fleetcluster/internal/appset"

// These are the names that the operator uses.
type (
	// Set is an ApplicationSet.
	Set = appset.Set
	// ArgoCD is the settings that decide what a set does.
	ArgoCD = appset.ArgoCD
)

// These are the functions that the operator uses.
var (
	Parse      = appset.Parse
	ArgoCDFrom = appset.ArgoCDFrom
)
