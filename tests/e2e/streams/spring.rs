//! Super streams that the application declares too.

use super::common::{assert_messages_kept, fill, listed, queues};
use crate::support::{amqp::declare_as_spring, prelude::*};

cases! {
    Shared: [its_layout_is_adopted_read_and_grown, weir_makes_its_layout_and_undoes_a_second_binding],
}

async fn its_layout_is_adopted_read_and_grown(t: &Scene) -> Result<()> {
    declare_as_spring(&t.broker, "orders", &["north", "south"]).await?;
    fill(&t.broker, "orders", 100).await?;
    t.stream("orders", json!({"adopt": true, "partitions": 2})).await?;
    t.says(STREAM, "orders", "Stalled=True/Conflict", "the broker's routingKeys: [north, south]").await?;
    t.api.delete(STREAM, "orders").await?;

    t.orders(json!({"adopt": true, "routingKeys": ["north", "south"], "retention": {"maxAge": "7d"}}))
        .await?;
    let pods = t.running("app", json!({})).await?;
    assert_eq!(pods["app-1"]["metadata"]["annotations"]["weir.dev/reads"], "orders-1");
    let denied = t.edit(STREAM, "orders", json!({"partitionNaming": "Key"})).await.unwrap_err();
    assert_holds(format!("{denied:#}"), "cannot change from Index to Key");

    t.edit(STREAM, "orders", json!({"routingKeys": ["north", "south", "west"]})).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    assert_eq!(queues(&t.broker).await?, ["orders-0", "orders-1", "orders-2"]);
    assert_messages_kept(&t.broker, "orders", 100).await?;
    declare_as_spring(&t.broker, "orders", &["north", "south", "west"]).await
}

async fn weir_makes_its_layout_and_undoes_a_second_binding(t: &Scene) -> Result<()> {
    // These keys are Spring Cloud Stream's.
    let keys = ["orders-0", "orders-1"];
    t.orders(json!({"partitionNaming": "Index", "routingKeys": keys})).await?;
    assert_eq!(t.broker.bound("orders").await?, keys.map(|key| (key.to_owned(), key.to_owned())));

    declare_as_spring(&t.broker, "orders", &keys).await?;
    t.announces("orders", "Warning/Repairing", "a second time, so clients list it twice").await?;
    eventually("each partition to be listed once", async || {
        let listed = listed(&t.broker, "orders").await?;
        ensure!(listed == keys, "{listed:?}");
        Ok(())
    })
    .await?;
    t.ready(STREAM, "orders").await?;
    declare_as_spring(&t.broker, "orders", &keys).await?;
    assert_eq!(listed(&t.broker, "orders").await?, keys);
    Ok(())
}
