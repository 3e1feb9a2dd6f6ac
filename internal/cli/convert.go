package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

type convertCommand struct {
	rules           registration.Rules
	name            string
	inventory       string
	defaults        []string
	inventoryLabels []string
	labelsAt        string
	annotationsAt   string
	caFile          string
	context         string
	connection      v1alpha1.Connection
	labels          []string
	argocdNamespace string
	allowInCluster  bool
}

func newConvertCommand() *cobra.Command {
	var c convertCommand
	cmd := &cobra.Command{
		Use:   "convert FILE --name NAME",
		Short: "Print the Argo CD Secret for a kubeconfig",
		Long: "Print the Argo CD Secret that the operator would write for a kubeconfig, without its ownership annotations.\n" +
			"FILE may be - for standard input. No cluster is contacted. The output holds the credential.",
		Example: "  fleetcluster convert prod.kubeconfig --name prod-eu --inventory clusters/prod-eu.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.run(cmd, args[0])
		},
	}
	flags := cmd.Flags()
	bindSourceRules(flags, &c.rules)
	flags.StringVar(&c.name, "name", "", "the cluster's name in Argo CD (required)")
	flags.StringVar(&c.inventory, "inventory", "", "an inventory `FILE` to take labels and annotations from")
	flags.StringArrayVar(&c.inventoryLabels, "inventory-label", nil,
		"also make labels of the inventory's paths that match `GLOB` (repeatable)")
	flags.StringArrayVar(&c.defaults, "inventory-defaults", nil,
		"a `FILE` of defaults under the inventory; a later one wins (repeatable)")
	flags.StringVar(&c.labelsAt, "inventory-labels-at", "", "the dotted `PATH` of a map whose keys become labels as they are")
	flags.StringVar(&c.annotationsAt, "inventory-annotations-at", "",
		"the dotted `PATH` of a map whose keys become annotations as they are")
	flags.StringVar(&c.context, "context", "", "the kubeconfig context to use (default: the current one)")
	flags.StringVar(&c.connection.Server, "server", "", "the server's `URL`, in place of the kubeconfig's")
	flags.StringVar(&c.connection.TLSServerName, "tls-server-name", "", "the name to expect in the server's certificate")
	flags.StringVar(&c.caFile, "certificate-authority", "", "a `FILE` with the server's CA, in place of the kubeconfig's")
	flags.StringVar(&c.connection.ProxyURL, "proxy-url", "", "a proxy's `URL`, in place of the kubeconfig's")
	flags.BoolVar(&c.connection.NoProxy, "no-proxy", false, "drop the kubeconfig's proxy-url")
	flags.StringArrayVar(&c.labels, "label", nil, "a label, as `KEY=VALUE` (repeatable)")
	flags.StringVar(&c.argocdNamespace, "argocd-namespace", options.DefaultArgoCDNamespace, "the Secret's namespace")
	flags.BoolVar(&c.allowInCluster, "allow-in-cluster", false, "accept the address of the cluster that Argo CD runs on")
	return cmd
}

// asFlags puts a refusal that was written for a FleetCluster in terms of this command.
var asFlags = strings.NewReplacer(
	"connection.server: ", "--server=", "connection.server", "--server", "connection.tlsServerName", "--tls-server-name",
	"connection.caData", "--certificate-authority", "connection.proxyURL", "--proxy-url", "connection.noProxy", "--no-proxy",
	"connection.insecureSkipTLSVerify to false to use the CA", "--certificate-authority to use the CA",
	"inventoryRef.labelsAt", "--inventory-labels-at", "inventoryRef.annotationsAt", "--inventory-annotations-at",
	"inventoryRef.labels", "--inventory-label", "spec.context", "--context", "spec.labels", "--label", "spec.name", "--name",
	"run the operator with ", "add ", "add this FleetCluster's namespace to the operator's ", "add ",
)

func (c *convertCommand) run(cmd *cobra.Command, file string) error {
	fc, err := c.fleetCluster()
	if err != nil {
		return err
	}
	in, err := c.read(cmd.InOrStdin(), fc, file)
	if err != nil {
		return err
	}
	decision := c.rules.Preview(registration.Observation{FleetCluster: fc, Inputs: in, Now: time.Now()})
	if err := decision.Err(); err != nil {
		return errors.New(asFlags.Replace(err.Error()))
	}
	for _, omission := range decision.Omissions {
		terminal.Line(cmd.ErrOrStderr(), "Warning: %s", asFlags.Replace(omission))
	}
	return printSecret(cmd.OutOrStdout(), decision.Secret)
}

// fleetCluster returns the FleetCluster that the flags amount to.
func (c *convertCommand) fleetCluster() (*v1alpha1.FleetCluster, error) {
	if len(validation.IsDNS1123Subdomain(c.name)) > 0 {
		return nil, errors.New("set --name to the cluster's name in Argo CD, in lower-case letters, digits, '-' and '.'")
	}
	c.rules.ArgoCDNamespaces = []string{c.argocdNamespace}
	if c.allowInCluster {
		c.rules.AllowInCluster = []string{metav1.NamespaceDefault}
	}
	fc := &v1alpha1.FleetCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: c.name},
		Spec: v1alpha1.FleetClusterSpec{
			Name: c.name, Context: c.context, Connection: &c.connection, Labels: map[string]v1alpha1.LabelValue{},
		},
	}
	for _, label := range c.labels {
		key, value, ok := strings.Cut(label, "=")
		if !ok {
			return nil, fmt.Errorf("--label %q has no value; write it as KEY=VALUE", label)
		}
		fc.Spec.Labels[key] = v1alpha1.LabelValue(value)
	}
	var err error
	fc.Spec.InventoryRef, err = c.inventoryRef()
	return fc, errors.Join(checkRules(c.rules), err)
}

// inventoryPath is what the CRD admits in labelsAt and annotationsAt.
var inventoryPath = regexp.MustCompile(`^([-\w]+(\.[-\w]+)*)?$`)

// inventoryRef has files in the place of ConfigMaps. It is nil if there are none.
func (c *convertCommand) inventoryRef() (*v1alpha1.InventoryReference, error) {
	hasFiles := c.inventory != "" || len(c.defaults) > 0
	switch {
	case !hasFiles && len(c.inventoryLabels) > 0:
		return nil, errors.New("--inventory-label picks from an inventory; add --inventory")
	case !hasFiles && c.labelsAt+c.annotationsAt != "":
		return nil, errors.New("--inventory-labels-at and --inventory-annotations-at name a map in an inventory; add --inventory")
	case !hasFiles:
		return nil, nil
	case !inventoryPath.MatchString(c.labelsAt) || !inventoryPath.MatchString(c.annotationsAt):
		return nil, errors.New("--inventory-labels-at and --inventory-annotations-at take a dotted path, such as metadata.labels")
	}
	var layers []v1alpha1.InventoryLayer
	for _, file := range c.defaults {
		layers = append(layers, v1alpha1.InventoryLayer{Name: file})
	}
	ref := &v1alpha1.InventoryReference{
		Name: c.inventory, Defaults: &layers, Labels: &c.inventoryLabels, LabelsAt: c.labelsAt, AnnotationsAt: c.annotationsAt,
	}
	return ref, checkGlobs("--inventory-label", c.inventoryLabels)
}

func (c *convertCommand) read(stdin io.Reader, fc *v1alpha1.FleetCluster, file string) (registration.Inputs, error) {
	var in registration.Inputs
	files := append([]string{file, c.inventory}, c.defaults...)
	if len(slices.DeleteFunc(files, func(name string) bool { return name != argfile.Stdin })) > 1 {
		return in, errors.New("only one of FILE and --inventory can be standard input, or else one of --inventory-defaults")
	}
	if c.caFile != "" {
		ca, err := argfile.Read(stdin, c.caFile, corev1.MaxSecretSize)
		if err != nil {
			return in, err
		}
		if len(bytes.TrimSpace(ca)) == 0 {
			return in, fmt.Errorf("%s is empty; give --certificate-authority the CA in PEM", argfile.Name(c.caFile))
		}
		c.connection.CAData = ca
	}
	source, err := argfile.Read(stdin, file, corev1.MaxSecretSize)
	if err != nil {
		return in, err
	}
	if len(source) == 0 {
		return in, fmt.Errorf("%s is empty; export the kubeconfig again", argfile.Name(file))
	}
	in.Connection, in.SourceOmissions, err = c.rules.Connect(fc, map[string][]byte{"kubeconfig": source})
	if err != nil {
		in.ConnectionErr = fmt.Errorf("%s: %w", argfile.Name(file), err)
	}
	if fc.Spec.InventoryRef == nil {
		return in, nil
	}
	sources, err := c.readInventory(stdin)
	if err != nil {
		return in, err
	}
	in.Inventory, in.InventoryErr = inventory.Merge(fc.Spec.InventoryRef, sources...)
	return in, nil
}

// readInventory returns the defaults, and then the cluster's own file.
func (c *convertCommand) readInventory(stdin io.Reader) ([]inventory.Source, error) {
	files := slices.Clone(c.defaults)
	if c.inventory != "" {
		files = append(files, c.inventory)
	}
	var sources []inventory.Source
	for i, file := range files {
		text, err := argfile.Read(stdin, file, corev1.MaxSecretSize)
		if err != nil {
			return nil, err
		}
		isOwn := i == len(c.defaults)
		sources = append(sources, inventory.Source{File: inventory.File{Own: isOwn}, Name: argfile.Name(file), Text: string(text)})
	}
	return sources, nil
}

// printSecret prints readable data, and none of the annotations that would say that a FleetCluster owns the Secret.
func printSecret(out io.Writer, secret *corev1.Secret) error {
	secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
	delete(secret.Annotations, v1alpha1.OwnerAnnotation)
	delete(secret.Annotations, v1alpha1.RecordAnnotation)
	secret.StringData = map[string]string{}
	for key, value := range secret.Data {
		secret.StringData[key] = string(value)
	}
	secret.Data = nil
	return printYAML(out, secret)
}
