# Holds a tenant's FleetClusterSet to the limits of policy.yaml: its template, and every label that it could copy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetcluster-set-tenant-limits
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
        resources: [fleetclustersets]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || dyn(object).spec != dyn(oldObject).spec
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
    - name: set
      expression: dyn(object).spec
    - name: spec
      expression: dyn(variables.set.?template.?spec.orValue({}))
    # Without a namespaceSelector, the namespace is known. Any other placeholder is in no list.
    - name: project
      expression: |-
        string(variables.spec.?project.orValue(''))
          .replace('{{.namespace}}', has(variables.set.namespaceSelector) ? '*' : string(request.namespace))
    - name: refusedModes
      expression: |-
        (variables.spec.?inCluster.orValue(false) ? ['inCluster'] :
          has(variables.spec.auth) ? variables.spec.auth.map(mode, string(mode)) : ['source'])
          .filter(mode, !('*' in variables.authModes) && !(mode in variables.authModes))
    # Each variable has a cost limit of its own, so the labels are judged in parts.
    # A glob, or a key with a placeholder, passes only if it starts with an allowed prefix.
    - name: unprefixedInMetadata
      expression: |-
        (dyn(variables.set.?template.?metadata.?labels.orValue({})).map(key, string(key)) +
          dyn(variables.set.?labelsFrom.orValue({})).map(key, string(key)) +
          dyn(variables.set.?copyLabels.orValue([])).map(glob, string(glob)))
          .filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix)))
    - name: unprefixedInSpec
      expression: |-
        (dyn(variables.spec.?labels.orValue({})).map(key, string(key)) +
          dyn(variables.spec.?inventoryRef.?labels.orValue([])).map(glob, string(glob)))
          .filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix)))
    - name: refusedKeys
      expression: (variables.unprefixedInMetadata + variables.unprefixedInSpec).filter(key, !(key in variables.labelKeys))
    # The API server drops a message of over 5 KiB.
    - name: shownLabelKeys
      expression: "[variables.labelKeys.join(', ')].map(text, size(text) > 2000 ? text.substring(0, 2000) + '...' : text)[0]"
  validations:
    - expression: "'*' in variables.projects || variables.project in variables.projects"
      reason: Forbidden
      messageExpression: |-
        "spec.template.spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects: [" +
        variables.projects.join(', ') + ']'
      message: spec.template.spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects
    - expression: size(variables.refusedModes) == 0
      reason: Forbidden
      messageExpression: |-
        "the template's auth mode is " + variables.refusedModes[0] + "; use one in the Namespace's fleetcluster.dev/allowed-auth: [" +
        variables.authModes.join(', ') + ']'
    - expression: |-
        !has(variables.spec.argocdNamespace) ||
        '*' in variables.argocdNamespaces || variables.spec.argocdNamespace in variables.argocdNamespaces
      reason: Forbidden
      messageExpression: |-
        "leave out spec.template.spec.argocdNamespace, or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces: [" +
        variables.argocdNamespaces.join(', ') + ']'
      message: leave out spec.template.spec.argocdNamespace, or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces
    - expression: size(variables.refusedKeys) == 0
      reason: Forbidden
      messageExpression: |-
        'remove the label ' + variables.refusedKeys[0] + " from the template, copyLabels and labelsFrom, " +
        "as it is not in the Namespace's fleetcluster.dev/allowed-label-keys: [" + variables.shownLabelKeys + ']'
    - expression: |-
        !has(variables.spec.inventoryRef) && variables.set.source.?preset.orValue('') != 'Inventory' ||
        ['themes.', 'workloads.'].all(section, variables.labelPrefixes.exists(prefix, section.startsWith(prefix)))
      reason: Forbidden
      message: >-
        use neither the preset Inventory nor inventoryRef: an inventory can give any label under themes and workloads, so it needs
        themes.* and workloads.* in the Namespace's fleetcluster.dev/allowed-label-keys
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-set-tenant-limits
spec:
  policyName: fleetcluster-set-tenant-limits
  validationActions: [Deny]
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
        - {key: fleetcluster.dev/tenant, operator: Exists}
