package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// report prints the manifests, and tells a person what import did and what is left.
type report struct {
	Importer

	imported, managed, skipped int
	flags                      []string
	// sources are the Secrets that credentials are copied to, as namespace/name.
	sources []string
}

func (r *report) printManifests(proposal Proposal) error {
	objects := []client.Object{proposal.FleetCluster}
	if r.ShowCredentials && proposal.Source != nil {
		objects = []client.Object{proposal.Source, proposal.FleetCluster}
	}
	for _, object := range objects {
		manifest, err := manifestOf(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(r.Manifests, "---\n%s", manifest); err != nil {
			return err
		}
	}
	return nil
}

// manifestOf writes an object that has unprintable characters as JSON, where each is in quotes and so can be escaped.
func manifestOf(object client.Object) (string, error) {
	manifest, err := yaml.Marshal(object)
	text := strings.ReplaceAll(string(manifest), "\n", "")
	if err != nil || terminal.Printable(text) == text {
		return string(manifest), err
	}
	manifest, err = json.Marshal(object)
	return terminal.Printable(string(manifest)) + "\n", err
}

func (r *report) skip(secret *corev1.Secret, reason error) {
	r.skipped++
	fmt.Fprintf(r.Messages, "Secret %s/%s is skipped:\n", secret.Namespace, secret.Name)
	terminal.Line(r.Messages, "  %v", reason)
	fmt.Fprintln(r.Messages)
}

func (r *report) add(a *adoption) {
	r.imported++
	r.flags = append(r.flags, a.Flags...)
	if a.Source != nil {
		r.sources = append(r.sources, a.Source.Namespace+"/"+a.Source.Name)
	}
	fmt.Fprintf(r.Messages, "Secret %s/%s becomes FleetCluster %s:\n", a.secret.Namespace, a.secret.Name, a.FleetCluster.Key())
	for _, step := range r.steps(a) {
		state := "to do"
		if r.Apply {
			state = "done"
		}
		fmt.Fprintf(r.Messages, "  %s: %s\n", state, step)
	}
	if len(a.Flags) > 0 {
		terminal.Line(r.Messages, "  note: The operator adopts it only with %s.", strings.Join(a.Flags, " "))
	}
	for _, note := range a.Notes {
		terminal.Line(r.Messages, "  note: %s", note)
	}
	if !a.needsSource && !a.needsOffer && !a.needsFleetCluster {
		fmt.Fprintln(r.Messages, "  All is in place, and the operator has yet to adopt it.")
	}
	fmt.Fprintln(r.Messages)
}

func (r *report) steps(a *adoption) []string {
	var steps []string
	if a.needsSource {
		step := fmt.Sprintf("create the source Secret %s/%s", a.Source.Namespace, a.Source.Name)
		if !r.Apply && !r.ShowCredentials {
			step += " (--show-credentials prints it)"
		}
		steps = append(steps, step)
	}
	if a.needsOffer {
		steps = append(steps, fmt.Sprintf("kubectl annotate secret -n %s %s %s=%s",
			a.secret.Namespace, a.secret.Name, v1alpha1.AdoptAnnotation, a.FleetCluster.Key()))
	}
	if a.needsFleetCluster {
		steps = append(steps, "create the FleetCluster")
	}
	return steps
}

func (r *report) finish() {
	verb := "to import"
	if r.Apply {
		verb = "imported"
	}
	fmt.Fprintf(r.Messages, "%d %s, %d already managed, %d skipped.\n", r.imported, verb, r.managed, r.skipped)
	if r.imported == 0 {
		return
	}
	if r.ArgoCDNamespace != options.DefaultArgoCDNamespace {
		r.flags = append(r.flags, "--argocd-namespace="+r.ArgoCDNamespace)
	}
	slices.Sort(r.flags)
	if len(r.flags) > 0 {
		terminal.Line(r.Messages, "The operator needs: %s", strings.Join(slices.Compact(r.flags), " "))
	}
	if r.Apply && len(r.sources) > 0 {
		fmt.Fprintf(r.Messages, "Warning: the credentials in these Secrets exist only on this hub, and a restore from Git would lose them: %s.\n"+
			"Back them up, or put them in your secret store (External Secrets, SOPS, Sealed Secrets) under the same names; "+
			"'kubectl get secret -n NAMESPACE NAME -o yaml' prints one.\n", strings.Join(r.sources, ", "))
	}
	if r.Apply {
		fmt.Fprintf(r.Messages, "Follow the adoption with '%s status -A'.\n", r.Program)
	} else {
		fmt.Fprintln(r.Messages, "Nothing was written. Add --apply to take the steps marked 'to do'.")
	}
}
