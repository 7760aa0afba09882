//! What the tests of this folder share.

use jiff::SignedDuration;

use crate::support::prelude::*;

pub(crate) const COMPLETE: &str = "Complete=True/OffsetsReset";

/// The stream `orders`, whose partitions `eu` and `us` each hold the messages at 2 to 101, with 41 stored as `ours`.
pub(crate) async fn backlog(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    for partition in ["orders-eu", "orders-us"] {
        t.publish(partition, 100, 1).await?;
        t.store("ours", partition, [41]).await?;
    }
    Ok(())
}

/// The same, with the consumer `app` on the simulated nodes.
pub(crate) async fn idle_consumer(t: &Scene) -> Result<Pods> {
    backlog(t).await?;
    t.running("app", json!({"consumerName": "ours"})).await
}

pub(crate) fn in_seconds(seconds: i64) -> String {
    format!("{:.0}", Timestamp::now() + SignedDuration::from_secs(seconds))
}

/// Creates an OffsetReset of `app`, with `spec` merged in.
pub(crate) async fn reset(t: &Scene, name: &str, spec: Value) -> Result<Value> {
    let base = json!({"consumerReference": {"name": "app"}, "expiresAt": in_seconds(600)});
    t.api.create(RESET, name, json!({"spec": merged(base, &spec)})).await
}

pub(crate) fn eu_to(target: Value) -> Value {
    json!({"routingKeys": ["eu"], "to": target})
}

/// What `ours` has stored on each of these partitions of `orders`.
pub(crate) async fn stored(t: &Scene, keys: &[&str]) -> Result<Value> {
    let mut offsets = Vec::new();
    for key in keys {
        offsets.push(
            t.broker.get(&["stream", "%", &format!("orders-{key}"), "tracking"]).await?["offsets"]["ours"]
                .take(),
        );
    }
    Ok(offsets.into())
}

/// Keeps a pod terminating once it is deleted, or lets it go.
pub(crate) async fn set_slow(t: &Scene, pod: &str, is_slow: bool) -> Result<Value> {
    t.api.patch(POD, pod, json!({"metadata": {"finalizers": is_slow.then_some(["example.com/slow"])}})).await
}
