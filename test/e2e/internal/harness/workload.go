package harness

import "fmt"

// Workload returns a folder, named for the workload, with one ConfigMap of that name.
func Workload(name, revision string) Files {
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {revision: %q}\n"
	return Files{name + "/configmap.yaml": fmt.Sprintf(configMap, name, revision)}
}

// ApplicationSet returns one that deploys a Workload to each cluster labelled workloads.<name>=deployed.
func ApplicationSet(name, namespace, repoURL string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {namespace: argocd, name: %[1]s}
spec:
  generators:
    - clusters:
        selector:
          matchLabels: {workloads.%[1]s: deployed}
  template:
    metadata:
      name: "%[1]s-{{name}}"
      # A bare API server collects no garbage, which foreground deletion would wait for.
      finalizers: [resources-finalizer.argocd.argoproj.io/background]
    spec:
      project: default
      source: {repoURL: %[3]q, path: %[1]s}
      destination: {server: "{{server}}", namespace: %[2]s}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
`, name, namespace, repoURL)
}
