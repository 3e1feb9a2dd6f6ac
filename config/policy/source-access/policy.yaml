# The operator reads a source on its author's behalf, and connection.server would send the token wherever they like.
# So the author must be able to read the Secret anyway.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetcluster-source-access
spec:
  failurePolicy: Fail
  matchConstraints:
    # The server's defaults are spelt out, so that a GitOps diff stays empty.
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
    # The harmless fields are listed, so that a new field is guarded from the start.
    # Annotations, an inventory's too, are not harmless: one can have a Secret replicator copy the credential.
    - name: credential-is-put-to-new-use
      expression: |-
        oldObject == null ||
        [dyn(object.spec), dyn(oldObject.spec)].exists(spec, spec.exists(field,
          !(field in ['labels', 'shard', 'rotation', 'deletionPolicy', 'suspend', 'protected', 'expendable', 'drain']) &&
          dyn(object.spec)[?field] != dyn(oldObject.spec)[?field]))
  variables:
    # The former source counts too: Argo CD keeps its credential until a new one works.
    - name: sources
      expression: |-
        (oldObject == null ? [dyn(object)] : [dyn(object), dyn(oldObject)])
          .filter(fc, has(fc.spec.secretRef))
          .map(fc, [string(fc.spec.secretRef[?'namespace'].orValue(request.namespace)), string(fc.spec.secretRef.name)])
    - name: names
      expression: variables.sources.map(source, source.join('/'))
  validations:
    - expression: |-
        variables.sources.all(source,
          authorizer.group('').resource('secrets').namespace(source[0]).name(source[1]).check('get').allowed())
      reason: Forbidden
      # A message cannot ask the authorizer, so it names each source.
      messageExpression: |-
        request.userInfo.username + ' must be able to get Secret ' + variables.names[0] +
        variables.names.filter(name, name != variables.names[0]).map(name, ' and the former source, ' + name).join('') +
        '; ask for that permission, or leave this change to someone who has it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-source-access
spec:
  policyName: fleetcluster-source-access
  validationActions: [Deny]
