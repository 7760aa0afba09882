//! An ordered growth through crashes, a restore, and a stream port that is down.

use weir_lab::stream_port::{Mode, StreamPort};

use std::cell::Cell;

use super::common::{FOR_PARENT, FOR_PRODUCERS, RESTARTED, finish, grow, has_pods, ordered, ours, recorded};
use crate::{
    streams::common::proxied,
    support::{
        controller::{Controller, dying_after_each_write},
        prelude::*,
    },
};

cases! {
    Shared: [restored_without_their_status_both_kinds_keep_the_order, barriers_that_cannot_be_read_let_no_partition_go],
    OwnController: [
        #[slow] killed_after_each_write_it_holds_the_same,
        #[slow] only_a_first_pod_waits_for_the_stream_port,
    ],
}

async fn restored_without_their_status_both_kinds_keep_the_order(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    t.running("app", ours()).await?;
    grow(t, 2).await?;
    finish(t, 2).await?;
    t.store("ours", "orders-0", [9]).await?;
    has_pods(t, "app", &[0, 1]).await?;
    t.publish("orders-0", 5, 1).await?;
    t.publish("orders-1", 3, 1).await?;
    grow(t, 4).await?;
    let last = messages::offset_after_reading(&t.broker, "orders-0", 15).await?;
    assert_eq!(finish(t, 4).await?, json!([[9], [last, 2]]));

    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    t.bare_orders(json!({"partitions": 4, "growth": "Ordered"})).await?;
    t.says(CONSUMER, "app", FOR_PRODUCERS, "no pod starts on orders-2, orders-3 until").await?;
    t.successor(&t.delete_pod("app-1").await?).await?;
    assert_eq!(finish(t, 4).await?, json!([[last], [last, 2]]));

    t.api.delete(CONSUMER, "app").await?;
    t.pods_when("app", Pods::is_empty).await?;
    t.consumer("app", ours()).await?;
    let waits = format!("orders-1, orders-2, orders-3 until orders-0 has stored offset {last}");
    t.says(CONSUMER, "app", FOR_PARENT, &waits).await?;
    has_pods(t, "app", &[0]).await?;
    t.store("ours", "orders-0", [last]).await?;
    has_pods(t, "app", &[0, 1, 2]).await.map(drop)
}

async fn barriers_that_cannot_be_read_let_no_partition_go(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    t.running("app", ours()).await?;
    grow(t, 2).await?;
    finish(t, 2).await?;
    let set_barriers = async |barriers: &Value| {
        t.api.patch(STREAM, "orders/status", json!({"status": {"barriers": barriers}})).await
    };
    let barriers = t.api.get(STREAM, "orders").await?["status"]["barriers"].take();
    let mut unreadable = barriers.clone();
    unreadable[0]["grownAt"] = json!("9999-12-31T23:59:59.000000Z");

    set_barriers(&unreadable).await?;
    t.says(CONSUMER, "app", "Ready=False/SuperStreamNotReady", "has barriers that cannot be read").await?;
    let stalled = t.says(STREAM, "orders", "Stalled=True/StatusUnreadable", "").await?;
    assert_eq!(stalled["status"]["barriers"], unreadable);
    assert_eq!(Vec::from_iter(t.pods("app").await?.keys()), ["app-0"]);

    set_barriers(&barriers).await?;
    t.says(CONSUMER, "app", FOR_PARENT, "until orders-0 has stored offset 9").await?;
    t.store("ours", "orders-0", [9]).await?;
    has_pods(t, "app", &[0, 1]).await.map(drop)
}

async fn killed_after_each_write_it_holds_the_same(t: &Scene) -> Result<()> {
    let (fuse, deaths) = (Fuse::default(), Cell::new(0));
    let (_proxy, spec) = proxied(t, "proxy", Some(fuse.clone())).await?;
    let story = async {
        ordered(t, spec).await?;
        t.running("app", ours()).await?;
        grow(t, 3).await?;
        t.says(CONSUMER, "app", FOR_PRODUCERS, "orders-1, orders-2").await?;
        assert_eq!(finish(t, 3).await?, json!([[9]]));
        t.says(CONSUMER, "app", FOR_PARENT, "orders-1, orders-2").await?;
        assert_eq!(t.pods("app").await?.len(), 1);
        t.store("ours", "orders-0", [9]).await?;
        has_pods(t, "app", &[0, 1, 2]).await.map(drop)
    };
    dying_after_each_write(t, &fuse, &deaths, story).await?;
    // The stream alone takes four writes to make, five to grow, and one for its barrier.
    assert!(deaths.get() >= 15, "{}", deaths.get());
    Ok(())
}

async fn only_a_first_pod_waits_for_the_stream_port(t: &Scene) -> Result<()> {
    let (controller, port) = (Controller::start(t, &[])?, StreamPort::interpose(t, None).await?);
    ordered(t, json!({})).await?;
    t.running("app", merged(ours(), &json!({"progress": {"stuckAfterSeconds": 1}}))).await?;
    t.store("ours", "orders-0", [8]).await?;
    grow(t, 2).await?;
    t.publish("orders-1", 3, 1).await?;
    // Of all the series that an alert rests on, only the first tells of the held partition.
    controller.has_metric(&["weir_stream_waiting_for_producers"], Some(1.0)).await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][1]["lag"] == 3).await?;
    controller.has_metric(&["weir_partition_stuck", "orders-0"], Some(1.0)).await?;
    for (name, value) in
        [("weir_partition_stuck", Some(0.0)), ("weir_partition_readers", None), ("weir_partition_lag{", None)]
    {
        controller.has_metric(&[name, "orders-1"], value).await?;
    }
    controller.has_metric(&["weir_consumer_ready{"], Some(1.0)).await?;
    controller.has_metric(&["weir_stream_ready"], Some(1.0)).await?;

    port.set(Mode::Down);
    t.annotate(STREAM, "orders", RESTARTED, Some("2")).await?;
    t.says(STREAM, "orders", "Reconciling=True/StreamPortUnreachable", "last messages cannot be found")
        .await?;
    port.set(Mode::Pass);
    assert_eq!(recorded(t).await?, json!([[9]]));
    controller.has_metric(&["weir_stream_waiting_for_producers"], Some(0.0)).await?;
    port.set(Mode::Down);
    t.says(CONSUMER, "app", FOR_PARENT, "the stream port cannot be used").await?;
    t.store("ours", "orders-0", [9]).await?;
    port.set(Mode::Pass);
    has_pods(t, "app", &[0, 1]).await?;

    port.set(Mode::Down);
    t.says(CONSUMER, "app", "Advancing=Unknown/StreamPortUnreachable", "").await?;
    t.successor(&t.delete_pod("app-1").await?).await.map(drop)
}
