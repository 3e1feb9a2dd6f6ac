package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StartControllers runs some of kube-controller-manager's controllers. The caller kills the process.
func (c *ControlPlane) StartControllers(names ...string) (*Process, error) {
	binary := filepath.Join(c.assets, "kube-controller-manager")
	if _, err := os.Stat(binary); err != nil {
		return nil, fmt.Errorf("%w; envtest's binaries lack it, so add it there from the Kubernetes release of the same version", err)
	}
	return StartProcess(exec.Command(binary, "--kubeconfig="+c.Kubeconfig,
		"--controllers="+strings.Join(names, ","), "--leader-elect=false", "--secure-port=0"), c.Dir)
}

// StartGarbageCollector runs Kubernetes' garbage collector and namespace controller, and waits until garbage is
// collected. Install CRDs first, as it looks for new ones only every 30 seconds. The caller kills the process.
func (c *ControlPlane) StartGarbageCollector(ctx context.Context) (*Process, error) {
	process, err := c.StartControllers("garbagecollector", "namespace")
	if err != nil {
		return nil, err
	}
	if err := c.awaitCollection(ctx); err != nil {
		process.Kill()
		return nil, process.failure(err)
	}
	return process, nil
}

// awaitCollection creates an object whose owner does not exist, and waits for it to go.
func (c *ControlPlane) awaitCollection(ctx context.Context) error {
	configMaps := c.Clientset.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	garbage, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		GenerateName:    "garbage-",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: "absent"}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return retry(ctx, func(ctx context.Context) error {
		if _, err := configMaps.Get(ctx, garbage.Name, metav1.GetOptions{}); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("no garbage is collected")
	})
}
