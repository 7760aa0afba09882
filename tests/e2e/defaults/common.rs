//! What the tests of this folder share.

use crate::support::prelude::*;

/// Creates a consumer of `orders` with no optional field but those in `spec`.
pub(crate) async fn minimal(t: &Scene, name: &str, spec: Value) -> Result<Value> {
    let base = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": simulated("app:1")}});
    t.api.create(CONSUMER, name, json!({"spec": merged(base, &spec)})).await
}

/// A program that skips the backlog where it finds no offset, as the Java client does.
pub(crate) fn at_next(t: &Scene) -> Value {
    t.example(&[("START_AT_NEXT", "true")])
}

/// Waits until the program reads, and has stored.
pub(crate) async fn has_stored(t: &Scene, name: &str) -> Result<()> {
    t.says(CONSUMER, name, "Consuming=True/AllPartitionsRead", "").await?;
    t.when(CONSUMER, name, |it| it["status"]["hasStored"] == true).await.map(drop)
}

pub(crate) async fn set_suspended(t: &Scene, name: &str, is_suspended: bool) -> Result<()> {
    t.edit(CONSUMER, name, json!({"suspend": is_suspended})).await?;
    t.pods_when(name, |pods| pods.is_empty() == is_suspended).await.map(drop)
}

/// Every name that has an offset on a partition.
pub(crate) async fn offsets(t: &Scene, partition: &str) -> Result<Value> {
    Ok(t.broker.get(&["stream", "%", partition, "tracking"]).await?["offsets"].take())
}
