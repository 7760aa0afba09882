//! `suspendedRoutingKeys`.

use super::common::idle_consumer;
use crate::{
    consumers::common::images,
    support::{controller::Controller, prelude::*, readers::subscribe},
};

cases! {
    OwnController: [a_suspended_key_is_measured_and_blocks_neither_a_release_nor_a_drain],
}

async fn a_suspended_key_is_measured_and_blocks_neither_a_release_nor_a_drain(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    let before = idle_consumer(t).await?;
    let _reader = subscribe(&t.broker, "orders-us", "ours").await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": ["eu"]})).await?;
    t.says(
        CONSUMER,
        "app",
        "Ready=True/PodsReady",
        "1 of 1 pods are Ready; suspendedRoutingKeys eu has no pod",
    )
    .await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    let row = |it: &Value| {
        json!([it["status"]["partitions"][0]["state"], it["status"]["partitions"][0]["storedOffset"]])
    };
    t.when(CONSUMER, "app", |it| row(it) == json!(["Suspended", 41])).await?;
    assert_eq!(uid(&t.settled("app").await?["app-1"]), uid(&before["app-1"]));
    for (metric, is_there) in [("lag{", false), ("readers{", false), ("lag_seconds{", true)] {
        let found = controller.metric(&[&format!("weir_partition_{metric}"), "orders-eu"]).await?;
        assert_eq!(found.is_some(), is_there, "{metric}");
    }

    // The simulated pod handles nothing of its backlog.
    t.edit(CONSUMER, "app", json!({"updateStrategy": {"waitForProgress": false}})).await?;
    t.set_image("app", "app:2").await?;
    let released = t.settled("app").await?;
    assert_eq!(images(&released), ["app:2"]);
    eventually("the eviction", async || t.evict("app-1").await?.then_some(()).context("it is refused"))
        .await?;
    t.successor(&released["app-1"]).await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2", "app:2"]);
    Ok(())
}
