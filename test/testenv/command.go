package testenv

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// promptExit keeps the race detector from idling for a second at every exit.
const promptExit = "GORACE=atexit_sleep_ms=0"

// Result is what a program printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program to its end. It is an error if that cannot start or reports a data race, but not if it fails.
func Run(cmd *exec.Cmd) (Result, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Result{}, err
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	return result, firstRace(result.Stderr)
}

// Output runs a program that must succeed, and returns its standard output. An error carries its standard error.
func Output(cmd *exec.Cmd) (string, error) {
	result, err := Run(cmd)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s: %s: %s", cmd, cmd.ProcessState, strings.TrimSpace(result.Stderr))
	}
	return result.Stdout, err
}

// Command prepares a program to run as the control plane's administrator, from the top of the repository.
func (c *ControlPlane) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := command(ctx, program, args...)
	cmd.Dir = c.root
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"), "KUBERC=off", promptExit)
	return cmd
}

// KubectlPath returns the path of a kubectl of the control plane's version.
func (c *ControlPlane) KubectlPath() string { return filepath.Join(c.assets, "kubectl") }

// Kubectl returns the Output of kubectl as a Command.
func (c *ControlPlane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return Output(c.Command(ctx, c.KubectlPath(), args...))
}

// Apply runs kubectl apply on manifest, with any further flags.
func (c *ControlPlane) Apply(ctx context.Context, manifest string, flags ...string) error {
	cmd := c.Command(ctx, c.KubectlPath(), append([]string{"apply", "--filename=-"}, flags...)...)
	cmd.Stdin = strings.NewReader("---\n" + manifest) // kubectl 1.30 takes a leading brace for JSON.
	_, err := Output(cmd)
	return err
}

// command is exec.CommandContext, except that cancelling stops the command's own children too.
func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.SysProcAttr = childAttributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// firstRace returns the race detector's first report in a program's output, as an error.
func firstRace(output string) error {
	_, rest, found := strings.Cut(output, "WARNING: DATA RACE")
	if !found {
		return nil
	}
	report, _, _ := strings.Cut(rest, "==================")
	return fmt.Errorf("the program has a data race:%s", report)
}
