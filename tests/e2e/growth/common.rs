//! What the tests of this folder share.

use crate::support::prelude::*;

pub(crate) const RESTARTED: &str = "weir.dev/producers-restarted";
pub(crate) const FOR_PRODUCERS: &str = "Reconciling=True/WaitingForProducers";
pub(crate) const FOR_PARENT: &str = "Reconciling=True/WaitingForParent";

/// The stream `orders`, with `spec` merged in. Its one partition holds the messages at 0 to 9.
pub(crate) async fn ordered(t: &Scene, spec: Value) -> Result<()> {
    t.bare_orders(merged(json!({"partitions": 1, "growth": "Ordered"}), &spec)).await?;
    t.publish("orders-0", 10, 1).await
}

/// A start would take up offsets.
pub(crate) fn ours() -> Value {
    json!({"consumerName": "ours", "startFrom": "Program"})
}

pub(crate) async fn grow(t: &Scene, partitions: usize) -> Result<Value> {
    t.edit(STREAM, "orders", json!({"partitions": partitions})).await?;
    t.when(STREAM, "orders", |it| it["status"]["partitionCount"] == partitions).await
}

/// Says that the producers have restarted, and gives the last offsets of each barrier once all are recorded.
pub(crate) async fn finish(t: &Scene, partitions: usize) -> Result<Value> {
    t.annotate(STREAM, "orders", RESTARTED, Some(&partitions.to_string())).await?;
    recorded(t).await
}

pub(crate) async fn recorded(t: &Scene) -> Result<Value> {
    let stream = t.when(STREAM, "orders", |it| condition(it, "Reconciling").is_null()).await?;
    Ok(items(&stream["status"]["barriers"]).iter().map(|it| it["lastOffsets"].clone()).collect())
}

/// Waits until the consumer has just the pods with these numbers.
pub(crate) async fn has_pods(t: &Scene, consumer: &str, numbers: &[usize]) -> Result<Pods> {
    let names = Vec::from_iter(numbers.iter().map(|number| format!("{consumer}-{number}")));
    t.pods_when(consumer, |pods| pods.keys().eq(&names) && pods.values().all(is_ready)).await
}
