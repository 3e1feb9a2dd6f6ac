# Gives FleetClusters and their sets a health in Argo CD, so that later sync waves wait for a registration:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file config/argocd/argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.fleetcluster.dev_FleetCluster: |
    -- Degraded fails a sync, so it is kept for the errors that need a person.
    local passing = {
      SourceNotFound = "Progressing",
      SourcePending = "Progressing",
      ValueMissing = "Progressing",
      WaitingToRegister = "Progressing",
      RemovalPending = "Progressing",
      UpdatePending = "Progressing",
      Connecting = "Progressing",
      CredentialsUnverified = "Progressing",
      ServiceAccountFailed = "Progressing",
      RequestFailed = "Progressing",
      Deleting = "Progressing",
      Suspended = "Suspended",
    }
    local conditions = obj.status and obj.status.conditions or {}
    for _, condition in ipairs(conditions) do
      if condition.type == "Stalled" and condition.observedGeneration == obj.metadata.generation then
        return {status = "Degraded", message = condition.message}
      end
      -- A lockout leaves Ready true.
      local isLockout = condition.reason == "Unauthorized" or condition.reason == "Forbidden"
      if condition.type == "Reachable" and isLockout and condition.observedGeneration == obj.metadata.generation then
        return {status = "Degraded", message = condition.message}
      end
    end
    for _, condition in ipairs(conditions) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        if condition.status == "True" then
          return {status = "Healthy", message = condition.message}
        end
        return {status = passing[condition.reason] or "Degraded", message = condition.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}
  resource.customizations.health.fleetcluster.dev_FleetClusterSet: |
    -- Degraded fails a sync, so it is kept for a set that needs a person.
    local health = {status = "Progressing", message = "Waiting for the operator"}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then
        if condition.type == "Stalled" then
          return {status = "Degraded", message = condition.message}
        end
        if condition.type == "Ready" then
          health = {status = condition.status == "True" and "Healthy" or "Progressing", message = condition.message}
        end
      end
    end
    return health
