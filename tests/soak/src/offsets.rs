//! The faults with an OffsetReset: skips, and replays while the broker is sound or is not.

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    consumer::{Consumer, POISON},
    stage::{RECOVERY_TIMEOUT, Stage},
};
use weir_lab::{
    api::{CONSUMER, RESET, condition, items, merged},
    command::Run,
    messages,
    scene::Scene,
    wait::eventually,
};

/// The programs with their own client stop at one message, and are moved past it. A skip that went too far shows at the end.
pub(crate) async fn skip_poison(stage: &Stage) -> Result<()> {
    let t = &stage.t;
    messages::publish(&t.broker, "orders", POISON..POISON + 1).await?;
    let skip = async |consumer: &Consumer| {
        let stopped = |it: &Value| {
            items(&it["status"]["partitions"])
                .iter()
                .find(|partition| partition["state"] == "NotMoving")
                .cloned()
        };
        let name = consumer.name();
        let partition =
            stopped(&t.when(CONSUMER, &name, |it| stopped(it).is_some()).await?).context("none")?;
        reset(t, &name, json!({"routingKeys": [partition["routingKey"]], "to": {"skip": 1}})).await
    };
    futures::future::try_join_all(stage.those(|role| !role.has_delivery()).into_iter().map(skip))
        .await
        .map(drop)
}

/// Has the messages of the last few seconds handled again, on every partition.
pub(crate) async fn replay(stage: &Stage, consumer: &str) -> Result<()> {
    replay_from(&stage.t, consumer, recent_moment(stage).await?).await
}

/// The same, while the node that led the first partition is cut off. It still takes stores, and loses them later.
pub(crate) async fn replay_without_the_leader(stage: &Stage, consumer: &str) -> Result<()> {
    let since = recent_moment(stage).await?;
    stage.without_the_leader(replay_from(&stage.t, consumer, since)).await
}

/// The same, while one node copies the first partition anew. The pods that the reset restarts may reach that node too.
pub(crate) async fn replay_beside_a_new_replica(stage: &Stage, consumer: &str) -> Result<()> {
    let (t, since, nodes) = (&stage.t, recent_moment(stage).await?, &stage.t.lab.broker.nodes);
    let follower = &nodes[(stage.leading_node().await? + 1) % nodes.len()].node_name;
    let change = async |verb: &str| {
        let words = [verb, "--vhost", t.namespace(), "orders-0", follower];
        let attempt = async || t.lab.broker.program(&t.lab.tools, "rabbitmq-streams").args(words).run().await;
        eventually(verb, attempt).await
    };
    change("delete_replica").await?;
    tokio::try_join!(change("add_replica"), replay_from(t, consumer, since)).map(drop)
}

/// A moment that every consumer is past. A reset to a later one would skip messages.
async fn recent_moment(stage: &Stage) -> Result<Timestamp> {
    let since = Timestamp::now();
    stage.flowing().await?;
    stage.flowing().await?;
    stage.caught_up(|_| true).await.map(|()| since)
}

async fn replay_from(t: &Scene, consumer: &str, since: Timestamp) -> Result<()> {
    let moves = reset(t, consumer, json!({"to": {"timestamp": since}})).await?;
    ensure!(
        items(&moves).iter().any(|it| it["to"].as_u64() < it["from"].as_u64()),
        "nothing is replayed: {moves}"
    );
    Ok(())
}

/// What the reset has stored, once it is complete.
async fn reset(t: &Scene, consumer: &str, spec: Value) -> Result<Value> {
    let expires_at = Timestamp::now() + SignedDuration::from_mins(10);
    let spec = merged(spec, &json!({"consumerReference": {"name": consumer}, "expiresAt": expires_at}));
    t.api.create(RESET, consumer, json!({"spec": spec})).await?;
    let is_complete = |it: &Value| condition(it, "Complete")["status"] == "True";
    let mut ended = t.when_within(RECOVERY_TIMEOUT, RESET, consumer, is_complete).await?;
    t.api.delete(RESET, consumer).await?;
    t.gone(RESET, consumer).await?;
    Ok(ended["status"]["partitions"].take())
}
