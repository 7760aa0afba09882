//! The Service, the autoscaler and the pods' affinity.

use super::common::balanced;
use crate::support::prelude::*;

cases! {
    Shared: [an_edit_or_a_deletion_is_put_right, the_default_anti_affinity_yields_to_the_users_own],
}

async fn an_edit_or_a_deletion_is_put_right(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let spec = json!({"service": {"ports": [{"name": "metrics", "port": 9090}]}, "autoscaling": {"resourceName": "memory"}});
    t.running("app", merged(balanced(2), &spec)).await?;
    let becomes = async |kind: Kind, pointer: &str, value: &Value| {
        eventually(kind.1, async || {
            let object = t.api.get(kind, "app").await?;
            ensure!(
                object.pointer(pointer) == Some(value)
                    && object["metadata"]["labels"]["weir.dev/consumer"] == "app",
                "{object}"
            );
            Ok(())
        })
        .await
    };
    let tamperings = [
        (BUDGET, json!({"minAvailable": null, "maxUnavailable": 2}), "/spec/minAvailable", json!(1)),
        (AUTOSCALER, json!({"maxReplicas": 50}), "/spec/maxReplicas", json!(3)),
        (SERVICE, json!({"type": "NodePort"}), "/spec/type", json!("ClusterIP")),
        (SERVICE, json!({"internalTrafficPolicy": "Local"}), "/spec/internalTrafficPolicy", json!("Cluster")),
        (
            SERVICE,
            json!({"selector": {"also": "this"}}),
            "/spec/selector",
            json!({"weir.dev/consumer": "app"}),
        ),
    ];
    for (kind, tampering, pointer, right) in tamperings {
        becomes(kind, pointer, &right).await?;
        t.edit(kind, "app", tampering).await?;
        becomes(kind, pointer, &right).await?;
        t.api.patch(kind, "app", json!({"metadata": {"labels": null}})).await?;
        becomes(kind, pointer, &right).await?;
        t.api.delete(kind, "app").await?;
        becomes(kind, pointer, &right).await?;
    }
    becomes(
        AUTOSCALER,
        "/spec/metrics/0/resource",
        &json!({"name": "memory", "target": {"type": "Utilization", "averageUtilization": 90}}),
    )
    .await?;

    let address = t.api.get(SERVICE, "app").await?["spec"]["clusterIP"].take();
    t.edit(
        CONSUMER,
        "app",
        json!({"service": {"ports": [{"port": 53, "protocol": "UDP", "targetPort": "dns"}]}}),
    )
    .await?;
    becomes(SERVICE, "/spec/ports", &json!([{"port": 53, "protocol": "UDP", "targetPort": "dns"}])).await?;
    becomes(SERVICE, "/spec/clusterIP", &address).await?;

    t.edit(CONSUMER, "app", json!({"service": null, "autoscaling": {"enabled": false}})).await?;
    t.gone(SERVICE, "app").await?;
    t.gone(AUTOSCALER, "app").await
}

async fn the_default_anti_affinity_yields_to_the_users_own(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let anywhere =
        json!({"weight": 1, "preference": {"matchExpressions": [{"key": "disk", "operator": "Exists"}]}});
    let nodes = json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [anywhere]}});
    let pods = t.running("app", json!({"consumerPodSpec": {"default": {"affinity": nodes}}})).await?;
    let affinity = &pods["app-0"]["spec"]["affinity"];
    let terms = items(&affinity["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]);
    let weights: Value =
        terms.iter().map(|term| json!([term["weight"], term["podAffinityTerm"]["topologyKey"]])).collect();
    assert_eq!(weights, json!([[100, "kubernetes.io/hostname"], [99, "topology.kubernetes.io/zone"]]));
    assert_eq!(affinity["nodeAffinity"], nodes["nodeAffinity"]);

    let own = json!({"podAntiAffinity": {}});
    let pods = t.running("own", json!({"consumerPodSpec": {"default": {"affinity": own}}})).await?;
    assert_eq!(pods["own-0"]["spec"]["affinity"], own);
    Ok(())
}
