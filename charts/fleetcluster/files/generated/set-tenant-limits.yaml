# Holds a tenant's FleetClusterSet to the limits of policy.yaml: its template, each override, and every label that it could copy.
# Any override can be the last that an object gets, so each is judged by itself. A null in one unsets a field.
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
    - name: overrides
      expression: variables.set.?overrides.orValue([]).map(override, override.template)
    - name: overrideSpecs
      expression: variables.overrides.map(template, dyn(template.?spec.orValue({})))
    - name: specs
      expression: "[variables.spec] + variables.overrideSpecs"
    # Without a namespaceSelector, the namespace is known. Any other placeholder is in no list.
    - name: refusedProjects
      expression: |-
        ([variables.spec] + variables.overrideSpecs.filter(spec, has(spec.project)))
          .map(spec, spec.?project.orValue(null) == null ? '' : string(spec.project))
          .map(project, project.replace('{{.namespace}}', has(variables.set.namespaceSelector) ? '*' : string(request.namespace)))
          .filter(project, !('*' in variables.projects) && !(project in variables.projects))
    # An override that unsets a mode, and gives none, leaves the source's credential.
    - name: refusedModes
      expression: |-
        ([variables.spec] + variables.overrideSpecs.filter(spec, has(spec.auth) || has(spec.inCluster)))
          .map(spec, (spec.?inCluster.orValue(null) == true ? ['inCluster'] : []) +
            (spec.?auth.orValue(null) == null ? [] : spec.auth.filter(mode, spec.auth[mode] != null).map(mode, string(mode))))
          .map(modes, size(modes) == 0 ? ['source'] : modes)
          .map(modes, modes.filter(mode, !('*' in variables.authModes) && !(mode in variables.authModes)))
          .filter(modes, size(modes) > 0)
    - name: inventoryRefs
      expression: variables.specs.map(spec, dyn(spec.?inventoryRef.orValue(null))).filter(ref, ref != null)
    # Each of these is a list of maps and of lists of globs.
    - name: labelsInMetadata
      expression: |-
        [variables.set.?template.?metadata.?labels, variables.set.?labelsFrom, variables.set.?copyLabels]
          .map(keys, dyn(keys.orValue(null))).filter(keys, keys != null)
    - name: labelsInSpec
      expression: |-
        [variables.spec.?labels, variables.spec.?inventoryRef.?labels]
          .map(keys, dyn(keys.orValue(null))).filter(keys, keys != null)
    - name: labelsInOverrides
      expression: |-
        (variables.overrides.map(template, template.?metadata.?labels) +
          variables.overrideSpecs.map(spec, spec.?labels) +
          variables.overrideSpecs.map(spec, spec.?inventoryRef.?labels))
          .map(keys, dyn(keys.orValue(null))).filter(keys, keys != null)
    # Each variable has a cost limit of its own, so the labels are judged in parts.
    # A glob, or a key with a placeholder, passes only if it starts with an allowed prefix.
    - name: unprefixedInMetadata
      expression: variables.labelsInMetadata.map(keys, keys.filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix))))
    - name: unprefixedInSpec
      expression: variables.labelsInSpec.map(keys, keys.filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix))))
    - name: unprefixedInOverrides
      expression: variables.labelsInOverrides.map(keys, keys.filter(key, !variables.labelPrefixes.exists(prefix, key.startsWith(prefix))))
    - name: refusedKeys
      expression: |-
        (variables.unprefixedInMetadata + variables.unprefixedInSpec + variables.unprefixedInOverrides)
          .map(keys, keys.filter(key, !(key in variables.labelKeys))).filter(keys, size(keys) > 0)
    # The API server drops a message of over 5 KiB.
    - name: shownLabelKeys
      expression: "[variables.labelKeys.join(', ')].map(text, size(text) > 2000 ? text.substring(0, 2000) + '...' : text)[0]"
  validations:
    - expression: size(variables.refusedProjects) == 0
      reason: Forbidden
      messageExpression: |-
        "spec.template.spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects: [" +
        variables.projects.join(', ') + ']' + (size(variables.overrides) > 0 ? '; no override may unset it or give another' : '')
      message: >-
        spec.template.spec.project must be set, to one in the Namespace's fleetcluster.dev/allowed-projects;
        no override may unset it or give another
    - expression: size(variables.refusedModes) == 0
      reason: Forbidden
      messageExpression: |-
        "the template's or an override's auth mode is " + variables.refusedModes[0][0] +
        "; use one in the Namespace's fleetcluster.dev/allowed-auth: [" + variables.authModes.join(', ') + ']'
    - expression: |-
        '*' in variables.argocdNamespaces ||
        variables.specs.all(spec, spec.?argocdNamespace.orValue(null) == null || spec.argocdNamespace in variables.argocdNamespaces)
      reason: Forbidden
      messageExpression: |-
        "leave argocdNamespace out of the template and the overrides, " +
        "or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces: [" + variables.argocdNamespaces.join(', ') + ']'
      message: >-
        leave argocdNamespace out of the template and the overrides,
        or use one in the Namespace's fleetcluster.dev/allowed-argocd-namespaces
    # More would pass the cost limit. The CRD cannot count them, as it does not look into a template's spec.
    - expression: "'*' in variables.labelKeys || variables.labelsInOverrides.map(keys, size(keys)).sum() <= 512"
      reason: Forbidden
      message: >-
        the overrides give more than 512 labels in all, which is more than the tenant limits can check;
        move those that they share to the template, or split the set
    - expression: "'*' in variables.labelKeys || size(variables.refusedKeys) == 0"
      reason: Forbidden
      messageExpression: |-
        'remove the label ' + variables.refusedKeys[0][0] + " from the template, the overrides, copyLabels and labelsFrom, " +
        "as it is not in the Namespace's fleetcluster.dev/allowed-label-keys: [" + variables.shownLabelKeys + ']'
    - expression: |-
        size(variables.inventoryRefs) == 0 && variables.set.source.?preset.orValue('') != 'Inventory' ||
        ['themes.', 'workloads.'].all(section, variables.labelPrefixes.exists(prefix, section.startsWith(prefix)))
      reason: Forbidden
      message: >-
        use neither the preset Inventory nor inventoryRef: an inventory can give any label under themes and workloads, so it needs
        themes.* and workloads.* in the Namespace's fleetcluster.dev/allowed-label-keys
    - expression: "'*' in variables.labelKeys || variables.inventoryRefs.all(ref, ref.?labelsAt.orValue(null) == null)"
      reason: Forbidden
      message: >-
        remove inventoryRef.labelsAt from the template and the overrides: it can give any label, so it needs
        * in the Namespace's fleetcluster.dev/allowed-label-keys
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
