package cli

import (
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
)

// completionTimeout keeps a hub that is down from hanging the shell.
const completionTimeout = 2 * time.Second

// complete offers the values of the flags that name a context or a namespace.
func (h *hubFlags) complete(cmd *cobra.Command) {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", h.contextNames))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("namespace", h.namespaceNames))
	if cmd.Flag("argocd-namespace") != nil {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc("argocd-namespace", h.namespaceNames))
	}
}

func (h *hubFlags) contextNames(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := h.loader().RawConfig() // Without one, there is nothing to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func (h *hubFlags) namespaceNames(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	h.overrides.Timeout = completionTimeout.String()
	hub, err := h.connect()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var list corev1.NamespaceList
	if err := hub.List(cmd.Context(), &list); err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
