//! Whether messages are being handled, as the stored offsets tell.

use std::collections::HashMap;

use futures::StreamExt;

use super::common::{CAUGHT_UP, STUCK, one_partition};
use crate::support::{
    amqp,
    controller::Controller,
    prelude::*,
    readers::{impatient, subscribe},
};

cases! {
    OwnController: [
        lag_counts_from_the_stored_offset_also_while_suspended,
        only_an_offset_that_stands_still_beyond_the_tolerance_is_stuck,
        #[slow] a_hold_between_two_polls_ends_a_stuck_spell,
        offsets_that_say_nothing_leave_it_unknown,
        #[real] pods_that_subscribe_under_another_name_are_reported,
        a_loss_while_no_controller_runs_is_told_and_outlasts_the_next_store,
        a_backlog_near_its_age_limit_is_told,
        a_stream_port_that_hangs_delays_no_other_broker,
    ],
}

async fn lag_counts_from_the_stored_offset_also_while_suspended(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    one_partition(t, 100, 99, json!({})).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.store("theirs", "orders-0", 0..3000).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    let status = t.when(CONSUMER, "app", |it| it["status"]["summary"] == "CaughtUp").await?["status"].take();
    let row = json!({"routingKey": "0", "partition": "orders-0", "pod": "app-0", "state": "CaughtUp", "storedOffset": 99, "lag": 0});
    assert_eq!(
        json!([status["lag"], status["oldestUnhandledAt"], status["partitions"]]),
        json!([0, null, [row]])
    );

    t.publish("orders-0", 1, 1).await?;
    controller.has_metric(&["weir_partition_lag{"], Some(1.0)).await?;
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    let status = t.says(CONSUMER, "app", "Suspended=True/Suspended", "").await?["status"].take();
    assert_eq!(json!([status["lag"], status["partitions"][0]["state"]]), json!([1, "Suspended"]));
    assert!(status["oldestUnhandledAt"].is_string() && status["measuredAt"].is_string(), "{status}");
    controller.has_metric(&["weir_partition_lag{"], None).await?;
    controller.has_metric(&["weir_consumer_suspended{"], Some(1.0)).await?;
    eventually("it to wait for longer than stuckAfterSeconds", async || {
        ensure!(controller.metric(&["weir_partition_lag_seconds"]).await? > Some(5.0));
        Ok(())
    })
    .await?;
    controller.has_metric(&["weir_partition_stuck{"], Some(0.0)).await
}

async fn only_an_offset_that_stands_still_beyond_the_tolerance_is_stuck(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    // It stores every 100th offset, and has handled all 150 messages.
    one_partition(t, 150, 99, json!({})).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(
        CONSUMER,
        "app",
        STUCK,
        "has not stored its last offset: pod app-0 is stuck on orders-0 at or after offset 100",
    )
    .await?;
    controller.has_metric(&["weir_partition_stuck{"], Some(1.0)).await?;
    t.edit(CONSUMER, "app", json!({"progress": {"tolerance": 100}})).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    // Time is judged only at a poll, so one must pass under the tolerance.
    for offset in [100, 101] {
        t.store("ours", "orders-0", [offset]).await?;
        controller.has_metric(&["weir_partition_stored_offset{"], Some(offset as f64)).await?;
    }

    // A slow reader moves by one message at each poll, for longer than it takes to be stuck.
    t.edit(CONSUMER, "app", json!({"progress": {"tolerance": 0, "stuckAfterSeconds": 10}})).await?;
    for offset in 102..117 {
        t.store("ours", "orders-0", [offset]).await?;
        controller.has_metric(&["weir_partition_stored_offset{"], Some(offset as f64)).await?;
    }
    assert_eq!(condition(&t.api.get(CONSUMER, "app").await?, "Advancing")["status"], "True");
    assert_eq!(t.occurrences("app", "Stuck").await?, 1);

    t.store("ours", "orders-0", [1_000_000]).await?;
    t.says(CONSUMER, "app", STUCK, "lies beyond the last message").await.map(drop)
}

async fn a_hold_between_two_polls_ends_a_stuck_spell(t: &Scene) -> Result<()> {
    // `Stuck` comes at a poll, so the next is far off, and only the one after that can make it stuck again.
    let _controller = Controller::start(t, &["--poll-interval=15s"])?;
    one_partition(t, 100, 41, json!({})).await?;
    t.says(CONSUMER, "app", STUCK, "at or after offset 42").await?;
    let is_held = |it: &Value| it["status"]["partitions"][0]["state"] == "Suspended";
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": ["0"]})).await?;
    t.when(CONSUMER, "app", is_held).await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    let resumed = t.when(CONSUMER, "app", |it| !is_held(it)).await?;
    assert_eq!(condition(&resumed, "Advancing")["reason"], "Advancing");
    Ok(())
}

async fn offsets_that_say_nothing_leave_it_unknown(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", merged(impatient(json!({})), &json!({"startFrom": "Program"}))).await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/NoStoredOffset", "on any partition yet").await?;
    t.publish("orders-0", 10, 1).await?;
    let reader = amqp::subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/NoStoredOffset", "each restart may skip or repeat messages")
        .await?;
    controller.has_metric(&["weir_consumer_no_stored_offset{"], Some(1.0)).await?;
    drop(reader);

    let properties =
        [("name", "ours"), ("filter.0", "eu")].map(|(key, value)| (key.to_owned(), value.to_owned()));
    let _filtered = messages::connect(&t.broker)
        .await?
        .consumer()
        .properties(HashMap::from(properties))
        .build("orders-0")
        .await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/Filtered", "progress.enabled: false").await?;
    t.edit(CONSUMER, "app", json!({"progress": {"enabled": false}})).await?;
    t.when(CONSUMER, "app", |it| condition(it, "Advancing").is_null()).await?;
    assert_eq!(t.occurrences("app", "PodStopped").await?, 0);
    Ok(())
}

async fn pods_that_subscribe_under_another_name_are_reported(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", t.example(&[("SUPER_STREAM_CONSUMER_NAME", "fixed\u{1b}[2J\u{9b}\u{202e}")])).await?;
    let shown = r#"the pods subscribe as "fixed\u001b[2J\u009b\u202e""#;
    t.says(CONSUMER, "app", "Advancing=Unknown/NameMismatch", shown).await.map(drop)
}

async fn a_loss_while_no_controller_runs_is_told_and_outlasts_the_next_store(t: &Scene) -> Result<()> {
    let first = Controller::start(t, &[])?;
    t.bare_orders(
        json!({"partitions": 1, "maxSegmentSizeBytes": 10_000, "retention": {"maxLengthBytes": 50_000}}),
    )
    .await?;
    t.publish("orders-0", 5, 1).await?;
    t.store("ours", "orders-0", [2]).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitionsWithOffsets"] == "0").await?;
    first.kill().await?;
    eventually("the broker to delete the stored offset", async || {
        t.publish("orders-0", 1, 20_000).await?;
        let tracking = t.broker.get(&["stream", "%", "orders-0", "tracking"]).await?;
        ensure!(tracking["offsets"]["ours"].is_null(), "{tracking}");
        Ok(())
    })
    .await?;

    let second = Controller::start(t, &[])?;
    t.says(CONSUMER, "app", "BacklogAtRisk=True/MessagesLost", "messages of orders-0").await?;
    t.announces("app", "Warning/MessagesLost", "orders-0").await?;
    second.has_metric(&["weir_partition_losses_total{"], Some(1.0)).await?;
    // It has handled the oldest message that is left, and no more.
    let reader = &mut subscribe(&t.broker, "orders-0", "reader").await?;
    t.store("ours", "orders-0", [reader.next().await.context("no message")??.offset()]).await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitionsWithOffsets"] == "0").await?;
    second.kill().await?;
    let third = Controller::start(t, &[])?;
    third.has_metric(&["weir_partition_stuck{"], Some(0.0)).await?;
    assert_eq!(third.metric(&["weir_partition_lost{"]).await?, Some(1.0));
    t.says(CONSUMER, "app", "BacklogAtRisk=True/MessagesLost", "").await.map(drop)
}

async fn a_backlog_near_its_age_limit_is_told(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    one_partition(t, 10, 4, json!({"stuckAfterSeconds": 300})).await?;
    t.annotate(STREAM, "orders", "weir.dev/drop-unhandled", Some("8s")).await?;
    t.edit(STREAM, "orders", json!({"retention": {"maxAge": "8s"}})).await?;
    t.says(CONSUMER, "app", "BacklogAtRisk=True/NearRetention", "orders-0 has used up 75%").await.map(drop)
}

async fn a_stream_port_that_hangs_delays_no_other_broker(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let reference =
        crate::streams::common::secret(t, "silent", &t.lab.broker.url(), "guest", "guest").await?;
    let uri = format!("rabbitmq-stream://{}", silent.local_addr()?);
    t.api.patch(SECRET, "silent", json!({"stringData": {"streamUri": uri}})).await?;
    t.stream("other", merged(reference, &json!({"reserveFirstOffsets": false}))).await?;
    t.running("blind", json!({"superStreamReference": {"name": "other"}, "startFrom": "Program"})).await?;
    let _hung = silent.accept().await?;

    one_partition(t, 1, 0, json!({})).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    t.says(CONSUMER, "blind", "Advancing=Unknown/StreamPortUnreachable", "no answer within 10 s").await?;
    controller
        .has_metric(&["weir_consumer_progress_unknown{", "blind", "StreamPortUnreachable"], Some(1.0))
        .await?;
    t.ready(CONSUMER, "blind").await.map(drop)
}
