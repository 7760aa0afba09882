//! The faults that hold partitions: skips, replays and ordered growth.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::stage::{CONSUMERS, FIXED, POISON, Stage};
use weir_lab::{
    api::{CONSUMER, POD, RESET, STREAM, condition, items, merged},
    messages,
    scene::Scene,
    wait::within,
};

/// After an outage, the broker may list the publisher of a failed batch for minutes, and Weir waits for that to go.
const OLD_PUBLISHERS_TIMEOUT: Duration = Duration::from_secs(300);

/// Both consumers get stuck on one message, and are moved past it. A skip that went too far shows at the end.
pub(crate) async fn skip_poison(stage: &Stage) -> Result<()> {
    let t = &stage.t;
    // A partition that an outage has left behind may be stuck too, and a skip there would pass over a good message.
    stage.caught_up().await?;
    stage.recovered().await?;
    messages::publish(&t.broker, "orders", POISON..POISON + 1).await?;
    let skip = async |consumer| {
        let stuck = |it: &Value| {
            items(&it["status"]["partitions"]).iter().find(|partition| partition["state"] == "Stuck").cloned()
        };
        let partition =
            stuck(&t.when(CONSUMER, consumer, |it| stuck(it).is_some()).await?).context("none")?;
        reset(t, consumer, json!({"routingKeys": [partition["routingKey"]], "to": {"skip": 1}})).await
    };
    futures::future::try_join_all(CONSUMERS.map(skip)).await.map(drop)
}

/// Has the messages of the last few seconds handled again, on every partition.
pub(crate) async fn replay(stage: &Stage, consumer: &str) -> Result<()> {
    let since = Timestamp::now();
    stage.flowing().await?;
    stage.flowing().await?;
    // After an outage a partition may still be behind that moment, and the reset would then skip its messages.
    stage.caught_up().await?;
    let moves = reset(&stage.t, consumer, json!({"to": {"timestamp": since}})).await?;
    ensure!(
        items(&moves).iter().any(|it| it["to"].as_u64() < it["from"].as_u64()),
        "nothing is replayed: {moves}"
    );
    Ok(())
}

/// What the reset has stored, once it is complete.
async fn reset(t: &Scene, consumer: &str, spec: Value) -> Result<Value> {
    let expires_at = Timestamp::now() + SignedDuration::from_mins(5);
    let spec = merged(spec, &json!({"consumerReference": {"name": consumer}, "expiresAt": expires_at}));
    t.api.create(RESET, consumer, json!({"spec": spec})).await?;
    let mut ended = t.when(RESET, consumer, |it| condition(it, "Complete")["status"] == "True").await?;
    t.api.delete(RESET, consumer).await?;
    t.gone(RESET, consumer).await?;
    Ok(ended["status"]["partitions"].take())
}

/// Doubles the partitions. The PerPartition consumer is behind on a parent, so only the barrier keeps its order. No
/// barrier holds a Balanced consumer, so that one is drained first.
pub(crate) async fn grow(stage: &Stage) -> Result<()> {
    let (t, count, [_, balanced]) = (&stage.t, 2 * stage.partitions.get(), &stage.logs);
    t.edit(CONSUMER, FIXED, json!({"suspendedRoutingKeys": ["0"]})).await?;
    t.gone(POD, &format!("{FIXED}-0")).await?;
    stage.flowing().await?;

    let stopped_producer = stage.flow.hold().await;
    balanced.each_of(&stage.flow.confirmed()).await?;
    t.edit(STREAM, "orders", json!({"partitions": count})).await?;
    t.when(STREAM, "orders", |it| it["status"]["partitionCount"] == count).await?;
    stage.partitions.set(count);
    drop(stopped_producer);
    t.annotate(STREAM, "orders", "weir.dev/producers-restarted", Some(&count.to_string())).await?;

    let is_recorded = async || t.says(CONSUMER, FIXED, "Reconciling=True/WaitingForParent", "").await;
    within(OLD_PUBLISHERS_TIMEOUT, "the barriers", is_recorded).await?;
    stage.flowing().await?;
    t.edit(CONSUMER, FIXED, json!({"suspendedRoutingKeys": null})).await?;
    t.when(CONSUMER, FIXED, |it| it["status"]["desiredReplicas"] == count).await.map(drop)
}
