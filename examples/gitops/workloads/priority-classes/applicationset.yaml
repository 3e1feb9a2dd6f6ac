apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: priority-classes
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - clusters:
      selector:
        matchLabels:
          workloads.priority-classes: deployed
  template:
    metadata:
      name: 'priority-classes-{{ .nameNormalized }}'
      # Opting out deletes the Application, and by this finalizer its workload.
      finalizers: [resources-finalizer.argocd.argoproj.io/background]
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform.git
        targetRevision: '{{ index .metadata.annotations "config.revision" | default "HEAD" }}'
        path: workloads/priority-classes/manifests
      destination:
        name: '{{ .name }}' # by name, so that it follows a change of address
        namespace: default
      syncPolicy:
        automated: {prune: true, selfHeal: true}
