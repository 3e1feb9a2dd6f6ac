// Package inputs reads what a FleetCluster refers to: its source Secret, its inventory and its outputs.
package inputs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Reader reads inputs from the hub.
type Reader struct {
	Hub             client.Reader
	Rules           registration.Rules
	WatchNamespaces options.WatchNamespaces
}

// Read returns a FleetCluster's inputs, each with its own error.
func (r Reader) Read(ctx context.Context, fc *v1alpha1.FleetCluster) registration.Inputs {
	var in registration.Inputs
	in.Inventory, in.InventoryErr = r.Inventory(ctx, fc)
	in.Outputs = r.Outputs(ctx, fc)

	key, hasSource := fc.SourceKey()
	if !hasSource {
		in.Connection, in.SourceOmissions, in.ConnectionErr = r.Rules.Connect(fc, nil)
		return in
	}
	data, err := r.source(ctx, key, fc.Namespace)
	if err != nil {
		in.ConnectionErr = err
		return in
	}
	if len(in.Outputs) > 0 {
		in.TokensAndPasswords = source.TokensAndPasswords(data)
	}
	in.Connection, in.SourceOmissions, err = r.Rules.Connect(fc, data)
	if err != nil {
		in.ConnectionErr = fmt.Errorf("source Secret %s: %w", key, err)
	}
	if fc.ServiceAccount() != nil {
		in.Admin = in.Connection
	} else if len(fc.Status.ServiceAccounts) > 0 {
		in.Admin = r.Rules.AdminConnection(fc, data)
	}
	return in
}

// source returns the data of a Secret that a FleetCluster in namespace user may use.
func (r Reader) source(ctx context.Context, key types.NamespacedName, user string) (map[string][]byte, error) {
	if !r.WatchNamespaces.Has(key.Namespace) {
		return nil, problem.New(v1alpha1.ReasonSourceNotPermitted,
			"the operator does not watch the namespace of source Secret %s; start it with --watch-namespace=%s", key, key.Namespace)
	}
	var secret corev1.Secret
	err := r.Hub.Get(ctx, key, &secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading source Secret %s: %w", key, err)
	}
	// Consent comes first, so that a tenant cannot learn which Secrets another one has.
	if key.Namespace != user && !allows(&secret, user) {
		if err := r.checkNamespaceConsent(ctx, key, user); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, problem.New(v1alpha1.ReasonSourceNotFound,
			"source Secret %s does not exist; wait for its producer to create it, or fix spec.secretRef", key)
	}
	return secret.Data, nil
}

func (r Reader) checkNamespaceConsent(ctx context.Context, source types.NamespacedName, user string) error {
	where := "the Secret"
	if r.WatchNamespaces.ClusterWide() {
		where += " or its Namespace"
		var namespace corev1.Namespace
		if err := r.Hub.Get(ctx, types.NamespacedName{Name: source.Namespace}, &namespace); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading Namespace %s: %w", source.Namespace, err)
		}
		if allows(&namespace, user) {
			return nil
		}
	}
	return problem.New(v1alpha1.ReasonSourceNotPermitted, "namespace %s may not use source Secret %s; annotate %s with %s=%s",
		user, source, where, v1alpha1.AllowedNamespacesAnnotation, user)
}

func allows(object client.Object, namespace string) bool {
	allowed := strings.Split(object.GetAnnotations()[v1alpha1.AllowedNamespacesAnnotation], ",")
	return slices.ContainsFunc(allowed, func(name string) bool { return strings.TrimSpace(name) == namespace })
}
