//! Each runbook that shows output, in the trouble that it describes.

use weir_lab::consumed::Consumed;

use super::page::{Page, Shell};
use crate::{
    delivery::common::{create_login, handler},
    support::{
        letters::{create_failed, dead_letter},
        prelude::*,
    },
};

cases! {
    Shared: [
        #[slow] #[real] a_poison_message_is_set_aside,
        #[slow] #[real] a_poison_message_of_an_own_client_is_skipped,
        a_replay_moves_every_partition_back,
    ],
}

async fn follow(t: &Scene, heading: &str) -> Result<()> {
    Shell::open(t)?.follow(&Page::read("docs/runbooks.md")?.section(heading)?).await
}

/// Makes `orders`, with the bodies 0 to 99 at the offsets 2 to 101 of each partition that is named.
pub(super) async fn fill_orders(t: &Scene, partitions: &[&str]) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    for partition in partitions {
        let bodies = (0..100).map(|number| number.to_string().into_bytes()).collect();
        messages::publish_bodies(&t.broker, partition, bodies).await?;
    }
    Ok(())
}

async fn all_but_51_are_handled(consumed: &Consumed, first: u64) -> Result<()> {
    eventually("the later messages", async || {
        let lines = consumed.lines()?.into_iter().filter(|line| line.partition == "orders-eu");
        let bodies = Vec::from_iter(lines.map(|line| line.body.parse::<u64>().unwrap()));
        ensure!(bodies == Vec::from_iter((first..100).filter(|it| *it != 51)), "{bodies:?}");
        Ok(())
    })
    .await
}

async fn a_poison_message_is_set_aside(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "invoicing");
    tokio::try_join!(fill_orders(t, &["orders-eu"]), create_login(t), create_failed(t))?;
    let spec = merged(dead_letter(), &json!({"progress": {"stuckAfterSeconds": 3}}));
    t.running("invoicing", handler(&[("FAIL_ON", "51")], spec)).await?;
    t.says(CONSUMER, "invoicing", "Advancing=False/Stuck", "at offset 53").await?;

    follow(t, "A poison message").await?;
    all_but_51_are_handled(&consumed, 0).await?;
    t.when(CONSUMER, "invoicing", |it| it["status"]["deadLetters"]["count"] == 1).await.map(drop)
}

async fn a_poison_message_of_an_own_client_is_skipped(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "invoicing");
    fill_orders(t, &["orders-eu"]).await?;
    t.store("ours", "orders-eu", [41]).await?;
    let spec = json!({
        "consumerName": "ours",
        "progress": {"stuckAfterSeconds": 5},
        "consumerPodSpec": {"default": {"terminationGracePeriodSeconds": 1}},
    });
    t.running("invoicing", merged(t.example(&[("HANG_ON", "51")]), &spec)).await?;
    eventually("the other pod to move on", async || {
        t.publish("orders-us", 1, 1).await?;
        let status = t.api.get(CONSUMER, "invoicing").await?["status"].to_string();
        ensure!(status.contains("Other pods have moved on"), "{status}");
        Ok(())
    })
    .await?;

    follow(t, "A poison message, with your own client").await?;
    all_but_51_are_handled(&consumed, 40).await
}

async fn a_replay_moves_every_partition_back(t: &Scene) -> Result<()> {
    let partitions = ["orders-eu", "orders-us"];
    fill_orders(t, &partitions).await?;
    for partition in partitions {
        t.store("ours", partition, [101]).await?;
    }
    t.running("invoicing", json!({"consumerName": "ours"})).await?;

    follow(t, "A replay").await?;
    t.when(CONSUMER, "invoicing", |it| it["status"]["lag"] == 200).await.map(drop)
}
