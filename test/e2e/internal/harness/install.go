package harness

import (
	"context"
	"crypto/rand"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The accounts that Argo CD can run as.
var (
	// AdminAccount may do anything on the hub, as in a usual install.
	AdminAccount = testenv.Account{Namespace: testenv.ArgoCDNamespace, Name: "argocd"}
	// ScopedAccount has permissions in Argo CD's namespace only, as in a namespace-scoped install.
	ScopedAccount = testenv.Account{Namespace: testenv.ArgoCDNamespace, Name: "argocd-scoped"}
)

const argoCDObjects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: %s}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: argocd, name: argocd}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argocd-scoped}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: argocd, name: argocd-scoped}]
`

const commandParameters = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmd-params-cm, labels: {app.kubernetes.io/part-of: argocd}}
data: {application.namespaces: %[1]q, applicationsetcontroller.namespaces: %[1]q}
`

// installArgoCD puts on the hub what Argo CD needs, with our health check, and starts Redis.
func installArgoCD(ctx context.Context, hub *testenv.ControlPlane, version string) (*ArgoCD, error) {
	root, err := testenv.Root()
	if err != nil {
		return nil, err
	}
	a := &ArgoCD{Version: version, hub: hub, binary: filepath.Join(root, "bin", "argocd-"+version)}
	if _, err := os.Stat(a.binary); err != nil {
		return nil, fmt.Errorf("run 'make argocd' first: %w", err)
	}
	a.Source, err = sourceOf(ctx, a.binary)
	if err != nil {
		return nil, err
	}
	if err := a.installTools(); err != nil {
		return nil, err
	}

	if _, err := hub.Kubectl(ctx, "create", "--kustomize", filepath.Join(a.Source, "manifests", "crds")); err != nil {
		return nil, err
	}
	if err := hub.AwaitCRDs(ctx); err != nil {
		return nil, err
	}
	if err := hub.Apply(ctx, fmt.Sprintf(argoCDObjects, rand.Text()), "--namespace", testenv.ArgoCDNamespace); err != nil {
		return nil, err
	}
	if err := a.configure(ctx, "--patch-file=config/argocd/argocd-cm.yaml"); err != nil {
		return nil, err
	}
	a.redis, err = miniredis.Run()
	if err != nil {
		return nil, err
	}
	ctx, a.stopRequeuing = context.WithCancel(ctx)
	go wait.UntilWithContext(ctx, a.requeueInvalidSets, time.Second)
	return a, nil
}

// sourceOf returns the folder, in the module cache, of the very version that a binary was built from.
func sourceOf(ctx context.Context, binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMODCACHE: %w", err)
	}
	source := filepath.Join(strings.TrimSpace(string(cache)), info.Main.Path+"@"+info.Main.Version)
	if _, err := os.Stat(source); err != nil {
		return "", fmt.Errorf("the source of Argo CD is not in the module cache; delete %s and run 'make argocd': %w", binary, err)
	}
	return source, nil
}

// installTools provides the script that Argo CD's image has, and that its repo server runs for every commit.
func (a *ArgoCD) installTools() error {
	const name = "git-verify-wrapper.sh"
	script, err := os.ReadFile(filepath.Join(a.Source, "hack", name))
	if err != nil {
		return err
	}
	a.tools, err = os.MkdirTemp(a.hub.Dir, "tools-")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(a.tools, name), script, 0o700)
}

func (a *ArgoCD) configure(ctx context.Context, patch string) error {
	_, err := a.kubectl(ctx, "patch", "configmap", "argocd-cm", "--type=merge", patch)
	return err
}

func (a *ArgoCD) kubectl(ctx context.Context, args ...string) (string, error) {
	return a.hub.Kubectl(ctx, append(args, "--namespace", testenv.ArgoCDNamespace)...)
}
