//! The owned resources' specs. Each is written as the API server stores it, and a null stands for a field
//! that must be absent.

use serde_json::{Value, json};
use weir_shared::{
    consumer::{Autoscaling, Budget, Port, ScaleTarget},
    crd::API_VERSION,
    naming::CONSUMER_LABEL,
};

/// Any other form of budget asks the pods' owner for its scale, which a PerPartition consumer lacks.
pub(crate) fn budget(name: &str, budget: Budget, pods: usize) -> Value {
    json!({
        "minAvailable": budget.min_available(pods),
        "maxUnavailable": null,
        "selector": {"matchLabels": {CONSUMER_LABEL: name}},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    })
}

pub(crate) fn autoscaler(name: &str, autoscaling: Autoscaling, partitions: usize) -> Option<Value> {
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

pub(crate) fn service(name: &str, ports: &[Port]) -> Value {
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
