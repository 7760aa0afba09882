//! OffsetResets, where something else fails or interferes.

use std::cell::Cell;

use weir_lab::stream_port::{Mode, StreamPort};

use super::common::{COMPLETE, backlog, eu_to, idle_consumer, in_seconds, reset, set_slow, stored};
use crate::{
    consumers::common::renewed,
    support::{
        controller::{Controller, dying_after_each_write},
        prelude::*,
        readers::subscribe,
    },
};

cases! {
    Shared: [
        #[slow] a_store_that_is_silently_refused_fails_and_lists_what_was_stored,
        a_broker_that_goes_down_half_way_gets_the_same_numbers_later,
        a_foreign_reader_is_named_and_waited_for,
        an_offset_that_moves_as_its_pod_stops_fails_a_skip,
        a_pod_that_is_evicted_just_before_the_hold_gets_no_successor,
        a_reset_that_is_deleted_lets_the_pods_go_and_finishes_what_it_recorded,
        a_reset_of_a_consumer_that_is_deleted_stores_nothing,
        resets_run_in_the_order_of_their_creation_and_wait_at_no_cost,
    ],
    OwnController: [a_controller_that_dies_after_each_write_and_each_store_ends_the_same],
}

const WAITS_FOR_POD: (&str, &str) = ("Reconciling=True/WaitingForPods", "pod app-0 has yet to go");

fn to_end() -> Value {
    json!({"to": {"position": "End"}})
}

async fn a_controller_that_dies_after_each_write_and_each_store_ends_the_same(t: &Scene) -> Result<()> {
    let first = Controller::start(t, &[])?;
    let pods = idle_consumer(t).await?;
    first.kill().await?;
    let (fuse, deaths) = (Fuse::default(), Cell::new(0));
    let port = StreamPort::interpose(t, Some(fuse.clone())).await?;
    dying_after_each_write(t, &fuse, &deaths, async {
        reset(t, "all", to_end()).await?;
        let status = t.says(RESET, "all", COMPLETE, "").await?["status"].take();
        let moved = |key| json!({"routingKey": key, "from": 41, "to": 101, "stored": true});
        assert_eq!(status["partitions"], json!([moved("eu"), moved("us")]));
        t.when(RESET, "all", |it| items(&it["metadata"]["finalizers"]).is_empty()).await?;
        assert_eq!(renewed(&pods, &t.settled("app").await?).len(), 2);
        Ok(())
    })
    .await?;
    assert_eq!(stored(t, &["eu", "us"]).await?, json!([101, 101]));
    assert!(deaths.get() >= 12 && port.stores() >= 2, "{deaths:?}");
    Ok(())
}

async fn a_store_that_is_silently_refused_fails_and_lists_what_was_stored(t: &Scene) -> Result<()> {
    let port = StreamPort::interpose(t, None).await?;
    idle_consumer(t).await?;
    port.set(Mode::Drop("orders-us"));
    reset(t, "all", to_end()).await?;
    t.says(
        RESET,
        "all",
        "Failed=True/StoreFailed",
        "; stored: eu from 41 to 101; not stored: us from 41 to 101",
    )
    .await?;
    t.announces("app", "Warning/OffsetResetFailed", "StoreFailed").await?;
    assert_eq!((t.settled("app").await?.len(), stored(t, &["eu", "us"]).await?), (2, json!([101, 41])));
    Ok(())
}

async fn a_broker_that_goes_down_half_way_gets_the_same_numbers_later(t: &Scene) -> Result<()> {
    let port = StreamPort::interpose(t, None).await?;
    idle_consumer(t).await?;
    port.set(Mode::DownAt("orders-us"));
    reset(t, "all", to_end()).await?;
    t.says(RESET, "all", "Reconciling=True/WaitingForBroker", "the stream port cannot be used").await?;
    assert_eq!((stored(t, &["us"]).await?, t.pods("app").await?.len()), (json!([41]), 0));
    messages::publish(&t.broker, "orders", 0..20).await?;
    port.set(Mode::Pass);
    t.says(RESET, "all", COMPLETE, "").await?;
    assert_eq!((t.settled("app").await?.len(), stored(t, &["eu", "us"]).await?), (2, json!([101, 101])));
    Ok(())
}

async fn a_foreign_reader_is_named_and_waited_for(t: &Scene) -> Result<()> {
    let pods = idle_consumer(t).await?;
    let (reader, _harmless) = (
        subscribe(&t.broker, "orders-eu", "ours").await?,
        subscribe(&t.broker, "orders-eu", "theirs").await?,
    );
    reset(t, "brief", merged(eu_to(json!({"offset": 54})), &json!({"expiresAt": in_seconds(20)}))).await?;
    t.says(RESET, "brief", "Failed=True/Expired", "while a program is still subscribed as \"ours\"").await?;
    t.successor(&pods["app-0"]).await?;

    reset(t, "patient", eu_to(json!({"offset": 54}))).await?;
    t.says(
        RESET,
        "patient",
        "Reconciling=True/WaitingForReaders",
        &format!("orders-eu from {}", t.lab.host()),
    )
    .await?;
    assert_eq!(stored(t, &["eu"]).await?, json!([41]));
    reader.handle().close().await?;
    t.says(RESET, "patient", COMPLETE, "eu from 41 to 53").await.map(drop)
}

async fn an_offset_that_moves_as_its_pod_stops_fails_a_skip(t: &Scene) -> Result<()> {
    idle_consumer(t).await?;
    let examples = [
        ("skip", json!({"skip": 1}), 42, "Failed=True/OffsetMoved", "is 42, and 41 was expected"),
        ("offset", json!({"offset": 54}), 43, COMPLETE, "from 43 to 53"),
    ];
    for (name, target, stored_at_stop, condition, words) in examples {
        set_slow(t, "app-0", true).await?;
        reset(t, name, eu_to(target)).await?;
        t.says(RESET, name, WAITS_FOR_POD.0, WAITS_FOR_POD.1).await?;
        t.store("ours", "orders-eu", [stored_at_stop]).await?;
        set_slow(t, "app-0", false).await?;
        t.says(RESET, name, condition, words).await?;
        t.settled("app").await?;
    }
    assert_eq!(stored(t, &["eu"]).await?, json!([53]));
    Ok(())
}

async fn a_pod_that_is_evicted_just_before_the_hold_gets_no_successor(t: &Scene) -> Result<()> {
    let port = StreamPort::interpose(t, None).await?;
    let pods = idle_consumer(t).await?;
    port.set(Mode::Drop("orders-eu"));
    let seen = port.stores();
    eventually("the eviction", async || t.evict("app-0").await?.then_some(()).context("it is refused"))
        .await?;
    reset(t, "skip", eu_to(json!({"offset": 54}))).await?;
    port.has_seen_stores(seen + 3).await?;
    assert_eq!(Vec::from_iter(t.pods("app").await?.into_keys()), ["app-1"]);
    port.set(Mode::Pass);
    t.says(RESET, "skip", COMPLETE, "").await?;
    t.successor(&pods["app-0"]).await.map(drop)
}

async fn a_reset_that_is_deleted_lets_the_pods_go_and_finishes_what_it_recorded(t: &Scene) -> Result<()> {
    let port = StreamPort::interpose(t, None).await?;
    let pods = idle_consumer(t).await?;
    set_slow(t, "app-0", true).await?;
    reset(t, "early", eu_to(json!({"offset": 54}))).await?;
    t.says(RESET, "early", WAITS_FOR_POD.0, WAITS_FOR_POD.1).await?;
    t.pods_when("app", |pods| is_terminating(&pods["app-0"])).await?;
    t.api.delete(RESET, "early").await?;
    set_slow(t, "app-0", false).await?;
    t.successor(&pods["app-0"]).await?;
    assert_eq!(stored(t, &["eu", "us"]).await?, json!([41, 41]));

    port.set(Mode::Drop("orders-us"));
    let seen = port.stores();
    reset(t, "late", to_end()).await?;
    port.has_seen_stores(seen + 2).await?;
    t.api.delete(RESET, "late").await?;
    port.has_seen_stores(port.stores() + 1).await?;
    assert!(t.pods("app").await?.is_empty());
    port.set(Mode::Pass);
    t.gone(RESET, "late").await?;
    t.announces(
        "app",
        "Normal/OffsetsReset",
        "late: moved the stored offset of eu from 41 to 101, us from 41 to 101",
    )
    .await?;
    assert_eq!((t.settled("app").await?.len(), stored(t, &["eu", "us"]).await?), (2, json!([101, 101])));
    Ok(())
}

async fn a_reset_of_a_consumer_that_is_deleted_stores_nothing(t: &Scene) -> Result<()> {
    idle_consumer(t).await?;
    set_slow(t, "app-0", true).await?;
    reset(t, "skip", eu_to(json!({"offset": 54}))).await?;
    t.says(RESET, "skip", WAITS_FOR_POD.0, WAITS_FOR_POD.1).await?;
    t.api.delete(CONSUMER, "app").await?;
    t.says(RESET, "skip", "Failed=True/ConsumerNotFound", "nothing was stored").await?;
    set_slow(t, "app-0", false).await?;
    t.running("app", json!({"consumerName": "ours"})).await?;
    assert_eq!(stored(t, &["eu"]).await?, json!([41]));
    Ok(())
}

async fn resets_run_in_the_order_of_their_creation_and_wait_at_no_cost(t: &Scene) -> Result<()> {
    const COUNT: usize = 15;
    backlog(t).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    t.ready(CONSUMER, "app").await?;
    // Their names run against their age, and each fails unless the one before it came just before.
    for number in 0..COUNT {
        let spec = merged(eu_to(json!({"offset": 43 + number})), &json!({"expectedFrom": 41 + number}));
        reset(t, &format!("r{:02}", COUNT - number), spec).await?;
    }
    t.says(RESET, "r01", COMPLETE, &format!("to {}", 41 + COUNT)).await?;
    let reads_of_last =
        t.requests()?.into_iter().filter(|it| it["verb"] == "get" && it["objectRef"]["name"] == "r01");
    assert!(reads_of_last.count() < 25, "the last in line was read at the others' steps");
    Ok(())
}
