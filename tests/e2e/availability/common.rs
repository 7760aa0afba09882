//! What the tests of this folder share.

use weir_lab::environment::simulator;

use crate::support::prelude::*;

pub(crate) fn balanced(replicas: usize) -> Value {
    json!({"assignment": "Balanced", "replicas": replicas})
}

/// Adds nodes of the test's own in three zones, and returns the part of a spec that uses them.
pub(crate) async fn pool(t: &Scene, name: &str, nodes_per_zone: usize) -> Result<Value> {
    for zone in ["a", "b", "c"] {
        for number in 1..=nodes_per_zone {
            simulator::add_node(&t.api, name, zone, number, true).await?;
        }
    }
    Ok(json!({"consumerPodSpec": {"default": simulator::placement(name)}}))
}

pub(crate) async fn scale(t: &Scene, name: &str, replicas: usize) -> Result<Pods> {
    kubectl([
        "scale",
        "--namespace",
        t.namespace(),
        &format!("ssc/{name}"),
        &format!("--replicas={replicas}"),
    ])
    .run()
    .await?;
    let pods = t.settled(name).await?;
    assert_eq!(pods.len(), replicas);
    Ok(pods)
}
