//! What the controller makes of the SuperStream that `deadLetter` names.

use super::common::LETTERS;
use crate::{
    delivery::common::delivery,
    streams::common::{OwnBroker, secret},
    support::{
        letters::{create_failed, dead_letter, letters_wait},
        prelude::*,
    },
};

cases! {
    Shared: [
        pods_wait_for_it_only_until_its_name_is_known_and_it_serves_one_consumer,
        a_renamed_balanced_consumer_runs_beside_the_old_one_and_keeps_its_letters,
        #[slow] one_on_another_broker_is_refused,
        #[slow] waiting_letters_put_off_a_tighter_retention_and_their_loss_is_told,
    ],
}

const UNUSABLE: &str = "Stalled=True/DeadLetterStreamUnusable";

fn spec() -> Value {
    merged(delivery(), &dead_letter())
}

async fn pods_wait_for_it_only_until_its_name_is_known_and_it_serves_one_consumer(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.consumer("app", spec()).await?;
    t.says(
        CONSUMER,
        "app",
        "Ready=False/WaitingForDeadLetterStream",
        "failed, which deadLetter names, does not exist",
    )
    .await?;
    assert!(t.pods("app").await?.is_empty());
    t.stream("failed", json!({"name": "other", "routingKeys": ["b", "a"]})).await?;
    let writes_there = |pod: &Value| {
        items(&pod["spec"]["initContainers"][0]["args"]).contains(&json!("--dead-letters=other-b"))
    };
    assert!(writes_there(&t.settled("app").await?["app-0"]));

    t.consumer("another", spec()).await?;
    t.says(CONSUMER, "another", UNUSABLE, "serves SuperStreamConsumer app").await?;
    assert!(t.pods("another").await?.is_empty());
    t.ready(CONSUMER, "app").await?;

    t.publish("other-b", 3, 1).await?;
    assert!(letters_wait(t, 3).await?["status"]["deadLetters"]["oldestAt"].is_string());

    t.api.delete(STREAM, "failed").await?;
    t.says(CONSUMER, "app", UNUSABLE, "does not exist: create it").await?;
    assert!(writes_there(&t.successor(&t.delete_pod("app-0").await?).await?));
    Ok(())
}

async fn a_renamed_balanced_consumer_runs_beside_the_old_one_and_keeps_its_letters(t: &Scene) -> Result<()> {
    tokio::try_join!(t.orders(json!({"partitions": 1})), create_failed(t))?;
    let balanced = merged(spec(), &json!({"assignment": "Balanced", "replicas": 1}));
    t.running("old", balanced.clone()).await?;
    t.publish(LETTERS, 3, 1).await?;

    let old_name = json!({"consumerName": format!("{}.old", t.namespace())});
    let pods = t.running("app", merged(balanced.clone(), &old_name)).await?;
    letters_wait(t, 3).await?;
    assert_eq!(t.ready(CONSUMER, "old").await?["status"]["readyReplicas"], 1);
    t.consumer("another", balanced).await?;
    t.says(CONSUMER, "another", UNUSABLE, "serves SuperStreamConsumer old").await?;

    t.api.delete(CONSUMER, "old").await?;
    t.says(CONSUMER, "another", UNUSABLE, "serves SuperStreamConsumer app").await?;
    t.publish(LETTERS, 1, 1).await?;
    letters_wait(t, 4).await?;
    assert_eq!(t.settled("app").await?, pods);
    Ok(())
}

async fn one_on_another_broker_is_refused(t: &Scene) -> Result<()> {
    let other = OwnBroker::start(t, 1, "").await?;
    weir_lab::management::Management::new(&other.broker, &t.broker.vhost)?.create_vhost().await?;
    t.orders(json!({"partitions": 1})).await?;
    let running = t.running("app", delivery()).await?;
    t.stream("failed", secret(t, "other", &other.broker.url(), "guest", "guest").await?).await?;
    t.ready(STREAM, "failed").await?;
    t.edit(CONSUMER, "app", dead_letter()).await?;
    t.says(CONSUMER, "app", UNUSABLE, "is on another broker").await?;
    assert_eq!(t.pods("app").await?, running);

    t.api.delete(STREAM, "failed").await?;
    t.gone(STREAM, "failed").await?;
    create_failed(t).await?;
    t.successor(&running["app-0"]).await?;
    letters_wait(t, 0).await.map(drop)
}

async fn waiting_letters_put_off_a_tighter_retention_and_their_loss_is_told(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.stream("failed", json!({"partitions": 1, "maxSegmentSizeBytes": 2000})).await?;
    t.running("app", spec()).await?;
    t.publish(LETTERS, 2, 1000).await?;
    letters_wait(t, 2).await?;
    t.edit(STREAM, "failed", json!({"retention": {"maxLengthBytes": "10Ki"}})).await?;
    t.says(STREAM, "failed", "RetentionApplied=False/WouldDropUnhandled", "/app").await?;

    t.annotate(STREAM, "failed", "weir.dev/drop-unhandled", Some("10Ki")).await?;
    t.says(STREAM, "failed", "RetentionApplied=True/PolicyInForce", "").await?;
    eventually("the stream to be full", async || {
        t.publish(LETTERS, 3, 1000).await?;
        let consumer = t.api.get(CONSUMER, "app").await?;
        ensure!(condition(&consumer, "BacklogAtRisk")["reason"] == "MessagesLost", "{}", consumer["status"]);
        Ok(())
    })
    .await?;
    let words = "dead letters were lost from SuperStream failed";
    t.says(CONSUMER, "app", "BacklogAtRisk=True/MessagesLost", words).await.map(drop)
}
