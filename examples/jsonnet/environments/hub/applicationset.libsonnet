// Renders environments/workloads once per cluster, with the cluster's name and labels as top-level arguments.
{
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  metadata: { namespace: 'argocd', name: 'cluster-info' },
  spec: {
    goTemplate: true,
    goTemplateOptions: ['missingkey=error'],
    generators: [{ clusters: { selector: { matchLabels: { 'workloads.cluster-info': 'deployed' } } } }],
    template: {
      metadata: {
        name: 'cluster-info-{{ .nameNormalized }}',
        finalizers: ['resources-finalizer.argocd.argoproj.io/background'],
      },
      spec: {
        project: 'default',
        source: {
          repoURL: 'https://git.example.com/platform.git',
          targetRevision: 'HEAD',
          path: 'environments/workloads',
          directory: {
            include: 'main.jsonnet',  // spec.json is for Tanka, and no manifest
            jsonnet: {
              libs: ['lib'],
              tlas: [
                { name: 'name', value: '{{ .name }}' },
                { name: 'labels', value: '{{ toJson .metadata.labels }}', code: true },
              ],
            },
          },
        },
        destination: { name: '{{ .name }}', namespace: 'default' },
        syncPolicy: { automated: { prune: true, selfHeal: true } },
      },
    },
  },
}
