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
}

func (s *selectionFlags) bind(cmd *cobra.Command) {
	s.hub.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&s.all, "all", false,
		"take every FleetCluster in the namespace that is held, whose wait has stalled, or whose update has failed")
	flags.StringVarP(&s.selector, "selector", "l", "", "take those of them that match a label `SELECTOR`")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "with --all or --selector, look in every namespace")
}

func (s *selectionFlags) selection(names []string) (approval.Selection, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return approval.Selection{}, fmt.Errorf("--selector: %w", err)
	}
	selects := s.all || s.selector != ""
	if selects == (len(names) > 0) {
		return approval.Selection{}, errors.New("either name the FleetClusters, or give --all or --selector")
	}
	if s.allNamespaces && !selects {
		return approval.Selection{}, errNamesInAllNamespaces
	}
	hub, err := s.hub.connect()
	if err != nil {
		return approval.Selection{}, err
	}
	selection := approval.Selection{Hub: hub, Namespace: hub.namespace, Names: names, Selector: selector}
	if s.allNamespaces {
		selection.Namespace = metav1.NamespaceAll
	}
	return selection, nil
}
