//! Spring with its default settings, which skip a backlog and may store nothing.

use weir_lab::{consumed::Consumed, programs::Program};

use super::common::{BALANCED, CAUGHT_UP, PER_PARTITION, create_login, release_under_traffic, spec};
use crate::support::prelude::*;

cases! {
    Shared: [
        #[slow] #[spring] a_named_listener_loses_nothing_with_a_start_position,
        #[slow] #[spring] an_unnamed_listener_skips_the_backlog_and_is_reported,
        #[slow] #[spring] cloud_stream_starts_against_partitions_named_by_index,
    ],
}

fn spring(profile: &str, assignment: &str, release: &str) -> Result<Value> {
    spec(Program::Spring, assignment, &[("SPRING_PROFILES_ACTIVE", profile), ("RELEASE", release)])
}

/// Publishes a backlog of 100 messages to a new super stream, and then creates the consumer `app`.
async fn start(t: &Scene, stream: Value, consumer: Value) -> Result<Consumed> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    create_login(t, &t.lab.broker).await?;
    t.orders(stream).await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    t.api.create(CONSUMER, "app", json!({"spec": consumer})).await?;
    Ok(consumed)
}

async fn a_named_listener_loses_nothing_with_a_start_position(t: &Scene) -> Result<()> {
    let consumer = merged(spring("named", PER_PARTITION, "1")?, &json!({"startFrom": null}));
    let consumed = start(t, json!({"partitions": 1}), consumer).await?;
    consumed.all_of(100).await?;
    let release = json!({"consumerPodSpec": spring("named", PER_PARTITION, "2")?["consumerPodSpec"]});
    release_under_traffic(t, &consumed, 100, release).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await.map(drop)
}

async fn an_unnamed_listener_skips_the_backlog_and_is_reported(t: &Scene) -> Result<()> {
    let consumer = merged(
        spring("unnamed", PER_PARTITION, "1")?,
        &json!({"startFrom": null, "progress": {"stuckAfterSeconds": 3}}),
    );
    let consumed = start(t, json!({"partitions": 1}), consumer).await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    messages::publish(&t.broker, "orders", 100..101).await?;
    eventually("the new message, and no other", async || {
        let lines = consumed.lines()?;
        ensure!(lines.len() == 1 && lines[0].body == "100", "{lines:?}");
        Ok(())
    })
    .await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/NoStoredOffset", "").await.map(drop)
}

async fn cloud_stream_starts_against_partitions_named_by_index(t: &Scene) -> Result<()> {
    let stream = json!({"partitionNaming": "Index", "routingKeys": ["orders-0", "orders-1"]});
    let settings = json!({"consumerName": "orders.invoicing", "startFrom": null, "replicas": 1});
    let consumed = start(t, stream, merged(spring("cloud-stream", BALANCED, "1")?, &settings)).await?;
    consumed.all_of(100).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    assert_eq!(t.pods("app").await?["app-0"]["status"]["containerStatuses"][0]["restartCount"], 0);
    // It has declared the super stream as well.
    t.announces("orders", "Warning/Repairing", "a second time").await
}
