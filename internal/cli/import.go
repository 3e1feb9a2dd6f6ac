package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/importer"
)

// exitSkipped tells a script that some Secrets were not imported, though the others were.
const exitSkipped exitCode = 2

type importCommand struct {
	hub             hubFlags
	argocdNamespace string
	apply           bool
	showCredentials bool
	// isDefault is whether argocdNamespace is the operator's default.
	isDefault bool
}

func newImportCommand() *cobra.Command {
	var c importCommand
	cmd := &cobra.Command{
		Use:   "import [CLUSTER...]",
		Short: "Turn Argo CD's existing clusters into FleetClusters",
		Long: "Print a FleetCluster for each cluster in Argo CD that none manages, and the steps to its adoption.\n" +
			"CLUSTER is a name in Argo CD, or that of a Secret. Nothing is written without --apply, and nothing is overwritten.\n" +
			"A cluster that adoption would change is skipped, with the reason, and the exit code is then 2.",
		Example: "  fleetcluster import -n clusters > fleet.yaml\n  fleetcluster import -n clusters prod-eu --apply",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	c.hub.bind(flags)
	flags.StringVar(&c.argocdNamespace, "argocd-namespace", defaultArgoCDNamespace, "the `NAMESPACE` of the Argo CD to import from")
	flags.BoolVar(&c.apply, "apply", false, "create the sources and the FleetClusters, and offer the Secrets for adoption")
	flags.BoolVar(&c.showCredentials, "show-credentials", false, "also print the source Secrets, which hold the credentials")
	return cmd
}

func (c *importCommand) run(cmd *cobra.Command, wanted []string) error {
	if err := checkNamespaces("--argocd-namespace", []string{c.argocdNamespace}); err != nil {
		return err
	}
	ctx := cmd.Context()
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	// Looking needs no CRD, so that the operator's flags are known before it is installed.
	observed, err := listFleetClusters(ctx, hub)
	if err != nil && (c.apply || !errors.Is(err, errNoFleetClusterCRD)) {
		return err
	}
	if observed.Secrets, err = listClusterSecrets(ctx, hub, c.argocdNamespace); err != nil {
		return err
	}
	secrets, err := c.pick(observed.Secrets, wanted)
	if err != nil {
		return err
	}

	c.isDefault, err = isDefaultArgoCD(ctx, hub, observed.FleetClusters, c.argocdNamespace)
	if err != nil {
		return err
	}

	report := importReport{out: cmd.ErrOrStderr(), command: c}
	managers, index := observed.Managers(), importer.NewSecretIndex(observed.Secrets)
	for _, secret := range secrets {
		if _, managed := managers[secret.UID]; managed {
			report.managed++
			continue
		}
		adoption, err := c.prepare(ctx, hub, index, secret)
		if err == nil && c.apply {
			err = adoption.apply(ctx, hub)
		}
		if err != nil {
			report.skip(secret, err)
			continue
		}
		if err := c.printManifests(cmd.OutOrStdout(), adoption.Proposal); err != nil {
			return err
		}
		report.add(adoption)
	}
	report.finish(cmd.Root().DisplayName())
	if report.skipped > 0 {
		return exitSkipped
	}
	return nil
}

// pick returns the Secrets that are wanted, or all.
func (c *importCommand) pick(all []corev1.Secret, wanted []string) ([]*corev1.Secret, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("namespace %s has no cluster Secret; set --argocd-namespace to where Argo CD runs", c.argocdNamespace)
	}
	var picked []*corev1.Secret
	found := map[string]bool{}
	for i := range all {
		secret := &all[i]
		if len(wanted) == 0 || slices.Contains(wanted, secret.Name) || slices.Contains(wanted, clustersecret.Name(secret)) {
			picked = append(picked, secret)
			found[secret.Name], found[clustersecret.Name(secret)] = true, true
		}
	}
	for _, name := range wanted {
		if !found[name] {
			return nil, fmt.Errorf("the Argo CD in %s has no cluster or Secret named %q; leave out the names to see them all", c.argocdNamespace, name)
		}
	}
	return picked, nil
}

func (c *importCommand) prepare(ctx context.Context, hub *hub, index importer.SecretIndex, secret *corev1.Secret) (*adoption, error) {
	if err := index.CheckUnique(secret); err != nil {
		return nil, err
	}
	request := importer.Request{Secret: secret, As: types.NamespacedName{Namespace: hub.namespace, Name: index.NameFor(secret)}, InDefaultArgoCD: c.isDefault}
	if key, ok := importer.UpstreamOf(secret); ok {
		var upstream corev1.Secret
		switch err := hub.Get(ctx, key, &upstream); {
		case err == nil:
			request.Upstream = &upstream
			if c.hub.overrides.Context.Namespace == "" {
				request.As.Namespace = key.Namespace // Beside its source, it needs no consent.
			}
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading Cluster API's Secret %s: %w", key, err)
		}
	}
	proposal, err := importer.Propose(request, time.Now())
	if err != nil {
		return nil, err
	}
	adoption := &adoption{Proposal: proposal, secret: secret}
	return adoption, adoption.findRemainingSteps(ctx, hub)
}

func (c *importCommand) printManifests(out io.Writer, proposal importer.Proposal) error {
	objects := []client.Object{proposal.FleetCluster}
	if c.showCredentials && proposal.Source != nil {
		objects = []client.Object{proposal.Source, proposal.FleetCluster}
	}
	for _, object := range objects {
		manifest, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", manifest); err != nil {
			return err
		}
	}
	return nil
}
