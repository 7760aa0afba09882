# Health checks for Argo CD:
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file THIS_FILE
data:
  resource.customizations.health.weir.dev_SuperStream: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Weir has yet to see this version" }
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    -- The first that applies decides.
    for _, rule in ipairs({
      { type = "Stalled", is = "True", health = "Degraded" },
      { type = "Complete", is = "True", health = "Healthy" },
      { type = "Suspended", is = "True", health = "Suspended" },
      { type = "Reconciling", is = "True", reason = "Paused", health = "Suspended" },
      { type = "Reconciling", is = "True", reason = "CanaryHolding", health = "Suspended" },
      { type = "Reconciling", is = "True", reason = "WaitingForProducers", health = "Suspended" },
      { type = "Reconciling", is = "True", health = "Progressing" },
      { type = "Ready", is = "False", health = "Progressing" },
      -- A sidecar's pod is Ready even if the handler's port or the login is wrong.
      { type = "Consuming", is = "False", reason = obj.spec and obj.spec.delivery and "NoReader" or "", health = "Progressing" },
      { type = "Ready", is = "True", health = "Healthy" },
    }) do
      local condition = conditions[rule.type]
      if condition and condition.status == rule.is and (not rule.reason or condition.reason == rule.reason) then
        return { status = rule.health, message = condition.message }
      end
    end
    return { status = "Progressing", message = "Weir has yet to report" }
  resource.customizations.health.weir.dev_SuperStreamConsumer: *health
  resource.customizations.health.weir.dev_OffsetReset: *health
