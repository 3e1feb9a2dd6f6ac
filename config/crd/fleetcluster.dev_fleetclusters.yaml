---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fleetclusters.fleetcluster.dev
spec:
  group: fleetcluster.dev
  names:
    kind: FleetCluster
    listKind: FleetClusterList
    plural: fleetclusters
    shortNames:
    - fc
    singular: fleetcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.server
      name: Server
      type: string
    - jsonPath: .status.conditions[?(@.type=="Reachable")].status
      name: Reachable
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.credentialsExpireAt
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FleetCluster keeps one cluster registered in Argo CD.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec declares the registration.
            properties:
              annotations:
                additionalProperties:
                  description: AnnotationValue is the value of an annotation.
                  maxLength: 65536
                  type: string
                description: annotations go on the Argo CD Secret. They win over the
                  inventory's and over annotationsFrom.
                maxProperties: 256
                type: object
                x-kubernetes-validations:
                - message: keys under fleetcluster.dev/ are set by the operator; remove
                    them
                  rule: self.all(k, !k.startsWith('fleetcluster.dev/'))
              annotationsFrom:
                description: |-
                  annotationsFrom takes annotations from ConfigMaps and Secrets in this namespace. A later entry wins, and all win over
                  the inventory. Everyone who may view the cluster in Argo CD can read these values.
                  An entry may give 256 keys and 64 KiB. Status has short hashes of the values, against which a guess can be tested.
                items:
                  description: AnnotationsSource is a ConfigMap or a Secret whose
                    keys become annotations, such as the outputs of Terraform.
                  properties:
                    configMapRef:
                      description: configMapRef names a ConfigMap in the FleetCluster's
                        namespace.
                      properties:
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    keys:
                      description: 'keys are those to take. Default: all of a ConfigMap''s.'
                      items:
                        description: DataKey is a key of a Secret or a ConfigMap.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    optional:
                      description: optional lets a new cluster be registered without
                        these values. One that it has had is still kept if it vanishes.
                      type: boolean
                    prefix:
                      description: prefix goes before each key.
                      maxLength: 316
                      pattern: ^([-a-z0-9.]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?$
                      type: string
                    secretRef:
                      description: secretRef names a Secret in the FleetCluster's
                        namespace. It needs keys.
                      properties:
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: set one of configMapRef and secretRef
                    rule: has(self.configMapRef) != has(self.secretRef)
                  - message: name the keys to take from a Secret, as annotations are
                      visible in Argo CD
                    rule: '!has(self.secretRef) || has(self.keys)'
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              argocdNamespace:
                description: |-
                  argocdNamespace picks the Argo CD, from the operator's --argocd-namespace. Default: the first.
                  It cannot be changed, added or removed later.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              auth:
                description: auth sets how Argo CD authenticates, in place of the
                  source's credential. It has one member.
                maxProperties: 1
                minProperties: 1
                properties:
                  aws:
                    description: aws has Argo CD authenticate to EKS with its own
                      AWS identity. The host must match --allow-cloud-auth.
                    properties:
                      clusterName:
                        description: clusterName is the cluster's name in EKS.
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                      profile:
                        description: profile is an AWS profile in Argo CD's pods.
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                      region:
                        description: 'region is the AWS region in which the token
                          is signed. It is never taken from the source. Default: that
                          of Argo CD''s pods.'
                        maxLength: 63
                        pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                        type: string
                      roleARN:
                        description: roleARN is a role for Argo CD to assume.
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                    type: object
                  azure:
                    description: azure has Argo CD authenticate to AKS with its own
                      workload identity. The host must match --allow-cloud-auth.
                    properties:
                      clientID:
                        description: 'clientID is the identity to authenticate as.
                          Default: that of Argo CD''s pods.'
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                      environment:
                        description: 'environment is the Azure cloud. Default: AzurePublicCloud.'
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                      serverID:
                        description: 'serverID is the application that the token is
                          for. Default: AKS''s.'
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                      tenantID:
                        description: 'tenantID is the identity''s tenant. Default:
                          that of Argo CD''s pods.'
                        maxLength: 2048
                        pattern: ^[A-Za-z0-9/][-A-Za-z0-9_+=,.@:/]*$
                        type: string
                    type: object
                  gcp:
                    description: gcp has Argo CD authenticate to GKE with its own
                      Google identity. The host must match --allow-cloud-auth.
                    type: object
                  none:
                    description: |-
                      none gives Argo CD no credential, for a proxy that knows its caller or for Amazon's managed Argo CD.
                      Argo CD may send its own token to such a server, so it must match --allow-cloud-auth.
                    type: object
                  serviceAccount:
                    description: |-
                      serviceAccount uses the source only to set up an account on the cluster. Argo CD gets that account's token.
                      The source must hold the permissions that it grants. An account is set up as soon as the source names a cluster,
                      even before a change of cluster is approved. If the source has gone when the FleetCluster is deleted, the account
                      removes itself, for which it briefly binds itself to cluster-admin where it has a role.
                    properties:
                      name:
                        description: 'name is the account''s name. Default: fleetcluster-<metadata.name>-<hash>.'
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      namespace:
                        description: 'namespace is an existing namespace for the account.
                          Default: kube-system.'
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      tokenLifetime:
                        description: 'tokenLifetime is how long each token is asked
                          to last. It is renewed at half of what the server grants.
                          Default: 24h.'
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be from 10m, the least that Kubernetes grants,
                            to 87600h
                          rule: duration(self) >= duration('10m') && duration(self)
                            <= duration('87600h')
                    type: object
                type: object
              clusterResources:
                description: clusterResources lets Argo CD manage cluster-scoped resources
                  although namespaces is set.
                type: boolean
              connection:
                description: connection overrides what the source says about reaching
                  the cluster.
                properties:
                  caData:
                    description: caData is the PEM bundle that signs the server's
                      certificate, in base64 as in a kubeconfig.
                    format: byte
                    maxLength: 131072
                    minLength: 1
                    type: string
                  disableCompression:
                    description: disableCompression asks the server for uncompressed
                      replies.
                    type: boolean
                  insecureSkipTLSVerify:
                    description: insecureSkipTLSVerify turns off the check of the
                      server's certificate. It needs --allow-insecure-tls.
                    type: boolean
                  noProxy:
                    description: noProxy drops the source's proxy-url.
                    type: boolean
                  proxyURL:
                    description: proxyURL is an http, https or socks5 proxy, without
                      a user or password.
                    maxLength: 2048
                    pattern: ^(https?|socks5)://[^/@?#\s]+/?$
                    type: string
                  server:
                    description: |-
                      server is the API server's https URL, without a user or password. A query is never sent, but tells clusters on one host apart.
                      For Amazon's managed Argo CD, it is the cluster's EKS ARN.
                    maxLength: 2048
                    pattern: ^(https://[^/@?#\s]+(/[^?#\s]*)?(\?[^#@\s]*)?|arn:aws[-a-z]*:eks:[-a-z0-9]+:[0-9]{12}:cluster/[A-Za-z0-9][-A-Za-z0-9_]*)$
                    type: string
                  tlsServerName:
                    description: tlsServerName is the name to expect in the server's
                      certificate, if not the URL's host.
                    maxLength: 253
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: caData and insecureSkipTLSVerify exclude each other; remove
                    one
                  rule: '!(has(self.caData) && has(self.insecureSkipTLSVerify) &&
                    self.insecureSkipTLSVerify)'
                - message: proxyURL and noProxy exclude each other; remove one
                  rule: '!(has(self.proxyURL) && has(self.noProxy) && self.noProxy)'
              context:
                description: 'context is the kubeconfig context to use. Default: current-context,
                  else the only context.'
                maxLength: 512
                minLength: 1
                type: string
              deletionPolicy:
                description: |-
                  deletionPolicy is what happens to the Argo CD Secret when the FleetCluster is deleted.
                  Default: Delete, but Orphan for Argo CD's own cluster.
                  Deleting the CRD orphans every Secret, whatever the policy.
                enum:
                - Delete
                - Orphan
                - WaitForApplications
                - Drain
                type: string
              drain:
                description: drain has Argo CD remove the workloads that were generated
                  for this cluster's labels.
                properties:
                  active:
                    description: active drains the cluster, which stays registered.
                      Unsetting it brings the labels back.
                    type: boolean
                  keepLabels:
                    description: 'keepLabels are globs of the label keys that stay,
                      here and under deletionPolicy: Drain. A * matches any text.'
                    items:
                      maxLength: 317
                      pattern: ^[-A-Za-z0-9_./*?]+$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
              expendable:
                description: |-
                  expendable lets removals from a test or preview cluster through at once, and keeps them out of the budget.
                  It takes effect once --removal-delay has passed with no removal waiting.
                type: boolean
              inCluster:
                description: |-
                  inCluster registers the cluster that Argo CD runs on, under Argo CD's own identity, so that it can carry labels.
                  The FleetCluster's namespace must be listed in --allow-in-cluster.
                type: boolean
              inventoryRef:
                description: inventoryRef names the cluster's inventory file and its
                  shared defaults, in ConfigMaps in this namespace.
                properties:
                  annotationsAt:
                    description: annotationsAt is the dotted path of a map whose keys
                      become annotations as they are, without that path.
                    maxLength: 253
                    pattern: ^[-A-Za-z0-9_]+(\.[-A-Za-z0-9_]+)*$
                    type: string
                  defaults:
                    description: |-
                      defaults are shared files. A later one wins, and the cluster's own file wins over all.
                      Maps merge, lists are replaced, and null unsets what an earlier file gave.
                    items:
                      description: InventoryLayer is a shared file of defaults, in
                        a ConfigMap.
                      properties:
                        key:
                          description: key holds the file. It may be left out if the
                            ConfigMap has one key.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        keyFrom:
                          description: |-
                            keyFrom is a label whose value picks the file: prod picks prod.yaml.
                            The label comes from the FleetCluster or from the cluster's own file, never from another layer.
                          maxLength: 317
                          minLength: 1
                          type: string
                        name:
                          description: name is the ConfigMap's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        optional:
                          description: optional lets a cluster do without this layer.
                            Once the layer has been used, its loss still removes nothing.
                          type: boolean
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: key and keyFrom exclude each other; remove one
                        rule: '!(has(self.key) && has(self.keyFrom))'
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  key:
                    description: key holds the file. It may be left out if the ConfigMap
                      has one key.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  labels:
                    description: labels are globs of the dotted paths that become
                      labels, besides those under themes and workloads.
                    items:
                      description: KeyGlob matches the keys of labels or annotations.
                        A * matches any text, and a ? any character.
                      maxLength: 317
                      pattern: ^[-A-Za-z0-9_./*?]+$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  labelsAt:
                    description: labelsAt is the dotted path of a map whose keys become
                      labels as they are, without that path.
                    maxLength: 253
                    pattern: ^[-A-Za-z0-9_]+(\.[-A-Za-z0-9_]+)*$
                    type: string
                  name:
                    description: name is the ConfigMap with the cluster's own file.
                      It may be left out if there are defaults.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set name, or defaults, or both
                  rule: has(self.name) || has(self.defaults) && size(self.defaults)
                    > 0
                - message: key picks a file in the ConfigMap that name gives; set
                    name, or remove key
                  rule: has(self.name) || !has(self.key)
              labels:
                additionalProperties:
                  description: LabelValue is the value of a label.
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: labels go on the Argo CD Secret. They win over the inventory's
                  and over metadata.labels.
                maxProperties: 256
                type: object
                x-kubernetes-validations:
                - message: argocd.argoproj.io/secret-type and keys under fleetcluster.dev/
                    are set by the operator; remove them
                  rule: self.all(k, !k.startsWith('fleetcluster.dev/') && k != 'argocd.argoproj.io/secret-type')
              name:
                description: |-
                  name is the cluster's name in Argo CD, fixed once registered.
                  Default: the inventory's cluster.name, else metadata.name (in-cluster for Argo CD's own cluster).
                maxLength: 253
                minLength: 1
                pattern: ^\S(.*\S)?$
                type: string
              namespaces:
                description: |-
                  namespaces limits Argo CD to these namespaces of the cluster. Default: all.
                  Like project and clusterResources, it does not change while the source has an error or a new connection is held.
                items:
                  description: NamespaceName is the name of a namespace.
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 512
                type: array
                x-kubernetes-list-type: set
              project:
                description: project adds the cluster to the destinations of this
                  AppProject.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              protected:
                description: protected makes every removal from this cluster wait
                  for approval, and counts an update of an Application that prunes
                  as one.
                type: boolean
              rotation:
                description: rotation says how new credentials are passed on.
                properties:
                  minInterval:
                    description: |-
                      minInterval is the least time between two credential writes. It never delays a change of server or CA,
                      nor the replacement of a credential that is rejected or near its expiry. Default: none.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30m or 12h
                      rule: duration(self) >= duration('0s')
                  skipCheck:
                    description: skipCheck writes a new connection without trying
                      it first, even over one that works.
                    type: boolean
                type: object
              secretRef:
                description: secretRef names the Secret that holds the cluster's kubeconfig
                  or connection details.
                properties:
                  key:
                    description: key holds the kubeconfig. It is detected when left
                      out.
                    maxLength: 253
                    pattern: ^[-._a-zA-Z0-9]+$
                    type: string
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: |-
                      namespace is the Secret's namespace. Default: the FleetCluster's. Another one must consent,
                      with the annotation fleetcluster.dev/allowed-namespaces on the Secret or on its Namespace.
                      Withdrawing consent stops rotation. Argo CD keeps the credential that it has.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              shard:
                description: shard pins the cluster to one application controller
                  shard. 0 differs from unset.
                format: int32
                minimum: 0
                type: integer
              suspend:
                description: suspend stops all writes but status, token renewal too.
                  Deletion still completes.
                type: boolean
              waves:
                description: |-
                  waves order the labels. Those of a wave are written once the Applications of the earlier waves are Synced and Healthy.
                  Other labels, and annotations, are written at once. A drain takes the waves off in reverse.
                items:
                  description: Wave is a group of labels that reach Argo CD together.
                  properties:
                    labels:
                      description: labels are globs of label keys. A key belongs to
                        the first wave that matches it. A * matches any text.
                      items:
                        maxLength: 317
                        pattern: ^[-A-Za-z0-9_./*?]+$
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - labels
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: set secretRef, or inCluster for the cluster that Argo CD runs
                on, or connection.server with a cloud login or none in auth
              rule: has(self.secretRef) || (has(self.inCluster) && self.inCluster)
                || (has(self.auth) && !has(self.auth.serviceAccount) && has(self.connection)
                && has(self.connection.server))
            - message: 'inCluster uses Argo CD''s own identity: remove secretRef,
                context, connection and auth'
              rule: '!(has(self.inCluster) && self.inCluster) || !(has(self.secretRef)
                || has(self.context) || has(self.connection) || has(self.auth))'
            - message: 'an EKS ARN is a server for Amazon''s managed Argo CD, which
                takes no credential; set auth: {none: {}}'
              rule: '!has(self.connection) || !has(self.connection.server) || !self.connection.server.startsWith(''arn:'')
                || has(self.auth) && has(self.auth.none)'
            - message: protected and expendable exclude each other; remove one
              rule: '!(has(self.protected) && self.protected && has(self.expendable)
                && self.expendable)'
            - fieldPath: .argocdNamespace
              message: cannot be changed, added or removed; create another FleetCluster
                for the other Argo CD
              rule: has(self.argocdNamespace) == has(oldSelf.argocdNamespace) && (!has(self.argocdNamespace)
                || self.argocdNamespace == oldSelf.argocdNamespace)
          status:
            default:
              observedGeneration: -1
            description: status is what the operator last saw.
            properties:
              annotationsHash:
                description: annotationsHash is a short hash of the other annotations
                  that the operator has written. It tells a repair from an update.
                maxLength: 16
                type: string
              argocdSecretRef:
                description: argocdSecretRef is the Argo CD Secret, or the last one
                  while it is being repaired or removed.
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: namespace is Argo CD's namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  uid:
                    description: uid proves ownership when Argo CD has wiped the Secret's
                      annotations. It is absent once the Secret is.
                    maxLength: 64
                    type: string
                required:
                - name
                - namespace
                type: object
              authType:
                description: authType is how Argo CD authenticates.
                maxLength: 32
                type: string
              conditions:
                description: conditions are Ready, Registered, Reachable, WorkloadsReady,
                  Drained and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connection:
                description: connection is what checks have shown. It is absent while
                  probing is off.
                properties:
                  answered:
                    description: answered is whether the server has ever replied to
                      a probe, if only with a refusal.
                    type: boolean
                  editedAt:
                    description: editedAt is when someone else put another credential
                      in the Argo CD Secret, until the source's replaces it.
                    format: date-time
                    type: string
                  otherCluster:
                    description: otherCluster is set while the connection on offer
                      leads to another cluster. It is a short hash of that server,
                      its CA and its UID.
                    maxLength: 16
                    type: string
                  overrides:
                    description: overrides are the fields of spec.connection that
                      went into that connection.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: set
                  rejectedCredential:
                    description: |-
                      rejectedCredential is set while the credential on offer is one that the cluster has rejected.
                      It is a short keyed hash, which tells that credential from the next and reveals nothing of it.
                    maxLength: 16
                    type: string
                  silentSince:
                    description: silentSince is since when it has not. It is absent
                      while most other clusters are silent too.
                    format: date-time
                    type: string
                  unansweredSince:
                    description: unansweredSince is since when a new connection has
                      been held for want of a verdict.
                    format: date-time
                    type: string
                  verified:
                    description: verified is whether the connection that Argo CD holds
                      has ever worked from the operator.
                    type: boolean
                type: object
              credentialsExpireAt:
                description: credentialsExpireAt is when the credential that Argo
                  CD holds expires, if it has an expiry.
                format: date-time
                type: string
              expendableSince:
                description: expendableSince is since when spec.expendable has been
                  set with no removal waiting, until it takes effect.
                format: date-time
                type: string
              foreignInventory:
                description: foreignInventory is the inventory's cluster.name while
                  that is another cluster's, and its labels are not taken.
                maxLength: 253
                type: string
              inventoryFiles:
                description: inventoryFiles do the same for each file of an inventory
                  that has defaults, labelsAt or annotationsAt.
                items:
                  description: InventoryFile is what a file of the inventory last
                    had. It tells a file that was cut or lost from one that was edited.
                  properties:
                    configMap:
                      description: configMap is the name in the entry of defaults.
                        It is empty for the cluster's own file.
                      maxLength: 253
                      type: string
                    key:
                      description: key holds the layer.
                      maxLength: 253
                      type: string
                    keyFrom:
                      description: keyFrom is the label that picks the layer.
                      maxLength: 317
                      type: string
                    missing:
                      description: missing is whether the cluster did without this
                        optional layer.
                      type: boolean
                    sections:
                      description: |-
                        sections are those that gave labels or, with defaults, any top-level map. The maps of bare keys are
                        listed as inventoryRef.labelsAt and inventoryRef.annotationsAt.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                    unsets:
                      description: unsets are the sections that had a null, whose
                        loss can also bring a key back.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                  type: object
                maxItems: 17
                type: array
                x-kubernetes-list-type: atomic
              inventorySections:
                description: |-
                  inventorySections are the sections of the inventory that gave labels. They are kept here so that
                  a truncated file is still noticed when the Argo CD Secret has to be recreated.
                items:
                  maxLength: 63
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: set
              kubernetesVersion:
                description: kubernetesVersion is the cluster's version, as last seen
                  by a probe.
                maxLength: 64
                type: string
              lastRotationTime:
                description: lastRotationTime is when a credential was last written
                  to the Argo CD Secret.
                format: date-time
                type: string
              name:
                description: name is the cluster's name in Argo CD.
                maxLength: 253
                type: string
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes, or -1 until the operator has seen the FleetCluster.
                format: int64
                type: integer
              outputs:
                description: outputs do the same for each entry of annotationsFrom.
                items:
                  description: OutputsStatus is what one entry of annotationsFrom
                    has given. It has keys, and no values.
                  properties:
                    annotations:
                      description: annotations are those that it gave.
                      items:
                        maxLength: 317
                        type: string
                      maxItems: 1024
                      type: array
                      x-kubernetes-list-type: atomic
                    configMap:
                      description: configMap is the entry's ConfigMap, if it has one.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    prefix:
                      description: prefix is the entry's prefix.
                      maxLength: 316
                      type: string
                    secret:
                      description: secret is the entry's Secret, if it has one.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              removal:
                description: removal is the one that waits, if any does.
                properties:
                  applications:
                    description: applications are those at stake, each with what becomes
                      of it. A long list is cut.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  budget:
                    description: budget is the one that it exceeds, while the state
                      is OverBudget.
                    properties:
                      limit:
                        description: 'limit is the operator''s --removal-budget: a
                          number of clusters, or a percentage.'
                        maxLength: 32
                        type: string
                      window:
                        description: window is its --removal-window.
                        maxLength: 32
                        type: string
                    required:
                    - limit
                    - window
                    type: object
                  changes:
                    description: changes say what waits, such as "label env is dropped".
                      A long list is cut.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  dueAt:
                    description: dueAt is when it goes ahead, while the state is Pending.
                      After a restart of the operator, it goes ahead later.
                    format: date-time
                    type: string
                  id:
                    description: id names this change, this once. The annotation fleetcluster.dev/approve-removal
                      with this value approves it.
                    maxLength: 64
                    type: string
                  keptLabels:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: keptLabels are the labels that the removal would
                      drop or change. They are put back if the Argo CD Secret has
                      to be recreated.
                    maxProperties: 1024
                    type: object
                  kinds:
                    description: 'kinds are the kinds of change that wait: Register,
                      Unregister, Drain, Cluster, Server, Project, Label or Annotation.'
                    items:
                      description: RemovalKind is a kind of change that a removal
                        makes.
                      maxLength: 32
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: set
                  since:
                    description: since is when the operator first saw it.
                    format: date-time
                    type: string
                  state:
                    description: state is what the removal waits for.
                    maxLength: 32
                    type: string
                  unrestorable:
                    description: |-
                      unrestorable is a short hash of the new annotations, server and project, if the removal changes any of those.
                      An Argo CD Secret that is deleted meanwhile is not recreated with them until the removal may go ahead.
                    maxLength: 16
                    type: string
                required:
                - id
                - state
                type: object
              server:
                description: server is the URL that Argo CD knows the cluster by.
                maxLength: 2048
                type: string
              serviceAccounts:
                description: serviceAccounts are the accounts that the operator keeps
                  on the cluster, or has yet to remove.
                items:
                  description: ServiceAccountReference identifies a service account
                    on a fleet cluster.
                  properties:
                    name:
                      description: name is the account's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    namespace:
                      description: namespace is the account's namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              unprotectedSince:
                description: unprotectedSince is since when spec.protected has been
                  unset with no removal waiting, until protection ends.
                format: date-time
                type: string
              updates:
                description: updates are this cluster's part in the rollouts that
                  are under way.
                items:
                  description: Update is a cluster's part in the rollout of one ApplicationSet.
                    It is there for as long as the rollout lasts.
                  properties:
                    accepted:
                      description: accepted are the bad results that a person has
                        approved for the rest of the rollout.
                      items:
                        description: UpdateResult is one way in which an update has
                          turned out badly.
                        properties:
                          cause:
                            description: cause is SyncFailed, Degraded, Pruned or
                              TimedOut.
                            maxLength: 32
                            type: string
                          kind:
                            description: kind is that of the resources which were
                              pruned, such as StatefulSet.apps.
                            maxLength: 317
                            type: string
                        required:
                        - cause
                        type: object
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    applicationSet:
                      description: applicationSet is the set's namespace/name.
                      maxLength: 317
                      type: string
                    rolloutSince:
                      description: rolloutSince is when the rollout began. It begins
                        anew with a change that comes after an update has had a result.
                      format: date-time
                      type: string
                    started:
                      description: started is the update that was written last.
                      properties:
                        applications:
                          description: applications are those that it alters and those
                            that they deploy, as they were before it.
                          items:
                            description: UpdatedApplication is an Application as it
                              was before an update.
                            properties:
                              id:
                                description: id is a short hash of its namespace and
                                  its whole name.
                                maxLength: 16
                                type: string
                              lastSync:
                                description: lastSync is a short hash of its last
                                  sync.
                                maxLength: 16
                                type: string
                              mayStay:
                                description: mayStay is whether the update may leave
                                  it as it is, which could not be evaluated.
                                type: boolean
                              mustSettle:
                                description: mustSettle is whether it has to be Synced
                                  and Healthy after the update. It is false if the
                                  cluster was unreachable, or it was unwell.
                                type: boolean
                              name:
                                description: name is the Application's. A part that
                                  came from a Secret is hidden.
                                maxLength: 253
                                type: string
                              outdatedSpecs:
                                description: |-
                                  outdatedSpecs are short hashes of the sources and destinations that it has while the update has not reached it.
                                  They are absent for an Application that another one deploys.
                                items:
                                  maxLength: 16
                                  type: string
                                maxItems: 2
                                type: array
                                x-kubernetes-list-type: atomic
                              resources:
                                description: resources has, by kind, short hashes
                                  of what it had deployed. They show a prune even
                                  if a later sync has replaced its result.
                                maxLength: 32768
                                type: string
                              wasFailing:
                                description: wasFailing is whether it was Degraded,
                                  or could not be synced.
                                type: boolean
                              wasHealthy:
                                description: wasHealthy is whether it was Healthy.
                                type: boolean
                            required:
                            - id
                            - name
                            type: object
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        change:
                          description: change is a short hash of the new values.
                          maxLength: 16
                          type: string
                        failure:
                          description: failure is how it has turned out badly.
                          properties:
                            cluster:
                              description: cluster is the namespace/name of the FleetCluster
                                where it went wrong.
                              maxLength: 317
                              type: string
                            id:
                              description: id names it, this once. The annotation
                                fleetcluster.dev/approve-removal with this value accepts
                                its results.
                              maxLength: 64
                              type: string
                            message:
                              description: message says that, such as "Application
                                web-dev has become Degraded".
                              maxLength: 1024
                              type: string
                            results:
                              description: results are what went wrong.
                              items:
                                description: UpdateResult is one way in which an update
                                  has turned out badly.
                                properties:
                                  cause:
                                    description: cause is SyncFailed, Degraded, Pruned
                                      or TimedOut.
                                    maxLength: 32
                                    type: string
                                  kind:
                                    description: kind is that of the resources which
                                      were pruned, such as StatefulSet.apps.
                                    maxLength: 317
                                    type: string
                                required:
                                - cause
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cluster
                          - id
                          - message
                          - results
                          type: object
                        followsFailure:
                          description: followsFailure is whether the failure is that
                            of the update before it.
                          type: boolean
                        hasSecretValues:
                          description: hasSecretValues is whether the cluster had
                            annotations from a Secret. Then what is pruned is not
                            named, as a name may have an old value in it.
                          type: boolean
                        outOfTurn:
                          description: outOfTurn is true of an update that did not
                            have to wait. It vouches only for the same change on other
                            clusters.
                          type: boolean
                        previous:
                          description: previous is the same for the values before
                            it, the oldest first, but for any that turned out badly.
                            A change to those is a revert.
                          items:
                            maxLength: 16
                            type: string
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        repairs:
                          description: repairs is true of an update that reverts another,
                            or follows one that turned out badly. It may prune what
                            that added.
                          type: boolean
                        reverts:
                          description: reverts is whether it is one.
                          type: boolean
                        rolloutSince:
                          description: rolloutSince tells in which rollout it had
                            its turn.
                          format: date-time
                          type: string
                        since:
                          description: since is when it was written.
                          format: date-time
                          type: string
                        state:
                          description: state is how far it has come.
                          maxLength: 32
                          type: string
                      required:
                      - change
                      - rolloutSince
                      - since
                      - state
                      type: object
                    waiting:
                      description: waiting is the update that has yet to be written
                        to the Argo CD Secret.
                      properties:
                        change:
                          description: change is a short hash of the new values. status.waitingKeys
                            has their keys.
                          maxLength: 16
                          type: string
                        heldBy:
                          description: heldBy is the update that has turned out badly,
                            if one holds this.
                          properties:
                            cluster:
                              description: cluster is the namespace/name of the FleetCluster
                                where it went wrong.
                              maxLength: 317
                              type: string
                            id:
                              description: id names it, this once. The annotation
                                fleetcluster.dev/approve-removal with this value accepts
                                its results.
                              maxLength: 64
                              type: string
                            message:
                              description: message says that, such as "Application
                                web-dev has become Degraded".
                              maxLength: 1024
                              type: string
                            results:
                              description: results are what went wrong.
                              items:
                                description: UpdateResult is one way in which an update
                                  has turned out badly.
                                properties:
                                  cause:
                                    description: cause is SyncFailed, Degraded, Pruned
                                      or TimedOut.
                                    maxLength: 32
                                    type: string
                                  kind:
                                    description: kind is that of the resources which
                                      were pruned, such as StatefulSet.apps.
                                    maxLength: 317
                                    type: string
                                required:
                                - cause
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cluster
                          - id
                          - message
                          - results
                          type: object
                        turn:
                          description: turn is there once it may be written. It is
                            stored before the write, so that no restart misses an
                            update.
                          properties:
                            applications:
                              description: applications are those that it alters and
                                those that they deploy.
                              items:
                                description: UpdatedApplication is an Application
                                  as it was before an update.
                                properties:
                                  id:
                                    description: id is a short hash of its namespace
                                      and its whole name.
                                    maxLength: 16
                                    type: string
                                  lastSync:
                                    description: lastSync is a short hash of its last
                                      sync.
                                    maxLength: 16
                                    type: string
                                  mayStay:
                                    description: mayStay is whether the update may
                                      leave it as it is, which could not be evaluated.
                                    type: boolean
                                  mustSettle:
                                    description: mustSettle is whether it has to be
                                      Synced and Healthy after the update. It is false
                                      if the cluster was unreachable, or it was unwell.
                                    type: boolean
                                  name:
                                    description: name is the Application's. A part
                                      that came from a Secret is hidden.
                                    maxLength: 253
                                    type: string
                                  outdatedSpecs:
                                    description: |-
                                      outdatedSpecs are short hashes of the sources and destinations that it has while the update has not reached it.
                                      They are absent for an Application that another one deploys.
                                    items:
                                      maxLength: 16
                                      type: string
                                    maxItems: 2
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  resources:
                                    description: resources has, by kind, short hashes
                                      of what it had deployed. They show a prune even
                                      if a later sync has replaced its result.
                                    maxLength: 32768
                                    type: string
                                  wasFailing:
                                    description: wasFailing is whether it was Degraded,
                                      or could not be synced.
                                    type: boolean
                                  wasHealthy:
                                    description: wasHealthy is whether it was Healthy.
                                    type: boolean
                                required:
                                - id
                                - name
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            hasSecretValues:
                              description: hasSecretValues is whether the cluster
                                has annotations from a Secret.
                              type: boolean
                            outOfTurn:
                              description: outOfTurn is true of an update that did
                                not have to wait.
                              type: boolean
                            previous:
                              description: previous is a short hash of the values
                                that it replaces.
                              maxLength: 16
                              type: string
                            reverts:
                              description: reverts is true of an update that goes
                                back to earlier values.
                              type: boolean
                            rolloutSince:
                              description: rolloutSince tells in which rollout.
                              format: date-time
                              type: string
                            since:
                              description: since is when that was.
                              format: date-time
                              type: string
                          required:
                          - previous
                          - rolloutSince
                          - since
                          type: object
                      required:
                      - change
                      type: object
                  required:
                  - applicationSet
                  - rolloutSince
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - applicationSet
                x-kubernetes-list-type: map
              waitingKeys:
                description: waitingKeys are the labels and annotations whose changes
                  wait with an update.
                items:
                  description: WaitingKey is a label or an annotation whose change
                    waits with an update.
                  properties:
                    added:
                      description: added is whether Argo CD does not have the key
                        yet.
                      type: boolean
                    annotation:
                      description: annotation is false for a label.
                      type: boolean
                    change:
                      description: change is that of the update.
                      maxLength: 16
                      type: string
                    kept:
                      description: |-
                        kept is the value that Argo CD has. It is put back if the Argo CD Secret has to be recreated.
                        It is absent for a value that is long, or came from a Secret.
                      maxLength: 4096
                      type: string
                    key:
                      description: key is the label's or the annotation's.
                      maxLength: 317
                      type: string
                  required:
                  - change
                  - key
                  type: object
                maxItems: 4096
                type: array
                x-kubernetes-list-type: atomic
              waitingSince:
                description: |-
                  waitingSince is when the operator began to wait for Argo CD to remove the Applications
                  that it generated for an earlier registration of this server.
                format: date-time
                type: string
              waits:
                description: waits are the steps that are not taken because it is
                  not known that they are safe.
                items:
                  description: Wait is a step that is not taken because it is not
                    known to be safe. Time never ends it.
                  properties:
                    approved:
                      description: approved is whether a person has ended it, while
                        its step has yet to be taken.
                      type: boolean
                    id:
                      description: id names this wait, this once. The annotation fleetcluster.dev/approve-removal
                        with this value ends it.
                      maxLength: 64
                      type: string
                    message:
                      description: message says what is waited for.
                      maxLength: 1024
                      type: string
                    stalled:
                      description: stalled is whether it has lasted so long that a
                        person should look.
                      type: boolean
                    step:
                      description: step is what an approval lets the operator do.
                      maxLength: 32
                      type: string
                  required:
                  - id
                  - message
                  - step
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              waves:
                description: waves is how far spec.waves have come.
                properties:
                  heldBack:
                    description: heldBack are the keys of the labels that wait for
                      an earlier wave.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 4096
                    type: array
                    x-kubernetes-list-type: set
                  new:
                    description: new is true until a new cluster has had all its waves.
                      Until then, they wait for no rollout.
                    type: boolean
                  readyFor:
                    description: readyFor is a short hash of the waves and their labels,
                      once WorkloadsReady is true of them.
                    maxLength: 16
                    type: string
                  written:
                    description: written are the keys of the waves' labels that Argo
                      CD has. They do not wait again if its Secret is recreated.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 4096
                    type: array
                    x-kubernetes-list-type: set
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.name
          message: is fixed once registered, as a rename can make Argo CD delete workloads;
            keep the name in status.name
          rule: '!has(self.spec.name) || !has(oldSelf.status) || !has(oldSelf.status.name)
            || self.spec.name == oldSelf.status.name || (has(oldSelf.spec.name) &&
            self.spec.name == oldSelf.spec.name)'
    served: true
    storage: true
    subresources:
      status: {}
