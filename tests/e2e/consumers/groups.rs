//! Consumers that update one after another.

use super::common::{counts, images};
use crate::support::{controller::Controller, prelude::*};

cases! {
    Shared: [
        a_group_updates_one_after_another,
        a_stuck_holder_keeps_the_turn_until_it_is_deleted_or_suspended,
        a_holder_that_leaves_frees_the_turn_once_its_pods_are_back_or_overdue,
    ],
    OwnController: [the_order_holds_when_the_controller_is_killed],
}

const KEY: &str = "update-sync-group";
const WAITING: &str = "Reconciling=True/WaitingForUpdateGroup";

async fn join(t: &Scene, names: &[&str], key: &str, spec: Value) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    for name in names {
        t.running(name, spec.clone()).await?;
        t.annotate(CONSUMER, name, key, Some("pay ments/é")).await?;
    }
    Ok(())
}

fn hold_to_turns(t: &Scene, names: &[&str]) {
    names
        .iter()
        .for_each(|name| t.promises.limit(name, Limits { slots: 2, max_unavailable: 1, is_grouped: true }));
}

/// Begins a release that holds the turn until its first pod is told to be Ready.
async fn take_turn(t: &Scene, name: &str) -> Result<()> {
    t.set_image(name, "unready:2").await?;
    t.pods_when(name, |pods| images(pods) == ["unready:2", "app:1"]).await.map(drop)
}

async fn wait_behind(t: &Scene, name: &str, holder: &str) -> Result<()> {
    t.set_image(name, "app:2").await?;
    t.says(CONSUMER, name, WAITING, &format!("{holder} holds the turn of update group \"pay ments/é\""))
        .await
        .map(drop)
}

async fn no_lease_is_left(t: &Scene) -> Result<()> {
    eventually("the Lease to go", async || {
        t.api.list(LEASE, "").await?.is_empty().then_some(()).context("it remains")
    })
    .await
}

async fn a_group_updates_one_after_another(t: &Scene) -> Result<()> {
    let group = ["a", "b", "c"];
    join(t, &group, KEY, json!({"updateStrategy": {"minReadySeconds": 1}})).await?;
    hold_to_turns(t, &group);
    futures::future::try_join_all(group.map(|name| t.set_image(name, "app:2"))).await?;
    for name in group {
        assert_eq!(images(&t.settled(name).await?), ["app:2"; 2]);
    }
    let stops = t.promises.stops();
    assert!(stops.len() == 6 && stops.chunks(2).all(|pair| pair[0][..1] == pair[1][..1]), "{stops:?}");
    no_lease_is_left(t).await
}

async fn a_stuck_holder_keeps_the_turn_until_it_is_deleted_or_suspended(t: &Scene) -> Result<()> {
    join(t, &["a", "b", "c"], KEY, json!({"updateStrategy": {"progressDeadlineSeconds": 4}})).await?;
    t.running("outsider", json!({})).await?;
    take_turn(t, "a").await?;
    t.set_image("b", "unready:2").await?;
    t.says(CONSUMER, "b", WAITING, "a holds the turn").await?;
    wait_behind(t, "c", "a").await?;
    assert!(name(&t.api.list(LEASE, "").await?[0]).starts_with("weir-group-"));

    t.set_image("outsider", "app:2").await?;
    assert_eq!(images(&t.settled("outsider").await?), ["app:2"; 2]);
    t.says(CONSUMER, "a", "Stalled=True/ProgressDeadlineExceeded", "").await?;

    // A waiter's crashed pod does not wait, and its own deadline does not run.
    let crashed = t.set_state("c-1", "failed").await?;
    t.successor(&crashed).await?;
    assert_eq!(counts(t, "c", 2, 1).await?["lastProgressAt"], Value::Null);
    t.says(CONSUMER, "c", WAITING, "with 2 consumers ahead").await?;
    assert_eq!(images(&t.pods("b").await?), ["app:1"; 2]);

    t.api.delete(CONSUMER, "a").await?;
    t.pods_when("b", |pods| images(pods) == ["unready:2", "app:1"]).await?;
    t.says(CONSUMER, "c", WAITING, "b holds the turn").await?;
    t.edit(CONSUMER, "b", json!({"suspend": true})).await?;
    assert_eq!(images(&t.settled("c").await?), ["app:2"; 2]);
    no_lease_is_left(t).await
}

async fn a_holder_that_leaves_frees_the_turn_once_its_pods_are_back_or_overdue(t: &Scene) -> Result<()> {
    join(t, &["a", "b", "c", "d"], KEY, json!({})).await?;
    take_turn(t, "a").await?;
    t.set_image("b", "unready:2").await?;
    t.says(CONSUMER, "b", WAITING, "a holds the turn").await?;
    wait_behind(t, "c", "a").await?;
    wait_behind(t, "d", "a").await?;

    t.annotate(CONSUMER, "d", KEY, None).await?;
    assert_eq!(images(&t.settled("d").await?), ["app:2"; 2]);

    t.api
        .patch(
            CONSUMER,
            "a",
            json!({"metadata": {"annotations": {KEY: "other"}}, "spec": {"suspend": false}}),
        )
        .await?;
    counts(t, "a", 1, 1).await?;
    assert!(t.api.list(LEASE, "").await?.iter().all(|lease| lease["spec"]["holderIdentity"] == "a"));
    t.set_state("a-0", "ready").await?;
    t.pods_when("b", |pods| images(pods) == ["unready:2", "app:1"]).await?;

    t.edit(CONSUMER, "b", json!({"updateStrategy": {"type": "OnDelete"}})).await?;
    counts(t, "b", 1, 1).await?;
    t.says(CONSUMER, "c", WAITING, "b holds the turn").await?;
    t.edit(CONSUMER, "b", json!({"updateStrategy": {"progressDeadlineSeconds": 1}})).await?;
    assert_eq!(images(&t.settled("c").await?), ["app:2"; 2]);
    Ok(())
}

async fn the_order_holds_when_the_controller_is_killed(t: &Scene) -> Result<()> {
    let start = || {
        Controller::start_with(t, |command| command.env("WEIR_UPDATE_SYNC_GROUP_KEY", "example.com/group"))
    };
    let (controller, group) = (start()?, ["c", "a", "b", "d"]);
    join(t, &group, "example.com/group", json!({})).await?;
    hold_to_turns(t, &group);
    take_turn(t, "c").await?;
    wait_behind(t, "b", "c").await?;
    wait_behind(t, "a", "c").await?;
    eventually("the wait to be counted", async || {
        let waited = controller.metric(&["weir_consumer_group_wait_seconds_total", "consumer=\"b\""]).await?;
        (waited > Some(0.0)).then_some(()).context("it is not")
    })
    .await?;

    controller.kill().await?;
    t.set_image("d", "app:2").await?;
    t.set_image("c", "app:2").await?;
    let _controller = start()?;
    for name in group {
        t.settled(name).await?;
    }
    assert_eq!(t.promises.stops(), ["c-0", "c-1", "b-0", "b-1", "a-0", "a-1", "d-0", "d-1"]);
    Ok(())
}
