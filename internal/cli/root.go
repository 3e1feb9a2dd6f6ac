// Package cli holds the commands of the fleetcluster binary.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Main runs the command line and returns its exit code.
func Main() int {
	root := newRoot()
	return execute(context.Background(), root, invokedAs(root, os.Args[0], os.Args[1:]))
}

// exitCode is the error of a command that has already printed its result.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(root.ErrOrStderr(), "Error:", err)
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "fleetcluster",
		Short:         "Keep the clusters of a fleet registered in Argo CD",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newApproveCommand(), newControllerCommand(), newConvertCommand(), newImportCommand(), newPlanCommand(),
		newRejectCommand(), newReleaseCommand(), newStatusCommand(), newVersionCommand())
	return root
}
