// Package registration decides what to do about a FleetCluster, given what was observed. Start at Rules.Decide.
// It knows no client and no clock, so the controller and the commands share it and cannot disagree.
package registration

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Rules are the operator's flags that bear on a registration.
type Rules struct {
	// ArgoCDNamespaces is not empty. The first is the default.
	ArgoCDNamespaces []string
	// IgnoreLabels are globs of the keys in metadata.labels that are not copied.
	IgnoreLabels         []string
	AllowLoopbackServers bool
	AllowInsecureTLS     bool
	AllowInCluster       []string
	AllowDiscovery       []string
	AllowExec            []string
	AllowCloudAuth       []string
	// ApplicationWait is the longest wait for Applications that Argo CD has not begun to delete.
	ApplicationWait time.Duration
	Budget          budget.Budget
	Updates         rollout.Budget
}

// Namespace returns the Argo CD namespace that a FleetCluster is registered in, or else the one that it declares.
func (r Rules) Namespace(fc *v1alpha1.FleetCluster) (string, error) {
	namespace := r.declaredNamespace(fc)
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		namespace = ref.Namespace
	}
	if !slices.Contains(r.ArgoCDNamespaces, namespace) {
		return "", problem.New(v1alpha1.ReasonNotAllowed,
			"this operator writes to the Argo CD in %s, not to the one in %q; start it with --argocd-namespace=%s",
			strings.Join(r.ArgoCDNamespaces, ", "), namespace, namespace)
	}
	return namespace, nil
}

func (r Rules) declaredNamespace(fc *v1alpha1.FleetCluster) string {
	return cmp.Or(fc.Spec.ArgoCDNamespace, r.ArgoCDNamespaces[0])
}

func (r Rules) policy(fc *v1alpha1.FleetCluster) connection.Policy {
	return connection.Policy{
		LoopbackServers: r.AllowLoopbackServers,
		InsecureTLS:     r.AllowInsecureTLS,
		InCluster:       slices.Contains(r.AllowInCluster, fc.Namespace),
		ExecCommands:    r.AllowExec,
		CloudHosts:      r.AllowCloudAuth,
	}
}
