package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// SetPolicy starts the ApplicationSet controller again under applicationsetcontroller.policy.
// It must directly follow a Restart with the same options, and the next Restart runs without the policy.
func (a *ArgoCD) SetPolicy(ctx context.Context, options ArgoCDOptions, policy string) error {
	patch := fmt.Sprintf(`--patch={"data": {"applicationsetcontroller.policy": %q}}`, policy)
	if _, err := a.kubectl(ctx, "patch", "configmap", "argocd-cmd-params-cm", "--type=merge", patch); err != nil {
		return err
	}
	free, err := testenv.FreeAddresses(3)
	if err != nil {
		return err
	}
	last := len(a.processes) - 1
	a.processes[last].Kill()
	a.processes = a.processes[:last]
	return a.start(ctx, "argocd-applicationset-controller", free[0],
		"--argocd-repo-server="+a.repoServer, "--repo-server-plaintext",
		"--metrics-addr="+free[0], "--probe-addr="+free[1], "--webhook-addr="+free[2],
		"--applicationset-namespaces="+strings.Join(slices.Concat([]string{testenv.ArgoCDNamespace}, options.Namespaces), ","),
		"--enable-scm-providers=false", "--policy="+policy, "--enable-policy-override=false",
	)
}
