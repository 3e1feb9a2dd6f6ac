// Package config gives the operator the generated manifests, so that it can tell whether the hub has them. It is not an API.
package config

import _ "embed"

var (
	// FleetClusterCRD is the YAML of that CRD.
	//
	//go:embed crd/fleetcluster.dev_fleetclusters.yaml
	FleetClusterCRD string
	// FleetClusterSetCRD is the YAML of that CRD.
	//
	//go:embed crd/fleetcluster.dev_fleetclustersets.yaml
	FleetClusterSetCRD string
	// Roles is a YAML stream of the operator's ClusterRole and Roles.
	//
	//go:embed rbac/role.yaml
	Roles string
)
