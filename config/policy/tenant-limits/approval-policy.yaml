# The approval of a failed update releases its ApplicationSet's rollout in every namespace, so it is not a tenant's to give.
# The IDs that a tenant may add are listed, as the ID of a failure could be added before this FleetCluster's status shows it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetcluster-tenant-approvals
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
    - name: approval-changes
      expression: |-
        dyn(object).metadata.?annotations[?'fleetcluster.dev/approve-removal'].orValue('') !=
        (oldObject == null ? '' : dyn(oldObject).metadata.?annotations[?'fleetcluster.dev/approve-removal'].orValue(''))
  variables:
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject)"
    - name: approved
      expression: string(dyn(object).metadata.?annotations[?'fleetcluster.dev/approve-removal'].orValue('')).findAll(r'[^,\s]+')
    - name: approvedBefore
      expression: string(variables.old.?metadata.?annotations[?'fleetcluster.dev/approve-removal'].orValue('')).findAll(r'[^,\s]+')
    - name: own
      expression: |-
        ([string(variables.old.?status.?removal.?id.orValue(''))] + variables.old.?status.?waits.orValue([]).map(wait, string(wait.id)))
          .filter(id, id != '')
  validations:
    # Whoever may patch every FleetCluster could approve on another one anyway.
    - expression: |-
        variables.approved.all(id, id in variables.own || id in variables.approvedBefore) ||
        authorizer.group('fleetcluster.dev').resource('fleetclusters').check('patch').allowed()
      reason: Forbidden
      messageExpression: |-
        "a tenant may approve only this FleetCluster's own removal and waits, so fleetcluster.dev/approve-removal may gain only [" +
        variables.own.join(',') + ']; leave a failed update to someone who may patch FleetClusters in all namespaces'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetcluster-tenant-approvals
spec:
  policyName: fleetcluster-tenant-approvals
  validationActions: [Deny]
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
        - {key: fleetcluster.dev/tenant, operator: Exists}
