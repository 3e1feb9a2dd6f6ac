package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// invokedAs fits the commands to the name of the binary, and returns the arguments to run them with.
// kubectl finds a plugin, and the program that completes its arguments, by these names.
func invokedAs(root *cobra.Command, binary string, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(binary), ".exe") {
	case "kubectl-fleetcluster":
		presentAsPlugin(root)
	case "kubectl_complete-fleetcluster":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return args
}

// commandInExample matches the program's name at the start of a line or of a pipeline's stage.
var commandInExample = regexp.MustCompile(`(?m)(^ *|\| )fleetcluster `)

func presentAsPlugin(root *cobra.Command) {
	const name = "kubectl fleetcluster"
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
	// A plugin is completed by kubectl's own script.
	root.CompletionOptions.DisableDefaultCmd = true
	for _, cmd := range root.Commands() {
		cmd.Example = commandInExample.ReplaceAllString(cmd.Example, "${1}"+name+" ")
	}
}
