//! Renaming a consumer, and moving it.

use weir_lab::consumed::Consumed;

use super::common::{at_next, has_stored, minimal, offsets};
use crate::support::prelude::*;

cases! {
    Shared: [
        #[real] a_renamed_consumer_asks_and_then_carries_on,
        #[real] a_pinned_name_is_handed_over_with_no_overlap,
        a_move_to_another_namespace_asks_too,
        of_two_that_are_applied_at_once_one_reads,
    ],
}

const NOT_CHOSEN: &str = "Stalled=True/StartNotChosen";
const SHARED: &str = "Stalled=True/NameShared";

async fn a_renamed_consumer_asks_and_then_carries_on(t: &Scene) -> Result<()> {
    let [old, new] = ["old", "new"].map(|name| Consumed::follow(&t.lab, t.namespace(), name));
    let old_name = format!("{}.old", t.namespace());
    t.orders(json!({"partitions": 2})).await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    minimal(t, "old", at_next(t)).await?;
    old.all_of(100).await?;
    has_stored(t, "old").await?;

    t.api.delete(CONSUMER, "old").await?;
    minimal(t, "new", at_next(t)).await?;
    t.says(CONSUMER, "new", NOT_CHOSEN, &format!("set consumerName: \"{old_name}\"")).await?;
    t.pods_when("old", Pods::is_empty).await?;
    messages::publish(&t.broker, "orders", 100..200).await?;
    assert!(t.pods("new").await?.is_empty());
    assert_eq!(offsets(t, "orders-0").await?[format!("{}.new", t.namespace())], Value::Null);

    t.edit(CONSUMER, "new", json!({"consumerName": old_name})).await?;
    assert_eq!(new.each_of(&(100..200).collect()).await?.len(), 100);
    let refusal = t.edit(CONSUMER, "new", json!({"consumerName": "another"})).await.unwrap_err();
    assert_holds(format!("{refusal:#}"), "spec.consumerName: cannot change");
    Ok(())
}

async fn a_pinned_name_is_handed_over_with_no_overlap(t: &Scene) -> Result<()> {
    let [old, new] = ["old", "new"].map(|name| Consumed::follow(&t.lab, t.namespace(), name));
    t.orders(json!({"partitions": 2})).await?;
    minimal(t, "old", at_next(t)).await?;
    t.settled("old").await?;
    minimal(t, "new", merged(at_next(t), &json!({"consumerName": format!("{}.old", t.namespace())}))).await?;
    t.says(CONSUMER, "new", SHARED, "/old-0").await?;
    messages::publish(&t.broker, "orders", 0..500).await?;
    old.all_of(500).await?;

    t.api.delete(CONSUMER, "old").await?;
    messages::publish(&t.broker, "orders", 500..1000).await?;
    t.settled("new").await?;
    messages::publish(&t.broker, "orders", 1000..1020).await?;
    let after = new.each_of(&(1000..1020).collect()).await?;
    let mut bodies =
        Vec::from_iter(old.lines()?.iter().chain(&after).map(|line| line.body.parse::<u64>().unwrap()));
    bodies.sort();
    assert_eq!(bodies, Vec::from_iter(0..1020));
    Ok(())
}

async fn a_move_to_another_namespace_asks_too(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 10, 1).await?;
    t.running("app", json!({})).await?;
    t.store(&format!("{}.app", t.namespace()), "orders-0", [7]).await?;

    let team = t.other_team().await?;
    minimal(&team, "app", json!({"superStreamReference": {"namespace": t.namespace()}})).await?;
    team.says(CONSUMER, "app", NOT_CHOSEN, &format!("{}/app has the same pod specs", t.namespace())).await?;
    team.edit(CONSUMER, "app", json!({"startFrom": "End"})).await?;
    team.settled("app").await?;
    assert_eq!(offsets(t, "orders-0").await?[format!("{}.app", team.namespace())], 11);
    team.clear().await
}

async fn of_two_that_are_applied_at_once_one_reads(t: &Scene) -> Result<()> {
    for name in ["first", "second"] {
        minimal(t, name, json!({"consumerName": "ours"})).await?;
    }
    t.orders(json!({})).await?;
    let pods = t.settled("first").await?;
    t.says(CONSUMER, "second", SHARED, "").await?;
    assert!(t.pods("second").await?.is_empty());

    // A pod that is slow to stop keeps its partition, though its consumer has gone.
    let slow = |is_slow: bool| json!({"metadata": {"finalizers": is_slow.then_some(["example.com/slow"])}});
    t.api.patch(POD, name(&pods["first-1"]), slow(true)).await?;
    t.api.delete(CONSUMER, "first").await?;
    t.says(CONSUMER, "second", SHARED, "no pod starts on orders-1 while").await?;
    t.pods_when("second", |pods| pods.keys().eq(["second-0", "second-2"])).await?;
    t.api.patch(POD, "first-1", slow(false)).await?;
    assert_eq!(t.settled("second").await?.len(), 3);
    Ok(())
}
