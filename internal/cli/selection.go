package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/internal/cli/approval"
)

var errNamesInAllNamespaces = errors.New("names are within one namespace; use --namespace in place of --all-namespaces")

// selectionFlags tell approve and reject which FleetClusters are meant.
type selectionFlags struct {
	hub           hubFlags
	all           bool
	allNamespaces bool
	selector      string
	id            string
}

func (s *selectionFlags) bind(cmd *cobra.Command) {
	s.hub.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&s.all, "all", false,
		"take every FleetCluster in the namespace that has something to "+cmd.Name())
	flags.StringVarP(&s.selector, "selector", "l", "", "take those of them whose labels, from any origin, match `SELECTOR`")
	flags.StringVar(&s.id, "id", "", "take exactly what status has shown under this `ID`, and fail if that has changed")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "with --all, --selector or --id, look in every namespace")
}

func (s *selectionFlags) selection(names []string) (approval.Selection, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return approval.Selection{}, fmt.Errorf("--selector: %w", err)
	}
	selects := s.all || s.selector != "" || s.id != "" && len(names) == 0
	if selects == (len(names) > 0) {
		return approval.Selection{}, errors.New("either name the FleetClusters, or give --all, --selector or --id")
	}
	if s.allNamespaces && !selects {
		return approval.Selection{}, errNamesInAllNamespaces
	}
	hub, err := s.hub.connect()
	if err != nil {
		return approval.Selection{}, err
	}
	selection := approval.Selection{Hub: hub, Namespace: hub.namespace, Names: names, Selector: selector, ID: s.id}
	if s.allNamespaces {
		selection.Namespace = metav1.NamespaceAll
	}
	return selection, nil
}
