//! Growing a stream, and tightening its retention.

use std::collections::HashMap;

use weir_lab::consumed::Consumed;

use super::common::{has_stored, minimal, set_suspended};
use crate::{
    growth::common::{FOR_PARENT, grow, has_pods},
    support::prelude::*,
};

cases! {
    Shared: [
        #[slow] #[real] growth_under_a_backlog_reorders_no_key,
        a_later_consumer_waits_for_the_parent_too,
        a_mistyped_limit_drops_no_unhandled_message,
    ],
}

async fn growth_under_a_backlog_reorders_no_key(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"partitions": 2})).await?;
    messages::publish_by_customer(&t.broker, "orders", 0..4000).await?;
    minimal(t, "app", t.example(&[("START_AT_NEXT", "true"), ("WORK_MILLISECONDS", "30")])).await?;
    has_stored(t, "app").await?;
    t.when(CONSUMER, "app", |it| {
        let oldest = text(it, "/status/oldestUnhandledAt").parse::<Timestamp>();
        oldest.is_ok_and(|oldest| Timestamp::now().duration_since(oldest).as_secs() > 32)
    })
    .await?;
    grow(t, 4).await?;
    messages::publish_by_customer(&t.broker, "orders", 4000..4400).await?;
    t.says(CONSUMER, "app", FOR_PARENT, "orders-2 until orders-0 has handled its older messages").await?;

    let mut latest = HashMap::new();
    for line in consumed.all_of(4400).await? {
        let number: u64 = line.body.parse()?;
        let before = latest.insert(messages::customer(number), number);
        assert!(before < Some(number), "{number} came after {before:?}");
    }
    assert_eq!(t.occurrences("app", "OrderNotKept").await?, 0);
    Ok(())
}

async fn a_later_consumer_waits_for_the_parent_too(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 10, 1).await?;
    assert_eq!(grow(t, 2).await?["status"]["growths"], json!([{"from": 1, "to": 2}]));
    t.publish("orders-1", 10, 1).await?;
    for name in ["app", "hasty"] {
        minimal(t, name, json!({"consumerPodSpec": {"default": simulated(name)}})).await?;
        t.says(CONSUMER, name, FOR_PARENT, "orders-1 until orders-0").await?;
        has_pods(t, name, &[0]).await?;
    }
    t.store(&format!("{}.app", t.namespace()), "orders-0", [11]).await?;
    has_pods(t, "app", &[0, 1]).await?;
    assert_eq!(t.occurrences("app", "OrderNotKept").await?, 0);

    t.store(&format!("{}.hasty", t.namespace()), "orders-0", [5]).await?;
    t.when(CONSUMER, "hasty", |it| it["status"]["hasStored"] == true).await?;
    t.annotate(CONSUMER, "hasty", "weir.dev/skip-barrier", Some("2")).await?;
    has_pods(t, "hasty", &[0, 1]).await?;
    t.says(CONSUMER, "hasty", "BacklogAtRisk=True/OrderNotKept", "skip-barrier says so").await.map(drop)
}

async fn a_mistyped_limit_drops_no_unhandled_message(t: &Scene) -> Result<()> {
    let in_force = async || anyhow::Ok(t.broker.get(&["policies", "%"]).await?[0]["definition"].take());
    t.orders(
        json!({"partitions": 1, "maxSegmentSizeBytes": 50_000, "retention": {"maxLengthBytes": "20Gi"}}),
    )
    .await?;
    t.publish("orders-0", 1, 1).await?;
    minimal(t, "app", json!({"consumerName": "ours"})).await?;
    t.settled("app").await?;
    t.store("ours", "orders-0", [2]).await?;
    set_suspended(t, "app", true).await?;
    for _ in 0..20 {
        t.publish("orders-0", 100, 1000).await?;
    }

    t.edit(STREAM, "orders", json!({"retention": {"maxLengthBytes": "200Ki", "maxAge": "7d"}})).await?;
    let waits = "RetentionApplied=False/WouldDropUnhandled";
    t.says(STREAM, "orders", waits, &format!("of {}/app", t.namespace())).await?;
    let kept = json!({"max-length-bytes": 20_u64 << 30, "max-age": "7D"});
    eventually("the limit of age alone", async || (in_force().await? == kept).then_some(()).context("no"))
        .await?;
    grow(t, 2).await?;
    t.says(STREAM, "orders", waits, "").await?;
    assert_eq!(in_force().await?, kept);
    assert_eq!(messages::read(&t.broker, &["orders-0".to_owned()], 2001).await?["orders-0"].len(), 2001);

    t.annotate(STREAM, "orders", "weir.dev/drop-unhandled", Some("200Ki")).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    assert_eq!(in_force().await?["max-length-bytes"], 200 << 10);
    Ok(())
}
