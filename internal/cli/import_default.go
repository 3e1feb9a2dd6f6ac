package cli

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// isDefaultArgoCD reports whether a FleetCluster with no argocdNamespace goes to this Argo CD, by all that the hub shows.
// If it went to another, its cluster would be registered a second time.
func isDefaultArgoCD(ctx context.Context, hub client.Reader, fleet []v1alpha1.FleetCluster, namespace string) (bool, error) {
	var flags operatorFlags
	flags.bind()
	operators, err := flags.resolve(ctx, hub)
	if err != nil {
		return false, err
	}
	var defaults []string
	for _, operator := range operators {
		if !operator.Assumed {
			defaults = append(defaults, operator.Rules.ArgoCDNamespaces[0])
		}
	}
	for _, fc := range fleet {
		if fc.Spec.ArgoCDNamespace == "" && fc.Status.ArgoCDSecretRef != nil {
			defaults = append(defaults, fc.Status.ArgoCDSecretRef.Namespace)
		}
	}
	if len(defaults) == 0 {
		return namespace == defaultArgoCDNamespace, nil
	}
	return !slices.ContainsFunc(defaults, func(each string) bool { return each != namespace }), nil
}
