# The operator reads a source on its author's behalf, and connection.server would send the token wherever they like.
# So the author must be able to read the Secret anyway. The same goes for a Secret that annotationsFrom shows in Argo CD.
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
    # So neither is a label that picks a file of defaults.
    - name: credential-is-put-to-new-use
      expression: |-
        oldObject == null ||
        [dyn(object.spec), dyn(oldObject.spec)].exists(spec, spec.exists(field,
          !(field in ['labels', 'shard', 'rotation', 'deletionPolicy', 'suspend', 'protected', 'expendable', 'drain', 'waves']) &&
          dyn(object.spec)[?field] != dyn(oldObject.spec)[?field])) ||
        dyn(object).spec.?inventoryRef.?defaults.orValue([]).exists(layer, has(layer.keyFrom) && (
          dyn(object).metadata.?labels[?layer.keyFrom] != dyn(oldObject).metadata.?labels[?layer.keyFrom] ||
          dyn(object).spec.?labels[?layer.keyFrom] != dyn(oldObject).spec.?labels[?layer.keyFrom]))
  variables:
    # The former spec counts too: Argo CD keeps its credential until a new one works, and its annotations while a removal waits.
    - name: specs
      expression: "oldObject == null ? [dyn(object).spec] : [dyn(object).spec, dyn(oldObject).spec]"
    - name: sources
      expression: |-
        variables.specs.filter(spec, has(spec.secretRef))
          .map(spec, [string(spec.secretRef[?'namespace'].orValue(request.namespace)), string(spec.secretRef.name)])
    - name: names
      expression: variables.sources.map(source, source.join('/'))
    - name: outputsBySpec
      expression: |-
        variables.specs.map(spec,
          spec.?annotationsFrom.orValue([]).filter(entry, has(entry.secretRef)).map(entry, string(entry.secretRef.name)))
    - name: outputs
      expression: |-
        variables.outputsBySpec[0] +
        (oldObject == null ? [] : variables.outputsBySpec[1].filter(name, !(name in variables.outputsBySpec[0])))
    - name: outputsMessages
      expression: |-
        variables.outputs.map(name,
          request.userInfo.username + ' must be able to get Secret ' + request.namespace + '/' + name +
          ', which annotationsFrom ' + (name in variables.outputsBySpec[0] ? 'names' : 'named before') +
          '; ask for that permission, or leave this change to someone who has it')
    - name: secrets
      expression: authorizer.group('').resource('secrets').namespace(request.namespace)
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
    # An expression can afford two questions to the authorizer, and a policy 28. One for each lets the message name the Secret.
    - expression: size(variables.outputs) <= 0 || variables.secrets.name(variables.outputs[0]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[0])
    - expression: size(variables.outputs) <= 1 || variables.secrets.name(variables.outputs[1]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[1])
    - expression: size(variables.outputs) <= 2 || variables.secrets.name(variables.outputs[2]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[2])
    - expression: size(variables.outputs) <= 3 || variables.secrets.name(variables.outputs[3]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[3])
    - expression: size(variables.outputs) <= 4 || variables.secrets.name(variables.outputs[4]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[4])
    - expression: size(variables.outputs) <= 5 || variables.secrets.name(variables.outputs[5]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[5])
    - expression: size(variables.outputs) <= 6 || variables.secrets.name(variables.outputs[6]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[6])
    - expression: size(variables.outputs) <= 7 || variables.secrets.name(variables.outputs[7]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.outputsMessages[7])
    - expression: size(variables.outputs) <= 8 || variables.secrets.check('get').allowed()
      reason: Forbidden
      messageExpression: |-
        request.userInfo.username + ' must be able to get all Secrets in ' + request.namespace +
        ', as annotationsFrom names more than 8, up to ' + variables.outputs[size(variables.outputs) - 1] +
        '; name fewer, ask for that permission, or leave this change to someone who has it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-source-access
spec:
  policyName: fleetcluster-source-access
  validationActions: [Deny]
