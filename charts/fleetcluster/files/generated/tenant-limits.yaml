# Holds a Namespace that is labelled fleetcluster.dev/tenant to the lists in its annotations. An absent list allows nothing.
# The limits are not in a parameter object: if that went missing, either they would stop applying or finalizers would be stuck.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetcluster-tenant-limits
spec:
  failurePolicy: Fail
  matchConstraints:
    # The server's defaults are spelt out, here and in the binding, so that a GitOps diff stays empty.
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [fleetcluster.dev]
        apiVersions: ["*"]
        resources: [fleetclusters]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    # A FleetCluster that is older than its limits can still be suspended, protected, drained, released and deleted.
    - name: registration-changes
      expression: |-
        oldObject == null ||
        object.metadata.?labels != oldObject.metadata.?labels ||
        [dyn(object.spec), dyn(oldObject.spec)].exists(spec, spec.exists(field,
          !(field in ['deletionPolicy', 'suspend', 'protected', 'expendable', 'drain', 'waves']) &&
          dyn(object.spec)[?field] != dyn(oldObject.spec)[?field]))
  variables:
    - name: limits
      expression: "has(namespaceObject.metadata.annotations) ? dyn(namespaceObject.metadata.annotations) : dyn({})"
    - name: projects
      expression: string(variables.limits[?'fleetcluster.dev/allowed-projects'].orValue('')).findAll(r'[^,\s]+')
    - name: authModes
      expression: string(variables.limits[?'fleetcluster.dev/allowed-auth'].orValue('')).findAll(r'[^,\s]+')
    - name: argocdNamespaces
      expression: string(variables.limits[?'fleetcluster.dev/allowed-argocd-namespaces'].orValue('')).findAll(r'[^,\s]+')
    - name: labelKeys
      expression: string(variables.limits[?'fleetcluster.dev/allowed-label-keys'].orValue('')).findAll(r'[^,\s]+')
    - name: labelPrefixes
      expression: variables.labelKeys.filter(key, key.endsWith('*')).map(key, key.substring(0, size(key) - 1))
    - name: authMode
      expression: |-
        object.spec.?inCluster.orValue(false) ? 'inCluster' :
        has(object.spec.auth) ? dyn(object.spec.auth).map(mode, string(mode))[0] : 'source'
    # The keys of deployment tools, which the operator does not copy from metadata.labels.
    - name: uncopied
      expression: |-
        r'^(app\.kubernetes\.io/(instance|managed-by|part-of)$|(' +
        r'(argocd|applications)\.argoproj\.io|helm\.sh|.*\.toolkit\.fluxcd\.io|tanka\.dev|kapp\.k14s\.io|' +
        r'applyset\.kubernetes\.io|crossplane\.io|(clusterctl\.)?cluster\.x-k8s\.io|fleetcluster\.dev)/)'
    # Keys that charts, backup tools and other deployers add unasked. These are copied, so no ApplicationSet should trust them.
    - name: addedByTools
      expression: |-
        r'^(app\.kubernetes\.io/(name|version|component|created-by)$|(' +
        r'velero\.io|migration\.openshift\.io|configsync\.gke\.io|objectset\.rio\.cattle\.io|' +
        r'generate\.kyverno\.io|kots\.io|kro\.run|skaffold\.dev)/)'
    # Each variable has a cost limit of its own, so the labels are judged in parts, and by the costly patterns last.
    # A glob passes only if it is on the list itself, or starts with an allowed prefix.
    - name: unprefixedInMetadata
      expression: |-
        dyn(object.metadata.?labels.orValue({})).map(key, string(key))
          .filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix)))
    - name: unprefixedInSpec
      expression: |-
        (dyn(object.spec.?labels.orValue({})).map(key, string(key)) +
          dyn(object.spec.?inventoryRef.?labels.orValue([])).map(glob, string(glob)))
          .filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix)))
    - name: unlistedInMetadata
      expression: variables.unprefixedInMetadata.filter(key, !(key in variables.labelKeys))
    - name: copiedInMetadata
      expression: variables.unlistedInMetadata.filter(key, !key.matches(variables.uncopied))
    - name: refusedKeys
      expression: |-
        variables.copiedInMetadata.filter(key, !key.matches(variables.addedByTools)) +
        variables.unprefixedInSpec.filter(key, !(key in variables.labelKeys))
    # The API server drops a message of over 5 KiB.
    - name: shownLabelKeys
      expression: "[variables.labelKeys.join(', ')].map(text, size(text) > 2000 ? text.substring(0, 2000) + '...' : text)[0]"
  validations:
    - expression: "'*' in variables.projects || has(object.spec.project) && object.spec.project in variables.projects"
      reason: Forbidden
      messageExpression: |-
        "spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects: [" +
        variables.projects.join(', ') + ']'
      message: spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects
    - expression: "'*' in variables.authModes || variables.authMode in variables.authModes"
      reason: Forbidden
      messageExpression: |-
        'the auth mode is ' + variables.authMode + "; use one in the Namespace's fleetcluster.dev/allowed-auth: [" +
        variables.authModes.join(', ') + ']'
    - expression: |-
        !has(object.spec.argocdNamespace) ||
        '*' in variables.argocdNamespaces || object.spec.argocdNamespace in variables.argocdNamespaces
      reason: Forbidden
      messageExpression: |-
        "leave out spec.argocdNamespace, or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces: [" +
        variables.argocdNamespaces.join(', ') + ']'
      message: leave out spec.argocdNamespace, or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces
    - expression: size(variables.refusedKeys) == 0
      reason: Forbidden
      messageExpression: |-
        'remove the label ' + variables.refusedKeys[0] + ", which is not in the Namespace's fleetcluster.dev/allowed-label-keys: [" +
        variables.shownLabelKeys + ']'
    # A ConfigMap can change at any time, so every label that an inventory or its defaults could give must be allowed.
    - expression: |-
        !has(object.spec.inventoryRef) ||
        ['themes.', 'workloads.'].all(section, variables.labelPrefixes.exists(prefix, section.startsWith(prefix)))
      reason: Forbidden
      message: >-
        remove spec.inventoryRef: an inventory can give any label under themes and workloads, so it needs
        themes.* and workloads.* in the Namespace's fleetcluster.dev/allowed-label-keys
    - expression: "!object.spec.?inventoryRef.?labelsAt.hasValue() || '*' in variables.labelKeys"
      reason: Forbidden
      message: >-
        remove spec.inventoryRef.labelsAt: it can give any label, so it needs * in the Namespace's fleetcluster.dev/allowed-label-keys
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-tenant-limits
spec:
  policyName: fleetcluster-tenant-limits
  validationActions: [Deny]
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
        - {key: fleetcluster.dev/tenant, operator: Exists}
