//! `reserveFirstOffsets` and `startFrom`, written out.

use weir_lab::{
    consumed::Consumed,
    stream_port::{Mode, StreamPort},
};

use super::common::{COMPLETE, reset, stored};
use crate::{
    growth::common::has_pods,
    support::{controller::Controller, prelude::*, readers::subscribe},
};

cases! {
    Shared: [
        #[real] a_program_that_starts_at_next_handles_every_message_and_replays_them,
        a_start_is_stored_only_where_it_skips_nothing,
        a_start_waits_while_its_name_is_in_use,
    ],
    OwnController: [
        #[real] a_balanced_program_that_starts_at_next_misses_nothing_asleep_or_in_growth,
        a_producer_that_races_the_reserving_loses_nothing,
        only_what_is_new_waits_for_a_stream_port_that_is_down,
    ],
}

const NOT_STORED: &str = "Stalled=True/StartNotStored";

fn first() -> Value {
    json!({"consumerName": "ours", "startFrom": "First"})
}

fn at_next(t: &Scene) -> Value {
    merged(t.example(&[("START_AT_NEXT", "true")]), &first())
}

async fn a_program_that_starts_at_next_handles_every_message_and_replays_them(t: &Scene) -> Result<()> {
    let (consumed, plain) =
        (Consumed::follow(&t.lab, t.namespace(), "app"), Consumed::follow(&t.lab, t.namespace(), "plain"));
    t.orders(json!({"partitions": 1, "reserveFirstOffsets": true})).await?;
    messages::publish(&t.broker, "orders", 0..10).await?;
    t.running("plain", merged(t.example(&[("START_AT_NEXT", "true")]), &json!({"startFrom": "Program"})))
        .await?;
    t.says(CONSUMER, "plain", "Consuming=True/AllPartitionsRead", "").await?;
    t.running("app", at_next(t)).await?;
    assert_eq!(consumed.all_of(10).await?[0].offset, 2);

    // The new partition has a backlog before its first pod.
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": ["1"]})).await?;
    t.edit(STREAM, "orders", json!({"partitions": 2})).await?;
    t.when(STREAM, "orders", |it| it["status"]["partitionCount"] == 2).await?;
    messages::publish(&t.broker, "orders", 10..30).await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    assert_eq!(consumed.all_of(30).await?.len(), 30);
    assert!(
        plain.lines()?.iter().all(|line| line.body.parse::<u64>().unwrap() >= 10),
        "the program does start at next"
    );

    reset(t, "replay", json!({"to": {"position": "First"}})).await?;
    t.says(RESET, "replay", COMPLETE, "").await?;
    eventually("every message a second time", async || {
        let mut bodies =
            Vec::from_iter(consumed.lines()?.iter().map(|line| line.body.parse::<u64>().unwrap()));
        bodies.sort();
        ensure!(bodies == Vec::from_iter((0..30).flat_map(|it| [it, it])), "{bodies:?}");
        Ok(())
    })
    .await
}

async fn a_balanced_program_that_starts_at_next_misses_nothing_asleep_or_in_growth(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--quiet-window=2s"])?;
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"partitions": 1, "reserveFirstOffsets": true})).await?;
    let scaled = json!({"assignment": "Balanced", "autoscaling": {"targetLag": 1000, "minReplicas": 0}});
    t.consumer("app", merged(at_next(t), &scaled)).await?;
    t.says(CONSUMER, "app", "Advancing=True/CaughtUp", "has never held a message").await?;
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "stays awake, as its program has yet to store").await?;
    for number in 0..2 {
        messages::publish(&t.broker, "orders", number..number + 1).await?;
        consumed.all_of(number + 1).await?;
        t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
        t.pods_when("app", Pods::is_empty).await?;
    }

    t.edit(CONSUMER, "app", json!({"autoscaling": {"minReplicas": 1}})).await?;
    t.settled("app").await?;
    t.edit(STREAM, "orders", json!({"partitions": 3})).await?;
    t.when(STREAM, "orders", |it| it["status"]["partitionCount"] == 3).await?;
    messages::publish(&t.broker, "orders", 2..40).await?;
    consumed.all_of(40).await.map(drop)
}

async fn a_start_is_stored_only_where_it_skips_nothing(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"routingKeys": ["empty", "late", "known"]})).await?;
    for partition in ["orders-late", "orders-known"] {
        t.publish(partition, 10, 1).await?;
    }
    t.store("ours", "orders-known", [7]).await?;
    t.consumer("app", first()).await?;
    t.says(
        CONSUMER,
        "app",
        NOT_STORED,
        "on orders-late until the start position is stored, and a message lies at",
    )
    .await?;
    has_pods(t, "app", &[0, 2]).await?;
    assert_eq!(stored(t, &["empty", "late", "known"]).await?, json!([1, null, 7]));
    t.edit(CONSUMER, "app", json!({"startFrom": "Program"})).await?;
    assert_eq!(t.settled("app").await?.len(), 3);
    Ok(())
}

async fn a_start_waits_while_its_name_is_in_use(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1, "reserveFirstOffsets": true})).await?;
    let reader = subscribe(&t.broker, "orders-0", "ours").await?;
    eventually("the broker to list it", async || {
        items(&t.broker.get(&["stream", "consumers", "%"]).await?).first().map(drop).context("it lists none")
    })
    .await?;
    t.consumer("app", first()).await?;
    t.says(CONSUMER, "app", "Stalled=True/NameShared", "a program that the broker lists").await?;
    assert_eq!((stored(t, &["0"]).await?, t.pods("app").await?.len()), (json!([null]), 0));
    reader.handle().close().await?;
    t.settled("app").await?;
    assert_eq!(stored(t, &["0"]).await?, json!([1]));
    Ok(())
}

async fn a_producer_that_races_the_reserving_loses_nothing(t: &Scene) -> Result<()> {
    let (_controller, port) = (Controller::start(t, &[])?, StreamPort::interpose(t, None).await?);
    port.set(Mode::Delay("orders-raced"));
    t.stream("orders", json!({"routingKeys": ["calm", "raced"], "reserveFirstOffsets": true})).await?;
    port.has_seen_stores(2).await?;
    assert_eq!(t.broker.bound("orders").await?, []);
    t.publish("orders-raced", 1, 1).await?;
    port.set(Mode::Pass);
    t.running("app", json!({"consumerName": "ours"})).await?;
    t.announces("app", "Warning/StartNotStored", "on orders-raced with").await?;
    assert_eq!(stored(t, &["calm", "raced"]).await?, json!([1, null]));

    // The same race, where the consumer is the one to reserve.
    t.edit(STREAM, "orders", json!({"reserveFirstOffsets": false})).await?;
    port.set(Mode::Delay("orders-later"));
    let seen = port.stores();
    t.edit(STREAM, "orders", json!({"routingKeys": ["calm", "raced", "later"]})).await?;
    port.has_seen_stores(seen + 1).await?;
    t.publish("orders-later", 1, 1).await?;
    port.set(Mode::Pass);
    t.says(CONSUMER, "app", "BacklogAtRisk=True/StartNotStored", "orders-later with").await?;
    t.pods_when("app", |pods| pods.len() == 3).await?;
    assert_eq!(stored(t, &["later"]).await?, json!([null]));
    Ok(())
}

async fn only_what_is_new_waits_for_a_stream_port_that_is_down(t: &Scene) -> Result<()> {
    let (_controller, port) = (Controller::start(t, &[])?, StreamPort::interpose(t, None).await?);
    port.set(Mode::Down);
    t.stream("orders", json!({"partitions": 2, "reserveFirstOffsets": true})).await?;
    t.says(STREAM, "orders", "Ready=False/StreamPortUnreachable", "until its first offsets are reserved")
        .await?;
    assert_eq!(t.broker.bound("orders").await?, []);
    port.set(Mode::Pass);
    t.ready(STREAM, "orders").await?;

    port.set(Mode::Down);
    t.consumer("app", first()).await?;
    t.says(CONSUMER, "app", "Ready=False/StoringStart", "the stream port cannot be used").await?;
    assert!(t.pods("app").await?.is_empty());
    port.set(Mode::Pass);
    t.settled("app").await?;
    assert_eq!(stored(t, &["0", "1"]).await?, json!([1, 1]));

    port.set(Mode::Down);
    t.successor(&t.delete_pod("app-0").await?).await.map(drop)
}
