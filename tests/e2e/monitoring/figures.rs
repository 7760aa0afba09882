//! Figures that stay true when something is odd.

use std::time::Duration;

use reqwest::Method;
use weir_lab::stream_port::{Mode, StreamPort};

use super::common::{CAUGHT_UP, STUCK, one_partition, sleeper};
use crate::{
    offsets::common::{COMPLETE, reset},
    streams::common::{OwnBroker, secret},
    support::{
        controller::{Controller, through_proxy},
        prelude::*,
        proxy,
        readers::{impatient, subscribe},
        user::User,
    },
};

cases! {
    Shared: [
        an_offset_that_moves_back_is_told_unless_a_reset_moved_it,
        a_small_backlog_is_counted_exactly_beside_a_consumer_that_stores_after_each,
        what_a_client_has_buffered_is_scaled_for,
        neither_a_start_nor_a_reset_counts_as_the_programs_store,
    ],
    OwnController: [
        an_election_erases_no_loss_and_ends_no_stuck_spell,
        stuck_outlasts_its_leader_and_ends_when_its_limit_is_raised,
        a_partition_that_an_import_makes_anew_is_a_loss,
        scaling_overwrites_no_edit,
        #[slow] a_closed_stream_port_is_unknown_after_a_minute_and_wakes_a_sleeper,
        #[slow] trouble_shows_before_it_is_stuck,
    ],
    PairWithOwnController: [#[slow] a_broker_without_plain_is_not_blamed_on_the_password],
}

const LOST: &str = "BacklogAtRisk=True/MessagesLost";

async fn an_offset_that_moves_back_is_told_unless_a_reset_moved_it(t: &Scene) -> Result<()> {
    one_partition(t, 7200, 7199, json!({"stuckAfterSeconds": 300})).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    reset(t, "replay", json!({"routingKeys": ["0"], "to": {"offset": 7151}})).await?;
    t.says(RESET, "replay", COMPLETE, "").await?;
    t.settled("app").await?;
    // An event would come with the poll that finds this, at the latest.
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][0]["storedOffset"] == 7150).await?;
    t.store("ours", "orders-0", [7]).await?;
    t.announces("app", "Warning/OffsetRewound", "orders-0 from 7150 to 7.").await?;
    assert_eq!(t.occurrences("app", "OffsetRewound").await?, 1);
    Ok(())
}

async fn a_small_backlog_is_counted_exactly_beside_a_consumer_that_stores_after_each(
    t: &Scene,
) -> Result<()> {
    t.bare_orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 10, 1).await?;
    t.store("ours", "orders-0", [9]).await?;
    for round in 0..2 {
        t.store("theirs", "orders-0", round * 200..(round + 1) * 200).await?;
        t.publish("orders-0", 1, 1).await?;
    }
    t.store("theirs", "orders-0", 400..425).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    let consumer = t.says(CONSUMER, "app", "Advancing=True/Advancing", "").await?;
    assert_eq!(consumer["status"]["lag"], 2);
    let user = User::with_role(t, "edit").await?;
    assert_holds(user.weir("reset-offsets app --key 0 --skip=1 --dry-run").run().await?, "skips 1 message\n");
    assert_holds(user.weir("reset-offsets app --to-end --dry-run").run().await?, "skips 2 messages\n");
    let tracking = t.broker.get(&["stream", "%", "orders-0", "tracking"]).await?;
    assert_eq!(tracking["offsets"], json!({"ours": 9, "theirs": 424}), "neither polls nor previews store");
    Ok(())
}

/// Deletes `orders-0`, and imports a definition of it. No controller may see it missing, or it would make it itself.
async fn import_anew(t: &Scene) -> Result<()> {
    let queue = json!({"name": "orders-0", "durable": true, "auto_delete": false, "arguments": {"x-queue-type": "stream"}});
    let binding = json!({
        "source": "orders", "destination": "orders-0", "destination_type": "queue", "routing_key": "0",
        "arguments": {"x-stream-partition-order": 0},
    });
    t.broker.delete(&["queues", "%", "orders-0"]).await?;
    t.broker
        .call(Method::POST, &["definitions", "%"], json!({"queues": [queue], "bindings": [binding]}))
        .await
        .map(drop)
}

async fn a_partition_that_an_import_makes_anew_is_a_loss(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    one_partition(t, 100, 49, json!({"stuckAfterSeconds": 300})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["lag"] == 50).await?;
    controller.kill().await?;
    import_anew(t).await?;
    let controller = Controller::start(t, &[])?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-0 had vanished").await?;
    t.says(CONSUMER, "app", LOST, "the broker has lost what orders-0 held").await?;
    controller.has_metric(&["weir_partition_lost{"], Some(1.0)).await?;
    assert_holds(User::with_role(t, "view").await?.weir("status app").run().await?, "MessagesLost, for ");
    Ok(())
}

async fn an_election_erases_no_loss_and_ends_no_stuck_spell(t: &Scene) -> Result<()> {
    let (controller, port) = (Controller::start(t, &[])?, StreamPort::interpose(t, None).await?);
    one_partition(t, 100, 49, json!({})).await?;
    t.says(CONSUMER, "app", STUCK, "").await?;
    // Weir makes it again, with its mark.
    t.broker.delete(&["queues", "%", "orders-0"]).await?;
    t.says(CONSUMER, "app", LOST, "").await?;
    t.ready(STREAM, "orders").await?;
    t.publish("orders-0", 10, 1).await?;
    t.says(CONSUMER, "app", STUCK, "where none is stored").await?;
    // An event is written after the status that it tells of.
    t.announces("app", "Warning/Stuck", "where none is stored").await?;
    let stuck = t.occurrences("app", "Stuck").await?;

    port.set(Mode::Elected);
    port.has_changed_replies(30).await?;
    let has_both = async || {
        let consumer = t.api.get(CONSUMER, "app").await?;
        let reasons =
            ["Advancing", "BacklogAtRisk"].map(|type_| text(condition(&consumer, type_), "/reason"));
        assert_eq!(reasons, ["Stuck", "MessagesLost"]);
        controller.has_metric(&["weir_partition_stuck{"], Some(1.0)).await
    };
    has_both().await?;
    port.set(Mode::Pass);
    t.publish("orders-0", 5, 1).await?;
    controller.has_metric(&["weir_partition_lag{"], Some(15.0)).await?;
    has_both().await?;
    assert_eq!(t.occurrences("app", "Stuck").await?, stuck);
    Ok(())
}

async fn stuck_outlasts_its_leader_and_ends_when_its_limit_is_raised(t: &Scene) -> Result<()> {
    let first = Controller::start(t, &[])?;
    one_partition(t, 100, 41, json!({})).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    let stuck = t.says(CONSUMER, "app", STUCK, "at or after offset 42, written at 20").await?;
    first.kill().await?;
    let second = Controller::start(t, &[])?;
    second.has_metric(&["weir_partition_stuck{"], Some(1.0)).await?;
    let after = t.api.get(CONSUMER, "app").await?;
    assert_eq!(condition(&after, "Advancing"), condition(&stuck, "Advancing"));

    t.edit(CONSUMER, "app", json!({"progress": {"stuckAfterSeconds": 3600}})).await?;
    assert_eq!(condition(&t.when(CONSUMER, "app", |_| true).await?, "Advancing")["status"], "True");
    second.has_metric(&["weir_partition_stuck{"], Some(0.0)).await
}

/// Each of three partitions has 4000 messages after its stored offset, and a reader to which all are delivered.
async fn buffered(t: &Scene) -> Result<Vec<rabbitmq_stream_client::Consumer>> {
    t.bare_orders(json!({})).await?;
    let mut readers = Vec::new();
    for partition in ["orders-0", "orders-1", "orders-2"] {
        t.publish(partition, 4001, 1).await?;
        t.store("ours", partition, [0]).await?;
        readers.push(subscribe(&t.broker, partition, "ours").await?);
    }
    eventually("every message to be delivered", async || {
        let rows = t.broker.get(&["stream", "consumers", "%"]).await?;
        ensure!(items(&rows).iter().filter(|row| row["consumed"] == 4001).count() == 3, "{rows}");
        Ok(())
    })
    .await?;
    Ok(readers)
}

fn on_lag() -> Value {
    json!({"consumerName": "ours", "assignment": "Balanced", "autoscaling": {"targetLag": 100, "minReplicas": 1}})
}

async fn what_a_client_has_buffered_is_scaled_for(t: &Scene) -> Result<()> {
    let _readers = buffered(t).await?;
    t.consumer("app", on_lag()).await?;
    t.announces("app", "Normal/Scaled", "scaled to 3 pods, as lag is above targetLag").await
}

async fn scaling_overwrites_no_edit(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    let _readers = buffered(t).await?;
    proxy.set_for("/scale", proxy::Mode::Delay);
    t.consumer("app", on_lag()).await?;
    eventually("Weir to scale", async || (proxy.count("/scale") > 0).then_some(()).context("it has not"))
        .await?;
    t.edit(CONSUMER, "app", json!({"autoscaling": null, "replicas": 2})).await?;
    proxy.set(proxy::Mode::Pass);
    assert_eq!(t.settled("app").await?.len(), 2);
    assert_eq!(t.occurrences("app", "Scaled").await?, 0);
    Ok(())
}

async fn neither_a_start_nor_a_reset_counts_as_the_programs_store(t: &Scene) -> Result<()> {
    const NOTHING: &str = "Advancing=Unknown/NoStoredOffset";
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", impatient(json!({}))).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "the stream has never held a message").await?;
    let screen = User::with_role(t, "view").await?.weir("status app").run().await?;
    assert!(!screen.contains("nothing is wrong"), "{screen}");
    t.publish("orders-0", 50, 1).await?;
    t.says(CONSUMER, "app", NOTHING, "").await?;

    reset(t, "skip", json!({"routingKeys": ["0"], "to": {"offset": 21}})).await?;
    t.says(RESET, "skip", COMPLETE, "").await?;
    t.settled("app").await?;
    let placed = t.when(CONSUMER, "app", |it| it["status"]["partitions"][0]["storedOffset"] == 20).await?;
    assert_eq!(
        json!([placed["status"]["hasStored"], condition(&placed, "Advancing")["reason"]]),
        json!([false, "NoStoredOffset"])
    );
    t.store("ours", "orders-0", [21]).await?;
    assert_eq!(t.says(CONSUMER, "app", STUCK, "").await?["status"]["hasStored"], true);
    Ok(())
}

async fn a_closed_stream_port_is_unknown_after_a_minute_and_wakes_a_sleeper(t: &Scene) -> Result<()> {
    let (controller, port) =
        (Controller::start(t, &["--quiet-window=1s"])?, StreamPort::interpose(t, None).await?);
    t.bare_orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 10, 1).await?;
    t.store("ours", "orders-0", [9]).await?;
    t.consumer("app", sleeper()).await?;
    t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
    t.pods_when("app", Pods::is_empty).await?;

    port.set(Mode::Down);
    let closed_at = std::time::Instant::now();
    t.pods_when("app", |pods| pods.len() == 1).await?;
    assert!(closed_at.elapsed() > Duration::from_secs(50), "it was woken after {:?}", closed_at.elapsed());
    let unknown =
        t.says(CONSUMER, "app", "Advancing=Unknown/StreamPortUnreachable", "closes the connection").await?;
    assert_eq!(
        json!([unknown["status"]["lag"], unknown["status"]["partitions"][0]["storedOffset"]]),
        json!([null, null])
    );
    controller.has_metric(&["weir_consumer_progress_unknown{", "StreamPortUnreachable"], Some(1.0)).await?;
    port.set(Mode::Pass);
    controller.has_metric(&["weir_consumer_progress_unknown{"], None).await
}

async fn trouble_shows_before_it_is_stuck(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    one_partition(t, 1000, 41, json!({"stuckAfterSeconds": 300})).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    let still = t.says(CONSUMER, "app", "Advancing=True/NotMoving", "the cause may be shared").await?;
    assert_eq!(still["status"]["partitions"][0]["state"], "NotMoving");
    let screen = User::with_role(t, "view").await?.weir("status app").run().await?;
    assert!(screen.starts_with("NotMoving, for ") && !screen.contains("reset-offsets"), "{screen}");

    // It handles one old message at a time.
    let mut offsets = 42..1000;
    t.store("ours", "orders-0", offsets.next()).await?;
    t.says(CONSUMER, "app", "Advancing=True/Advancing", "").await?;
    t.edit(CONSUMER, "app", json!({"progress": {"stuckAfterSeconds": 20}})).await?;
    eventually("it to fall behind", async || {
        t.store("ours", "orders-0", offsets.next()).await?;
        ensure!(condition(&t.api.get(CONSUMER, "app").await?, "Advancing")["reason"] == "FallingBehind");
        Ok(())
    })
    .await?;
    controller.has_metric(&["weir_partition_falling_behind{"], Some(1.0)).await
}

async fn a_broker_without_plain_is_not_blamed_on_the_password(t: &Scene) -> Result<()> {
    let own = OwnBroker::start_with(t, 1, "", |_| "auth_mechanisms.1 = AMQPLAIN".to_owned()).await?;
    let (controller, reference) =
        (Controller::start(t, &[])?, secret(t, "own", &own.broker.url(), "guest", "guest").await?);
    t.bare_orders(merged(reference, &json!({"vhost": "/"}))).await?;
    t.running("app", json!({})).await?;
    t.says(
        CONSUMER,
        "app",
        "Advancing=Unknown/StreamPortUnreachable",
        "add PLAIN to the broker's auth_mechanisms",
    )
    .await?;
    controller.has_metric(&["weir_consumer_progress_unknown{"], Some(1.0)).await
}
