---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fleetclustersets.fleetcluster.dev
spec:
  group: fleetcluster.dev
  names:
    kind: FleetClusterSet
    listKind: FleetClusterSetList
    plural: fleetclustersets
    shortNames:
    - fcs
    singular: fleetclusterset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.found
      name: Found
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: |-
          FleetClusterSet makes one FleetCluster for each cluster that a producer, such as Cluster API, has made.
          Deleting it deletes nothing.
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
            description: spec says which clusters to find, and what FleetCluster each
              gets.
            properties:
              annotationsFrom:
                additionalProperties:
                  description: JSONPath is a path as kubectl takes it, such as .spec.region
                    or {.spec.region}.
                  maxLength: 512
                  minLength: 1
                  type: string
                description: annotationsFrom is the same for annotations. Everyone
                  who may view the cluster in Argo CD can read these values.
                maxProperties: 64
                type: object
              copyAnnotations:
                description: 'copyAnnotations are globs of the object''s annotations
                  to put on the Argo CD Secret. Default: none.'
                items:
                  description: KeyGlob matches the keys of labels or annotations.
                    A * matches any text, and a ? any character.
                  maxLength: 317
                  pattern: ^[-A-Za-z0-9_./*?]+$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              copyLabels:
                description: 'copyLabels are globs of the object''s labels to pass
                  on. Default: none, as a label chooses workloads.'
                items:
                  description: KeyGlob matches the keys of labels or annotations.
                    A * matches any text, and a ? any character.
                  maxLength: 317
                  pattern: ^[-A-Za-z0-9_./*?]+$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              labelsFrom:
                additionalProperties:
                  description: JSONPath is a path as kubectl takes it, such as .spec.region
                    or {.spec.region}.
                  maxLength: 512
                  minLength: 1
                  type: string
                description: |-
                  labelsFrom gives, for each label's key, the field of the object that has its value.
                  A new cluster waits for each of them. A field that is no longer found keeps its last label.
                  A + in a value becomes _. A key needs no value if the template or an override gives it.
                maxProperties: 64
                type: object
              namespaceSelector:
                description: |-
                  namespaceSelector picks the namespaces of the objects or, for a cluster-scoped kind, of their Secrets.
                  Default: the set's own. To set it, the set's namespace must be listed in --allow-discovery.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              overrides:
                description: overrides lay further templates over that one, in order,
                  for the objects that they select.
                items:
                  description: TemplateOverride is an exception to a set's template.
                  properties:
                    selector:
                      description: selector picks objects by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    template:
                      description: |-
                        template is laid over what came before. Maps merge, and lists are replaced.
                        False and empty values turn off what came before, and null within spec unsets it. A field displaces those that it
                        excludes, as protected does expendable.
                      properties:
                        metadata:
                          description: metadata has its labels and annotations. They
                            win over those that are copied.
                          properties:
                            annotations:
                              additionalProperties:
                                description: AnnotationValue is the value of an annotation.
                                maxLength: 65536
                                type: string
                              description: annotations go on the FleetCluster only.
                              maxProperties: 256
                              type: object
                            labels:
                              additionalProperties:
                                description: AnnotationValue is the value of an annotation.
                                maxLength: 65536
                                type: string
                              description: labels go on the FleetCluster, and from
                                there on its Argo CD Secret.
                              maxProperties: 256
                              type: object
                            name:
                              description: 'name is the FleetCluster''s name. Default:
                                {{.name}}. With another, a second set can register
                                the same clusters in a second Argo CD.'
                              maxLength: 253
                              minLength: 1
                              type: string
                          type: object
                        spec:
                          description: spec has any field of a FleetCluster's spec.
                            It is checked once it is filled in, and a fault is reported
                            in status.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                  required:
                  - selector
                  - template
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              selector:
                description: 'selector picks objects by their labels. Default: all.'
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              source:
                description: source is the kind of object that stands for a cluster.
                properties:
                  accessProvider:
                    description: |-
                      accessProvider is the entry of a ClusterProfile's status.accessProviders to read. Default: kubeconfig-secretreader.
                      The entry gives the connection, and its extension client.authentication.k8s.io/exec names the Secret.
                      Without that extension, the template needs a secretRef or an auth.
                    maxLength: 253
                    minLength: 1
                    type: string
                  apiVersion:
                    description: apiVersion is the objects' group and version.
                    maxLength: 317
                    pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                    type: string
                  kind:
                    description: kind is the objects' kind.
                    maxLength: 63
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    type: string
                  preset:
                    description: |-
                      preset is a producer that the operator knows; or Secret, for kubeconfig Secrets; or Inventory, for the files in ConfigMaps.
                      Under Inventory, each key that ends in .yaml, .yml or .json, or has no dot, is a cluster, unless the template names it
                      as a default. The cluster has the file's name; or the ConfigMap's, for a file named cluster, config, inventory or values.
                      keyFrom can pick any file of its ConfigMap, so keep the clusters' files in another.
                    enum:
                    - ClusterAPI
                    - Crossplane
                    - Kamaji
                    - VCluster
                    - Rancher
                    - Hive
                    - HyperShift
                    - K0smotron
                    - K3k
                    - ClusterProfile
                    - Secret
                    - Inventory
                    type: string
                  readyPath:
                    description: 'readyPath is the field that shows that a cluster
                      can be registered. Default: it can once its Secret exists.'
                    maxLength: 512
                    minLength: 1
                    type: string
                  readyValue:
                    description: 'readyValue is what that field then is. Default:
                      true, in any case.'
                    maxLength: 253
                    type: string
                  secretNamePath:
                    description: secretNamePath gives the name of the kubeconfig Secret.
                      It can have text around a path, as in {.metadata.name}-kubeconfig.
                    maxLength: 512
                    minLength: 1
                    type: string
                  secretNamespacePath:
                    description: 'secretNamespacePath gives that Secret''s namespace,
                      for a cluster-scoped kind only. Default: the set''s.'
                    maxLength: 512
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: apiVersion and kind go with the preset Crossplane, or with
                    no preset
                  rule: 'has(self.preset) && self.preset != ''Crossplane'' ? !has(self.apiVersion)
                    && !has(self.kind) : has(self.apiVersion) && has(self.kind)'
                - message: give either a preset, or secretNamePath and the other paths
                  rule: 'has(self.preset) ? !has(self.secretNamePath) && !has(self.secretNamespacePath)
                    && !has(self.readyPath) && !has(self.readyValue) : has(self.secretNamePath)'
                - message: accessProvider goes with the preset ClusterProfile
                  rule: '!has(self.accessProvider) || has(self.preset) && self.preset
                    == ''ClusterProfile'''
              template:
                description: template is the rest of each FleetCluster. The set owns
                  only the fields and keys that it gives.
                properties:
                  metadata:
                    description: metadata has its labels and annotations. They win
                      over those that are copied.
                    properties:
                      annotations:
                        additionalProperties:
                          description: AnnotationValue is the value of an annotation.
                          maxLength: 65536
                          type: string
                        description: annotations go on the FleetCluster only.
                        maxProperties: 256
                        type: object
                      labels:
                        additionalProperties:
                          description: AnnotationValue is the value of an annotation.
                          maxLength: 65536
                          type: string
                        description: labels go on the FleetCluster, and from there
                          on its Argo CD Secret.
                        maxProperties: 256
                        type: object
                      name:
                        description: 'name is the FleetCluster''s name. Default: {{.name}}.
                          With another, a second set can register the same clusters
                          in a second Argo CD.'
                        maxLength: 253
                        minLength: 1
                        type: string
                    type: object
                  spec:
                    description: spec has any field of a FleetCluster's spec. It is
                      checked once it is filled in, and a fault is reported in status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - source
            type: object
            x-kubernetes-validations:
            - message: the presets Secret and Inventory need a selector; use {} for
                all
              rule: '!has(self.source.preset) || !(self.source.preset in [''Secret'',
                ''Inventory'']) || has(self.selector)'
          status:
            default:
              observedGeneration: -1
            description: status is what the operator last saw.
            properties:
              conditions:
                description: |-
                  conditions has Ready, which is true while the set can be evaluated and no cluster has a problem.
                  Stalled is present, and true, while Ready is false for a reason that only a person can fix.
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
              found:
                description: found is how many objects the set selects.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes, or -1 until the operator has seen the set.
                format: int64
                type: integer
              problems:
                description: problems names the clusters that need a person. A long
                  list is cut.
                items:
                  description: ClusterProblem is what is wrong with one cluster of
                    a set.
                  properties:
                    cluster:
                      description: cluster is the FleetCluster, as namespace/name.
                      maxLength: 317
                      type: string
                    message:
                      description: message names the cause and the fix.
                      maxLength: 1024
                      type: string
                    reason:
                      description: reason is one of the set's own, or that of the
                        FleetCluster's Ready condition.
                      maxLength: 64
                      type: string
                  required:
                  - cluster
                  - message
                  - reason
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              ready:
                description: ready is how many of them have a FleetCluster that is
                  Ready.
                format: int32
                type: integer
              waiting:
                description: waiting is how many have none yet, as their producer
                  has not finished them.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name goes into a label, so it can have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
