# Gives FleetClusters a health. A copy of config/argocd/argocd-cm.yaml in FleetCluster's repository.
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
