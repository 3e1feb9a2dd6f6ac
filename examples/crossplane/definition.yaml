apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: managedclusters.platform.example.com
spec:
  group: platform.example.com
  names: {kind: ManagedCluster, plural: managedclusters}
  scope: Cluster # as the provider's own resources are
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [environment, version, nodes, nodeSize]
            properties:
              environment: {type: string, enum: [production, staging]}
              version: {type: string}
              nodes: {type: integer, minimum: 1}
              nodeSize: {type: string}
              workloads:
                description: Each becomes a label workloads.NAME=deployed, for ApplicationSets to select.
                type: array
                x-kubernetes-list-type: set
                items: {type: string, maxLength: 53, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
