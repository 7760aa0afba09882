//! The objects beside the pods: the budget, the autoscaler and the Service.

use serde_json::{Value, json};
use weir_shared::{
    condition::Why,
    consumer::{Assignment, Budget, Consumer, Port, ScaleTarget},
    crd::API_VERSION,
    naming::CONSUMER_LABEL,
};

use super::{Memory, Observed, Refusal, Step, step::Alarm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Companion {
    Budget,
    Autoscaler,
    Service,
}

impl Companion {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Budget => "PodDisruptionBudget",
            Self::Autoscaler => "HorizontalPodAutoscaler",
            Self::Service => "Service",
        }
    }

    fn switch(self) -> &'static str {
        match self {
            Self::Budget => "set podDisruptionBudget.enabled: false",
            Self::Autoscaler => "turn autoscaling off",
            Self::Service => "remove spec.service",
        }
    }
}

/// The steps that put the companions right, and why one of them cannot be.
pub fn steps(
    observed: &Observed,
    consumer: &Consumer,
    slots: usize,
    memory: &Memory,
    alarm: &mut Alarm,
) -> (Vec<Step<'static>>, Option<Why>) {
    let name = &observed.address.name;
    // Surplus pods count until they terminate, or a drain could take the pods that are meant to stay.
    let pods = slots.max(observed.live_pods().count());
    let mut wanted = vec![
        (Companion::Budget, consumer.budget.map(|it| budget(name, it, pods))),
        (Companion::Service, consumer.service.as_ref().map(|ports| service(name, ports))),
    ];
    if let Ok(topology) = &observed.topology {
        wanted.push((Companion::Autoscaler, autoscaler(name, consumer, topology.routing_keys.len())));
    }
    let (mut steps, mut stall) = (Vec::new(), None);
    for (companion, spec) in wanted {
        let is_right = match (&spec, observed.companions.get(&companion)) {
            (Some(Value::Object(fields)), Some(found)) => {
                fields.iter().all(|(name, value)| found[name] == *value)
            }
            (spec, found) => spec.is_none() && found.is_none(),
        };
        let attempt = memory.last_refusal(companion).filter(|_| !is_right && spec.is_some());
        stall = stall.or_else(|| Some(explain(companion, name, attempt?.refusal.as_ref()?)));
        if !is_right && attempt.is_none_or(|attempt| attempt.may_repeat(alarm)) {
            steps.push(Step::Companion(companion, spec));
        }
    }
    (steps, stall)
}

fn explain(companion: Companion, name: &str, refusal: &Refusal) -> Why {
    let (kind, switch) = (companion.kind(), companion.switch());
    match refusal {
        Refusal::NameTaken => Why::new(
            "NameConflict",
            format!(
                "{kind} {name} exists and is not this consumer's, so Weir leaves it alone: delete it, or {switch}"
            ),
        ),
        Refusal::Rejected(message) => Why::new(
            "InvalidSpec",
            format!("the API server refuses {kind} {name}; allow it, or {switch}: {message}"),
        ),
    }
}

// Each spec is written as the API server stores it, and a null stands for a field that must be absent.

/// Any other form of budget asks the pods' owner for its scale, which a PerPartition consumer lacks.
fn budget(name: &str, budget: Budget, pods: usize) -> Value {
    json!({
        "minAvailable": budget.min_available(pods),
        "maxUnavailable": null,
        "selector": {"matchLabels": {CONSUMER_LABEL: name}},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    })
}

fn autoscaler(name: &str, consumer: &Consumer, partitions: usize) -> Option<Value> {
    let Assignment::Balanced { autoscaling: Some(autoscaling), .. } = consumer.assignment else {
        return None;
    };
    let ScaleTarget::Resource { name: resource, utilization } = autoscaling.target else { return None };
    let target = json!({"type": "Utilization", "averageUtilization": utilization});
    Some(json!({
        "scaleTargetRef": {"apiVersion": API_VERSION, "kind": "SuperStreamConsumer", "name": name},
        "minReplicas": autoscaling.min_replicas,
        "maxReplicas": autoscaling.ceiling(partitions),
        "metrics": [{"type": "Resource", "resource": {"name": resource, "target": target}}],
        "behavior": null,
    }))
}

fn service(name: &str, ports: &[Port]) -> Value {
    json!({
           "type": "ClusterIP",
           "selector": {CONSUMER_LABEL: name},
           "ports": ports,
           "sessionAffinity": "None",
           "internalTrafficPolicy": "Cluster",
    "trafficDistribution": null,
    "externalIPs": null,
           "publishNotReadyAddresses": null,
       })
}
