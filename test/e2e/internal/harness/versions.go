package harness

import (
	"context"
	"fmt"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// The versions of a service, which has a Deployment, a ConfigMap named for the version, and a StatefulSet as its database.
const (
	// FirstVersion and GoodVersion become Healthy.
	FirstVersion = "v1"
	GoodVersion  = "v2"
	// UnhealthyVersion asks for a pod, which never starts here. So its Deployment misses its deadline.
	UnhealthyVersion = "v3"
	// PruningVersion has no database.
	PruningVersion = "v4"
	// InvalidVersion has a Deployment that the API server refuses.
	InvalidVersion = "v5"
)

const (
	serviceDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[3]d
  progressDeadlineSeconds: 1
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: main, image: "example.com/%[1]s:%[2]s"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: %[1]s-%[2]s}
`
	serviceDatabase = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s-database}
spec:
  replicas: 0
  selector: {matchLabels: {app: %[1]s-database}}
  template:
    metadata: {labels: {app: %[1]s-database}}
    spec: {containers: [{name: main, image: example.com/database}]}
`
)

// Service returns a folder, named for the service, at one of its versions.
func Service(name, version string) Files {
	replicas := map[string]int{UnhealthyVersion: 1, InvalidVersion: -1}[version]
	database := fmt.Sprintf(serviceDatabase, name)
	if version == PruningVersion {
		database = ""
	}
	return Files{
		name + "/deployment.yaml": fmt.Sprintf(serviceDeployment, name, version, replicas),
		name + "/database.yaml":   database,
	}
}

// ReleaseService commits each version of a service, under the tag <name>-<version>.
func (w *World) ReleaseService(ctx context.Context, name string) error {
	for _, version := range []string{FirstVersion, GoodVersion, UnhealthyVersion, PruningVersion, InvalidVersion} {
		if err := w.Repo.commit(ctx, Service(name, version)); err != nil {
			return err
		}
		if err := w.Repo.git(ctx, "tag", name+"-"+version); err != nil {
			return err
		}
	}
	return w.ArgoCD.Refresh(ctx)
}

// StartServiceControllers runs the controllers that give a service its health. The caller kills the process.
func StartServiceControllers(plane *testenv.ControlPlane) (*testenv.Process, error) {
	return plane.StartControllers("deployment", "statefulset")
}

// VersionedSet returns an ApplicationSet that deploys a service at the version in the label workloads.<name>.
// Each cluster gets it in the namespace of the cluster's name.
func VersionedSet(name, repoURL string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators:
    - clusters:
        selector:
          matchExpressions: [{key: workloads.%[1]s, operator: Exists}]
  template:
    metadata: {name: "%[1]s-{{name}}"}
    spec:
      project: default
      source:
        repoURL: %[2]q
        path: %[1]s
        targetRevision: "%[1]s-{{metadata.labels.workloads.%[1]s}}"
      destination: {server: "{{server}}", namespace: "{{name}}"}
      syncPolicy:
        automated: {prune: true}
`, name, repoURL)
}
