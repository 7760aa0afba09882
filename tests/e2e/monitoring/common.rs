//! What the tests of this folder share.

use crate::support::{prelude::*, readers::impatient};

/// The part of a spec that runs a program which is Ready and never subscribes.
pub(crate) fn mute(t: &Scene) -> Value {
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]});
    merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}}))
}

pub(crate) const CAUGHT_UP: &str = "Advancing=True/CaughtUp";
pub(crate) const STUCK: &str = "Advancing=False/Stuck";

/// The consumer `app` of one partition, which has this many messages and this stored offset.
pub(crate) async fn one_partition(t: &Scene, messages: usize, stored: u64, progress: Value) -> Result<()> {
    t.bare_orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", messages, 1).await?;
    t.store("ours", "orders-0", [stored]).await?;
    t.running("app", impatient(progress)).await.map(drop)
}

/// The part of a spec that reads as `ours`, and sleeps while no message waits.
pub(crate) fn sleeper() -> Value {
    json!({"consumerName": "ours", "assignment": "Balanced", "autoscaling": {"targetLag": 1000, "minReplicas": 0}})
}
