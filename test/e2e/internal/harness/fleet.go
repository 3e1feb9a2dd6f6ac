package harness

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Fleet is clusters that take the version of one service from shared defaults.
// Each is an address of East, and a namespace there of its own name.
type Fleet struct {
	// Service also names the ApplicationSet, and the ConfigMap with the defaults.
	Service  string
	Clusters []string

	world       *World
	relays      []*testenv.Relay
	controllers *testenv.Process
}

// NewFleet returns one with nothing in it. The caller starts it, and closes it.
func (w *World) NewFleet(service string) *Fleet { return &Fleet{Service: service, world: w} }

// Start offers the service at its first version, and gives some clusters their sources. It declares no FleetCluster.
func (f *Fleet) Start(ctx context.Context, clusters ...string) (err error) {
	f.controllers, err = StartServiceControllers(f.world.East)
	if err != nil {
		return err
	}
	if err := f.world.ReleaseService(ctx, f.Service); err != nil {
		return err
	}
	if err := f.world.Hub.Apply(ctx, VersionedSet(f.Service, f.world.Repo.URL)); err != nil {
		return err
	}
	for _, name := range clusters {
		if err := f.add(ctx, name); err != nil {
			return err
		}
	}
	return f.SetVersion(ctx, FirstVersion)
}

func (f *Fleet) add(ctx context.Context, name string) error {
	plane := f.world.East
	relay, err := plane.NewRelay()
	if err != nil {
		return err
	}
	f.relays = append(f.relays, relay)
	f.Clusters = append(f.Clusters, name)
	if err := plane.CreateNamespace(ctx, name); err != nil {
		return err
	}
	pair, err := plane.ClientCertificate(name, testenv.AdminGroup)
	if err != nil {
		return err
	}
	kubeconfig, err := plane.CertificateKubeconfig(pair)
	if err != nil {
		return err
	}
	return f.world.Hub.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: FleetNamespace, Name: name},
		StringData: map[string]string{"kubeconfig": strings.ReplaceAll(string(kubeconfig), plane.Server, relay.Server)},
	})
}

// Manifest returns a cluster's FleetCluster. More of its spec can be appended.
func (f *Fleet) Manifest(cluster string) string {
	return fmt.Sprintf(`apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  secretRef: {name: %[2]s}
  namespaces: [%[2]s]
  inventoryRef: {defaults: [{name: %[3]s}]}
`, FleetNamespace, cluster, f.Service)
}

// Declare applies the Manifest of some clusters.
func (f *Fleet) Declare(ctx context.Context, clusters ...string) error {
	var manifests []string
	for _, cluster := range clusters {
		manifests = append(manifests, f.Manifest(cluster))
	}
	return f.world.Hub.Apply(ctx, strings.Join(manifests, "---\n"))
}

// Defaults returns the shared file, with a version.
func (f *Fleet) Defaults(version string) string {
	return fmt.Sprintf("workloads: {%s: %s}\n", f.Service, version)
}

// DefaultsManifest returns the ConfigMap that holds a shared file.
func (f *Fleet) DefaultsManifest(file string) string {
	const configMap = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {all.yaml: %q}}"
	return fmt.Sprintf(configMap, FleetNamespace, f.Service, file)
}

// SetVersion changes the one line that gives every cluster its version.
func (f *Fleet) SetVersion(ctx context.Context, version string) error {
	return f.world.Hub.Apply(ctx, f.DefaultsManifest(f.Defaults(version)))
}

// Close ends what Start has started.
func (f *Fleet) Close() {
	for _, relay := range f.relays {
		relay.Close()
	}
	if f.controllers != nil {
		f.controllers.Kill()
	}
}
