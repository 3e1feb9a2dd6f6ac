package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// WatchFilter is the label without which Cluster API's controllers leave an object alone.
const WatchFilter = "cluster.x-k8s.io/watch-filter: e2e"

// StartClusterAPI installs Cluster API's CRDs on the hub, and runs its core controllers. The caller kills the process.
func (w *World) StartClusterAPI(ctx context.Context) (*testenv.Process, error) {
	cmd, certDir, err := w.installProducer(ctx, "cluster-api", "sigs.k8s.io/cluster-api", "config/crd/bases")
	if err != nil {
		return nil, err
	}
	free, err := testenv.FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	cmd.Args = append(cmd.Args,
		"--health-addr="+free[0], "--diagnostics-address="+free[1], "--insecure-diagnostics",
		"--webhook-port="+portOf(free[2]), "--webhook-cert-dir="+certDir, "--watch-filter=e2e",
		"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
	)
	return w.startProducer(ctx, cmd, "http://"+free[0]+"/readyz")
}

const providerConfig = `
apiVersion: kubernetes.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials: {source: Filesystem, fs: {path: %q}}
`

// StartProviderKubernetes runs Crossplane's provider-kubernetes on the hub, without Crossplane's core.
// Its Objects are made on target. The caller kills the process.
func (w *World) StartProviderKubernetes(ctx context.Context, target *testenv.ControlPlane) (*testenv.Process, error) {
	cmd, certDir, err := w.installProducer(ctx, "provider-kubernetes", "github.com/crossplane-contrib/provider-kubernetes", "package/crds")
	if err != nil {
		return nil, err
	}
	if err := w.Hub.Apply(ctx, fmt.Sprintf(providerConfig, target.Kubeconfig)); err != nil {
		return nil, err
	}
	cmd.Args, cmd.Env = append(cmd.Args, "--poll=1s"), append(cmd.Env, "TLS_SERVER_CERTS_DIR="+certDir)
	// It has no flag for its listeners, which the sandbox confines.
	return w.startProducer(ctx, cmd, "http://127.0.0.1:8080/metrics")
}

// installProducer installs the CRDs of the version that hack/<name> pins. It returns a command for bin/<name>,
// and a folder with a certificate for its webhooks, which nothing calls.
func (w *World) installProducer(ctx context.Context, name, module, crds string) (cmd *exec.Cmd, certDir string, err error) {
	root, err := testenv.Root()
	if err != nil {
		return nil, "", err
	}
	binary := filepath.Join(root, "bin", name)
	if _, err := os.Stat(binary); err != nil {
		return nil, "", fmt.Errorf("run 'make producers' first: %w", err)
	}
	out, err := exec.CommandContext(ctx, "go", "-C", filepath.Join(root, "hack", name), "list", "-m", "-f={{.Dir}}", module).Output()
	source := strings.TrimSpace(string(out))
	if err != nil || source == "" {
		return nil, "", errors.Join(fmt.Errorf("%s is not in the module cache; delete %s and run 'make producers'", module, binary), err)
	}
	if err := w.installCRDs(ctx, filepath.Join(source, crds)); err != nil {
		return nil, "", err
	}
	certDir, err = os.MkdirTemp(w.Hub.Dir, name+"-")
	if err != nil {
		return nil, "", err
	}
	cmd = exec.Command(binary)
	cmd.Env = []string{"KUBECONFIG=" + w.Hub.Kubeconfig}
	_, err = writeCA(certDir)
	return cmd, certDir, err
}

// installCRDs leaves out conversion, whose webhook only a package manager would give an address.
func (w *World) installCRDs(ctx context.Context, dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var manifests []string
	for _, file := range files {
		manifest, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return err
		}
		var crd unstructured.Unstructured
		if err := yaml.Unmarshal(manifest, &crd); err != nil {
			return err
		}
		unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
		manifest, err = crd.MarshalJSON()
		if err != nil {
			return err
		}
		manifests = append(manifests, string(manifest))
	}
	if err := w.Hub.Apply(ctx, strings.Join(manifests, "\n---\n"), "--server-side"); err != nil {
		return err
	}
	return w.Hub.AwaitCRDs(ctx)
}

func (w *World) startProducer(ctx context.Context, cmd *exec.Cmd, readyURL string) (*testenv.Process, error) {
	process, err := testenv.StartProcess(cmd, w.Hub.Dir)
	if err != nil {
		return nil, err
	}
	if err := process.WaitFor(ctx, http.DefaultClient, readyURL); err != nil {
		process.Kill()
		return nil, err
	}
	return process, nil
}
