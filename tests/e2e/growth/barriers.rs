//! What a new partition waits for, and what lets it go. The test itself stores the offsets.

use std::mem::ManuallyDrop;

use super::common::{FOR_PARENT, FOR_PRODUCERS, RESTARTED, finish, grow, has_pods, ordered, ours, recorded};
use crate::{
    streams::common::{as_user, listed},
    support::{prelude::*, readers::subscribe, user::User},
};

cases! {
    Shared: [
        a_barrier_is_recorded_once_no_older_publisher_is_left,
        a_second_growth_waits_and_an_empty_parent_passes_its_wait_on,
        each_consumer_passes_a_barrier_by_itself,
        unordered_lets_go_of_what_is_held,
        retention_that_passes_a_barrier_lets_go,
        a_user_who_is_shown_no_publisher_is_taken_at_their_word,
    ],
}

async fn a_barrier_is_recorded_once_no_older_publisher_is_left(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    let (editor, environment) = (User::with_role(t, "edit").await?, messages::connect(&t.broker).await?);
    assert_holds(editor.weir("finish-growth orders").attempt("").await?.stderr, "orders has not grown");
    assert_holds(editor.weir("finish-growth odrers").attempt("").await?.stderr, "has no SuperStream odrers");
    t.running("app", ours()).await?;
    let reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    // Dropped while open, a producer would hang the test in place of failing it.
    let old = ManuallyDrop::new(environment.producer().build("orders-0").await?);
    let grown = grow(t, 2).await?;
    assert_eq!(
        [&condition(&grown, "Ready")["status"], &condition(&grown, "Reconciling")["reason"]],
        ["True", "WaitingForProducers"]
    );
    t.says(CONSUMER, "app", "Ready=True/WaitingForProducers", "no pod starts on orders-1").await?;
    t.annotate(STREAM, "orders", RESTARTED, Some("true")).await?;
    t.says(STREAM, "orders", "Ready=True/Confirmed", "holds \"true\", which matches no growth").await?;
    assert_holds(editor.weir("status app").run().await?, "kubectl weir finish-growth orders -n");
    editor.weir("rollout status app --timeout=60s").run().await?;

    let new = ManuallyDrop::new(environment.producer().build("orders-1").await?);
    let gave_up = editor.weir("finish-growth sst/orders --timeout=1s").attempt("").await?;
    assert!(gave_up.code == Some(1) && gave_up.stderr.contains("Weir carries on"), "{gave_up:?}");
    t.says(STREAM, "orders", FOR_PRODUCERS, "of user guest: stop it").await?;
    // The old producer is not done. Stores take up offsets too, which no reader reaches.
    t.store("ours", "orders-0", [9]).await?;
    t.publish("orders-0", 5, 1).await?;
    t.store("other", "orders-0", [3]).await?;
    ManuallyDrop::into_inner(old).close().await?;
    assert_eq!(recorded(t).await?, json!([[15]]));
    ManuallyDrop::into_inner(new).close().await?;
    assert_holds(editor.weir("finish-growth orders").run().await?, "is finished already");

    t.says(CONSUMER, "app", FOR_PARENT, "orders-1 until orders-0 has stored offset 15").await?;
    let waits = json!({"partition": "orders-0", "offset": 15, "remaining": 6});
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][1]["waitsFor"] == waits).await?;
    assert_holds(
        editor.weir("status app").run().await?,
        "Key 1 waits for offset 15 of orders-0, with about 6 to go.",
    );
    assert_eq!(t.pods("app").await?.len(), 1);
    t.store("ours", "orders-0", [15]).await?;
    has_pods(t, "app", &[0, 1]).await?;
    t.announces("app", "Normal/BarrierPassed", "orders-1").await?;
    Ok(reader.handle().close().await?)
}

async fn a_second_growth_waits_and_an_empty_parent_passes_its_wait_on(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    t.running("app", ours()).await?;
    grow(t, 2).await?;
    let edit =
        ["patch", "sst/orders", "--type=merge", r#"--patch={"spec":{"partitions":4}}"#, "-n", t.namespace()];
    assert_holds(kubectl(edit).attempt("").await?.stderr, "waits for the earlier growth");
    t.says(STREAM, "orders", FOR_PRODUCERS, "The growth to 4 partitions follows after that").await?;
    assert_eq!(listed(&t.broker, "orders").await?.len(), 2);

    let editor = User::with_role(t, "edit").await?;
    let said = editor.weir("finish-growth orders --partitions=2").run().await?;
    assert_holds(said.replace('\n', " "), "Weir now grows it to 4");
    t.says(STREAM, "orders", FOR_PRODUCERS, "producers-restarted to 4").await?;
    assert_holds(editor.weir("finish-growth orders --partitions=2").run().await?, "is finished already");
    t.publish("orders-0", 5, 1).await?;
    let last = messages::offset_after_reading(&t.broker, "orders-0", 15).await?;
    assert_eq!(finish(t, 4).await?, json!([[9], [last, -1]]));
    t.says(CONSUMER, "app", FOR_PARENT, "orders-1, orders-3 until orders-0 has stored offset 9").await?;
    has_pods(t, "app", &[0]).await?;
    t.store("ours", "orders-0", [9]).await?;
    has_pods(t, "app", &[0, 1, 3]).await?;
    t.store("ours", "orders-0", [last]).await?;
    has_pods(t, "app", &[0, 1, 2, 3]).await.map(drop)
}

async fn each_consumer_passes_a_barrier_by_itself(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    t.running("shared", json!({"assignment": "Balanced", "startFrom": "Program"})).await?;
    t.running("blind", json!({"progress": {"enabled": false}})).await?;
    grow(t, 2).await?;
    t.announces("shared", "Warning/OrderNotKept", "a Balanced pod reads every partition").await?;
    t.announces("blind", "Warning/OrderNotKept", "progress.enabled is false").await?;
    has_pods(t, "blind", &[0, 1]).await?;
    finish(t, 2).await?;

    // These are created after the growth.
    let team = t.other_team().await?;
    team.consumer(
        "app",
        json!({"consumerName": "theirs", "startFrom": "Program", "superStreamReference": {"namespace": t.namespace()}}),
    )
    .await?;
    team.says(CONSUMER, "app", FOR_PARENT, "has stored offset 9").await?;
    t.consumer("app", merged(ours(), &json!({"progress": {"tolerance": 5}}))).await?;
    t.store("ours", "orders-0", [8]).await?;
    t.says(CONSUMER, "app", FOR_PARENT, "weir.dev/skip-barrier=2").await?;
    t.store("theirs", "orders-0", [9]).await?;
    has_pods(&team, "app", &[0, 1]).await?;

    t.annotate(CONSUMER, "app", "weir.dev/skip-barrier", Some("4")).await?;
    t.says(CONSUMER, "app", "Ready=True/WaitingForParent", "holds \"4\", which matches no growth").await?;
    has_pods(t, "app", &[0]).await?;
    t.annotate(CONSUMER, "app", "weir.dev/skip-barrier", Some("2")).await?;
    has_pods(t, "app", &[0, 1]).await?;
    t.announces("app", "Warning/OrderNotKept", "weir.dev/skip-barrier says so").await?;
    assert_eq!(t.occurrences("shared", "OrderNotKept").await?, 1);
    team.clear().await
}

async fn unordered_lets_go_of_what_is_held(t: &Scene) -> Result<()> {
    ordered(t, json!({})).await?;
    t.running("app", ours()).await?;
    grow(t, 2).await?;
    t.says(CONSUMER, "app", FOR_PRODUCERS, "").await?;
    t.edit(STREAM, "orders", json!({"growth": "Unordered"})).await?;
    t.announces("orders", "Warning/OrderNotKept", "the barriers are removed").await?;
    let pods = has_pods(t, "app", &[0, 1]).await?;
    assert_eq!(recorded(t).await?, json!([]));

    t.edit(STREAM, "orders", json!({"growth": "Ordered"})).await?;
    grow(t, 4).await?;
    t.says(CONSUMER, "app", FOR_PRODUCERS, "no pod starts on orders-2, orders-3 until").await?;
    assert!(t.pods("app").await?.values().map(uid).eq(pods.values().map(uid)));
    Ok(())
}

async fn retention_that_passes_a_barrier_lets_go(t: &Scene) -> Result<()> {
    ordered(t, json!({"maxSegmentSizeBytes": 10_000, "retention": {"maxLengthBytes": 50_000}})).await?;
    t.running("app", ours()).await?;
    grow(t, 2).await?;
    finish(t, 2).await?;
    t.says(CONSUMER, "app", FOR_PARENT, "has stored offset 9").await?;
    eventually("retention to drop the parent's older messages", async || {
        t.publish("orders-0", 1, 20_000).await?;
        t.api.get(POD, "app-1").await
    })
    .await
    .map(drop)
}

async fn a_user_who_is_shown_no_publisher_is_taken_at_their_word(t: &Scene) -> Result<()> {
    ordered(t, as_user(t, "management", "^orders(-.*)?$").await?).await?;
    grow(t, 2).await?;
    assert_eq!(finish(t, 2).await?, json!([[9]]));
    t.announces("orders", "Normal/BarrierRecorded", "could not check for older publishers").await
}
