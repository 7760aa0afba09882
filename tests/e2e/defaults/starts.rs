//! Programs that start at `next` where they find no offset, and lose nothing all the same.

use weir_lab::{consumed::Consumed, programs::Program};

use super::common::{at_next, has_stored, minimal, offsets, set_suspended};
use crate::{
    examples::common::{PER_PARTITION, create_login, spec},
    offsets::common::{COMPLETE, reset},
    support::prelude::*,
};

cases! {
    Shared: [
        #[real] no_backlog_is_skipped_at_the_start_or_after_the_offset_has_gone,
        #[slow] #[spring] nor_by_the_java_client_with_its_defaults,
        #[slow] #[spring] nor_by_spring_with_its_defaults,
        #[real] end_skips_only_what_was_there,
    ],
}

async fn no_backlog_is_skipped_at_the_start_or_after_the_offset_has_gone(t: &Scene) -> Result<()> {
    loses_nothing(t, at_next(t)).await
}

async fn nor_by_the_java_client_with_its_defaults(t: &Scene) -> Result<()> {
    loses_nothing(t, on_the_jvm(t, "plain").await?).await
}

async fn nor_by_spring_with_its_defaults(t: &Scene) -> Result<()> {
    loses_nothing(t, on_the_jvm(t, "named").await?).await
}

async fn on_the_jvm(t: &Scene, profile: &str) -> Result<Value> {
    create_login(t, &t.lab.broker).await?;
    let mut pods =
        spec(Program::Spring, PER_PARTITION, &[("SPRING_PROFILES_ACTIVE", profile)])?["consumerPodSpec"]
            .take();
    (pods["default"]["nodeSelector"], pods["default"]["tolerations"]) = (Value::Null, Value::Null);
    Ok(json!({"consumerPodSpec": pods}))
}

async fn loses_nothing(t: &Scene, program: Value) -> Result<()> {
    let (consumed, name) = (Consumed::follow(&t.lab, t.namespace(), "app"), format!("{}.app", t.namespace()));
    t.orders(
        json!({"partitions": 1, "maxSegmentSizeBytes": 10_000, "retention": {"maxLengthBytes": 100_000}}),
    )
    .await?;
    messages::publish(&t.broker, "orders", 0..300).await?;
    minimal(t, "app", program).await?;
    consumed.all_of(300).await.context("the first backlog")?;
    has_stored(t, "app").await?;

    reset(t, "replay", json!({"to": {"position": "First"}})).await?;
    t.says(RESET, "replay", COMPLETE, "").await?;
    eventually("the first message a second time", async || {
        ensure!(consumed.lines()?.iter().filter(|line| line.body == "0").count() >= 2);
        Ok(())
    })
    .await?;

    set_suspended(t, "app", true).await?;
    eventually("retention to drop the stored offset", async || {
        t.publish("orders-0", 1, 20_000).await?;
        ensure!(offsets(t, "orders-0").await?[&name].is_null());
        Ok(())
    })
    .await?;
    messages::publish(&t.broker, "orders", 300..600).await?;
    set_suspended(t, "app", false).await?;
    consumed.all_of(600).await.context("what retention has kept")?;

    set_suspended(t, "app", true).await?;
    t.broker.delete(&["queues", "%", "orders-0"]).await?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-0").await?;
    t.ready(STREAM, "orders").await?;
    messages::publish(&t.broker, "orders", 600..900).await?;
    set_suspended(t, "app", false).await?;
    consumed.all_of(900).await.context("the partition that was made anew")?;
    t.says(CONSUMER, "app", "BacklogAtRisk=True/MessagesLost", "").await.map(drop)
}

async fn end_skips_only_what_was_there(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"partitions": 1})).await?;
    messages::publish(&t.broker, "orders", 0..20).await?;
    minimal(t, "app", merged(t.example(&[]), &json!({"startFrom": "End", "suspendedRoutingKeys": ["1"]})))
        .await?;
    t.settled("app").await?;
    t.edit(STREAM, "orders", json!({"partitions": 2})).await?;
    t.ready(STREAM, "orders").await?;
    messages::publish(&t.broker, "orders", 20..60).await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    assert_eq!(consumed.each_of(&(20..60).collect()).await?.len(), 40);
    Ok(())
}
