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

// completeHubFlags completes the values of a command's hubFlags, if it has them.
func completeHubFlags(cmd *cobra.Command) {
	if cmd.Flag("kubeconfig") == nil || cmd.Flag("context") == nil {
		return
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for flag, values := range map[string]func(*cobra.Command, *hubFlags) []string{
		"context": contextNames, "namespace": namespaceNames, "argocd-namespace": namespaceNames,
	} {
		if cmd.Flag(flag) == nil {
			continue
		}
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			flags := &hubFlags{kubeconfig: cmd.Flag("kubeconfig").Value.String()}
			flags.overrides.CurrentContext = cmd.Flag("context").Value.String()
			flags.overrides.Timeout = completionTimeout.String()
			return values(cmd, flags), cobra.ShellCompDirectiveNoFileComp
		}))
	}
}

func contextNames(_ *cobra.Command, flags *hubFlags) []string {
	config, _ := flags.loader().RawConfig() // Without one, there is nothing to offer.
	return slices.Sorted(maps.Keys(config.Contexts))
}

func namespaceNames(cmd *cobra.Command, flags *hubFlags) []string {
	var list corev1.NamespaceList
	if hub, err := flags.connect(); err != nil || hub.List(cmd.Context(), &list) != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names
}
