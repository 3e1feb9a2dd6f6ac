package testenv

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// KubectlPath returns the path of a kubectl of the control plane's version.
func (c *ControlPlane) KubectlPath() string { return filepath.Join(c.assets, "kubectl") }

// Kubectl runs kubectl as an administrator, from the top of the repository, and returns its standard output.
// An error carries its standard error.
func (c *ControlPlane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.kubectl(ctx, "", args...)
}

// Apply runs kubectl apply on manifest, with any further flags.
func (c *ControlPlane) Apply(ctx context.Context, manifest string, flags ...string) error {
	_, err := c.kubectl(ctx, manifest, append([]string{"apply", "--filename=-"}, flags...)...)
	return err
}

func (c *ControlPlane) kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := command(ctx, c.KubectlPath(), args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = root, strings.NewReader(stdin), &stderr
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"), "KUBERC=off")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}
