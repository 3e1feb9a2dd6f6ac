// Package cli holds the commands of the fleetcluster binary.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// Main runs the command line and returns its exit code.
func Main() int {
	root := newRoot()
	args := invokedAs(root, os.Args[0], os.Args[1:])
	// The controller's exit code tells nothing, and its crashes are debugged as Go's usually are.
	cmd, _, _ := root.Find(args)
	if cmd.Name() != "controller" {
		abortOnCrash()
	}
	return execute(context.Background(), root, args)
}

// exitCode is the error of a command that has already printed its result.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func execute(ctx context.Context, root *cobra.Command, args []string) int {
	out := &checkedWriter{Writer: root.OutOrStdout()}
	root.SetOut(out)
	root.SetArgs(args)
	err := withoutPanic(func() error { return root.ExecuteContext(ctx) })
	code, hasPrinted := errors.AsType[exitCode](err)
	switch {
	case err != nil && !hasPrinted:
		terminal.Lines(root.ErrOrStderr(), "Error: "+err.Error())
		return 1
	case out.err != nil:
		terminal.Lines(root.ErrOrStderr(), "Error: the output is not whole: "+out.err.Error())
		return 1
	default:
		return int(code)
	}
}

// checkedWriter keeps the first error, which most code that prints does not look at.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	written, err := w.Writer.Write(data)
	w.err = cmp.Or(w.err, err)
	return written, err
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
		newRejectCommand(), newReleaseCommand(), newSnapshotCommand(), newStatusCommand(), newVersionCommand())
	return root
}
