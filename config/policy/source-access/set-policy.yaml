# The operator writes a set's FleetClusters, so policy.yaml sees only the operator. A set can use any Secret that an object
# names, and shows what it reads of the objects. So its author must be able to read both, wherever the set reaches.
# That covers the Secrets of a template's annotationsFrom, which are beside each FleetCluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetcluster-set-source-access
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
        resources: [fleetclustersets]
        operations: [CREATE, UPDATE]
        scope: "*"
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || dyn(object).spec != dyn(oldObject).spec
  variables:
    # The former spec counts too: its FleetClusters stay, and Argo CD keeps their credentials until new ones work.
    - name: specs
      expression: "oldObject == null ? [dyn(object).spec] : [dyn(object).spec, dyn(oldObject).spec]"
    # The namespace '' is all of them. A namespaceSelector can come to match any.
    - name: reach
      expression: "variables.specs.exists(spec, has(spec.namespaceSelector)) ? '' : string(request.namespace)"
    # Under the preset Inventory, the template and each override can name another namespace.
    - name: templatesBySpec
      expression: |-
        variables.specs.map(spec, [spec.?template.orValue({})] + spec.?overrides.orValue([]).map(override, override.template))
    - name: named
      expression: |-
        (variables.templatesBySpec[0] + (oldObject == null ? [] : variables.templatesBySpec[1]))
          .map(template, dyn(template.?spec.?secretRef[?'namespace'].orValue(null)))
          .filter(name, name != null)
          .map(name, string(name).contains('{') ? '' : string(name))
    # Kubernetes 1.30 has no distinct(), so each of these drops one more namespace.
    - name: first
      expression: variables.named.filter(name, name != variables.reach)
    - name: second
      expression: variables.first.filter(name, name != variables.first[0])
    - name: third
      expression: variables.second.filter(name, name != variables.second[0])
    - name: fourth
      expression: variables.third.filter(name, name != variables.third[0])
    # A policy cannot afford to ask about each of 66, so more than four count as every namespace.
    - name: namespaces
      expression: |-
        variables.fourth.exists(name, name != variables.fourth[0]) ? [''] : [variables.reach] +
          [variables.first, variables.second, variables.third, variables.fourth].filter(names, size(names) > 0).map(names, names[0])
    - name: secrets
      expression: authorizer.group('').resource('secrets')
    - name: secretsMessage
      expression: |-
        request.userInfo.username + ' must be able to get all Secrets in ' +
        variables.namespaces.map(name, name == '' ? 'every namespace' : name).join(' and ') +
        (variables.namespaces[0] == variables.reach ? '' : ', as the templates name more than four') +
        '; ask for that permission, or leave this change to someone who has it'
    - name: presets
      expression: |-
        {
          'ClusterAPI': ['cluster.x-k8s.io', 'clusters'],
          'Kamaji': ['kamaji.clastix.io', 'tenantcontrolplanes'],
          'VCluster': ['', 'services'],
          'Rancher': ['provisioning.cattle.io', 'clusters'],
          'Hive': ['hive.openshift.io', 'clusterdeployments'],
          'HyperShift': ['hypershift.openshift.io', 'hostedclusters'],
          'K0smotron': ['k0smotron.io', 'clusters'],
          'K3k': ['k3k.io', 'clusters'],
          'ClusterProfile': ['multicluster.x-k8s.io', 'clusterprofiles'],
          'Secret': ['', 'secrets'],
          'Inventory': ['', 'configmaps']
        }
    # A policy cannot look up a kind's resource, so it takes the regular plural.
    - name: resource
      expression: |-
        !has(dyn(object).spec.source.kind) ? variables.presets[string(dyn(object).spec.source.preset)] : [
          string(dyn(object).spec.source.apiVersion).find('^.*/').replace('/', ''),
          [string(dyn(object).spec.source.kind).lowerAscii()].map(kind,
            kind.matches('[^aeiou]y$') ? kind.substring(0, size(kind) - 1) + 'ies' :
            kind.matches('(s|x|z|ch|sh)$') ? kind + 'es' : kind + 's')[0]
        ]
  validations:
    # Each question to the authorizer costs over a third of what one expression may, so none asks more than one.
    - expression: variables.secrets.namespace(variables.namespaces[0]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.secretsMessage)
    - expression: size(variables.namespaces) <= 1 || variables.secrets.namespace(variables.namespaces[1]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.secretsMessage)
    - expression: size(variables.namespaces) <= 2 || variables.secrets.namespace(variables.namespaces[2]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.secretsMessage)
    - expression: size(variables.namespaces) <= 3 || variables.secrets.namespace(variables.namespaces[3]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.secretsMessage)
    - expression: size(variables.namespaces) <= 4 || variables.secrets.namespace(variables.namespaces[4]).check('get').allowed()
      reason: Forbidden
      messageExpression: string(variables.secretsMessage)
    - expression: authorizer.group(variables.resource[0]).resource(variables.resource[1]).namespace(variables.reach).check('list').allowed()
      reason: Forbidden
      messageExpression: |-
        request.userInfo.username + ' must be able to list ' + variables.resource[1] +
        (variables.resource[0] == '' ? '' : '.' + variables.resource[0]) +
        ' in ' + (variables.reach == '' ? 'every namespace' : variables.reach) +
        '; ask for that permission, or leave this change to someone who has it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-set-source-access
spec:
  policyName: fleetcluster-set-source-access
  validationActions: [Deny]
