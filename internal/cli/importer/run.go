// Package importer turns Argo CD's existing cluster Secrets into FleetClusters that adopt them, and checks that the
// adoption changes nothing. Importer.Run reads and writes the hub. Propose decides for one Secret, and knows no client.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// Importer imports the clusters of one Argo CD.
type Importer struct {
	Hub             client.Client
	ArgoCDNamespace string
	// OperatorDefaults has the first --argocd-namespace of each operator on the hub.
	OperatorDefaults []string
	// Namespace is for the FleetClusters. Unless a person has chosen it, one goes beside its Cluster API source.
	Namespace       string
	NamespaceChosen bool
	Apply           bool
	ShowCredentials bool

	// Manifests gets the objects, and Messages what a person has to know.
	Manifests, Messages io.Writer
	// Program is what advice calls the command line.
	Program string
}

// Run imports the clusters or Secrets that are named, or all. It returns how many it had to skip.
func (im Importer) Run(ctx context.Context, names []string) (skipped int, err error) {
	observed, err := im.observe(ctx)
	if err != nil {
		return 0, err
	}
	secrets, err := im.pick(observed.Secrets, names)
	if err != nil {
		return 0, err
	}
	managers := observed.Managers()
	index := newSecretIndex(observed.Secrets)
	inDefault := im.isDefaultArgoCD(observed.FleetClusters)

	report := report{Importer: im}
	for _, secret := range secrets {
		if _, managed := managers[secret.UID]; managed {
			report.managed++
			continue
		}
		adoption, err := im.prepare(ctx, index, secret, inDefault)
		if err == nil && im.Apply {
			err = adoption.apply(ctx, im.Hub)
		}
		if err != nil {
			report.skip(secret, err)
			continue
		}
		if err := report.printManifests(adoption.Proposal); err != nil {
			return 0, err
		}
		report.add(adoption)
	}
	report.finish()
	return report.skipped, nil
}

func (im Importer) observe(ctx context.Context) (*fleet.Fleet, error) {
	observed := &fleet.Fleet{}
	err := observed.ListFleetClusters(ctx, im.Hub, im.Namespace)
	// Looking needs no CRD, so that the operator's flags are known before it is installed.
	if err != nil && (im.Apply || !errors.Is(err, fleet.ErrNoCRD)) {
		return nil, err
	}
	return observed, observed.ListSecrets(ctx, im.Hub, im.ArgoCDNamespace)
}

// pick returns the Secrets that are named, or all.
func (im Importer) pick(all []corev1.Secret, names []string) ([]*corev1.Secret, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("namespace %s has no cluster Secret; set --argocd-namespace to where Argo CD runs",
			im.ArgoCDNamespace)
	}
	var picked []*corev1.Secret
	found := sets.New[string]()
	for i := range all {
		secret := &all[i]
		cluster := clustersecret.Name(secret)
		if len(names) == 0 || slices.Contains(names, secret.Name) || slices.Contains(names, cluster) {
			picked = append(picked, secret)
			found.Insert(secret.Name, cluster)
		}
	}
	for _, name := range names {
		if !found.Has(name) {
			return nil, fmt.Errorf("the Argo CD in %s has no cluster or Secret named %q; leave out the names to see them all",
				im.ArgoCDNamespace, name)
		}
	}
	return picked, nil
}

func (im Importer) prepare(ctx context.Context, index secretIndex, secret *corev1.Secret, inDefault bool) (*adoption, error) {
	if err := index.checkUnique(secret); err != nil {
		return nil, err
	}
	upstream, err := im.readUpstream(ctx, secret)
	if err != nil {
		return nil, err
	}
	key := types.NamespacedName{Namespace: im.Namespace, Name: index.nameFor(secret)}
	if upstream != nil && !im.NamespaceChosen {
		key.Namespace = upstream.Namespace // Beside its source, it needs no consent.
	}
	proposal, err := Propose(Request{Secret: secret, As: key, Upstream: upstream, InDefaultArgoCD: inDefault}, time.Now())
	if err != nil {
		return nil, err
	}
	adoption := &adoption{Proposal: proposal, secret: secret}
	return adoption, adoption.findRemainingSteps(ctx, im.Hub)
}

// readUpstream returns the Cluster API Secret that a cluster Secret was made from, or nil.
func (im Importer) readUpstream(ctx context.Context, secret *corev1.Secret) (*corev1.Secret, error) {
	key, named := upstreamOf(secret)
	if !named {
		return nil, nil
	}
	var upstream corev1.Secret
	err := im.Hub.Get(ctx, key, &upstream)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Cluster API's Secret %s: %w", key, err)
	}
	return &upstream, nil
}

// isDefaultArgoCD reports whether a FleetCluster with no argocdNamespace goes to this Argo CD, by all that the hub shows.
// If it went to another, its cluster would be registered a second time.
func (im Importer) isDefaultArgoCD(fleet []v1alpha1.FleetCluster) bool {
	defaults := sets.New(im.OperatorDefaults...)
	for _, fc := range fleet {
		if fc.Spec.ArgoCDNamespace == "" && fc.Status.ArgoCDSecretRef != nil {
			defaults.Insert(fc.Status.ArgoCDSecretRef.Namespace)
		}
	}
	if len(defaults) == 0 {
		defaults.Insert(options.DefaultArgoCDNamespace)
	}
	return defaults.Equal(sets.New(im.ArgoCDNamespace))
}
