# The part of provider-civo's schema that examples/crossplane uses: names, types and required fields.
# Source: https://github.com/crossplane-contrib/provider-civo, package/crds/cluster.civo.crossplane.io_civokubernetes.yaml,
# commit 028ca91f17f2e0ceb2841bd03484bf0808774550. Apache License 2.0.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: civokubernetes.cluster.civo.crossplane.io
spec:
  group: cluster.civo.crossplane.io
  names: {kind: CivoKubernetes, plural: civokubernetes}
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [connectionDetails, name, pools]
            properties:
              name: {type: string}
              version: {type: string}
              pools:
                type: array
                items:
                  type: object
                  properties: {id: {type: string}, count: {type: integer}, size: {type: string}}
              connectionDetails:
                type: object
                required: [connectionSecretNamePrefix, connectionSecretNamespace]
                properties: {connectionSecretNamePrefix: {type: string}, connectionSecretNamespace: {type: string}}
              writeConnectionSecretToRef:
                type: object
                required: [name, namespace]
                properties: {name: {type: string}, namespace: {type: string}}
