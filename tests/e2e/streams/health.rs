//! Partitions that exist and do not run, and losses whose news could go missing.

use reqwest::Method;
use weir_broker::stream::Probe;

use super::common::{assert_messages_kept, fill, marked_stream, proxied, warnings};
use crate::support::{controller::Controller, prelude::*, proxy::Mode, readers::broker_of};

cases! {
    Shared: [only_a_new_partition_that_never_ran_is_made_again, the_broker_starts_the_longest_name_that_is_admitted_and_no_longer_one],
    OwnController: [a_loss_is_told_though_the_brokers_answer_never_comes, one_reset_connection_is_no_news],
}

/// Leaves a stream as one is that was declared without a majority: listed, down, and with no members.
async fn cripple(t: &Scene, stream: &str) -> Result<()> {
    let script = format!(
        r#"rabbit_amqqueue:update(rabbit_misc:r(<<"{}">>, queue, <<"{stream}">>), fun(Q) -> amqqueue:set_pid(Q, none) end), ok."#,
        t.broker.vhost
    );
    command("rabbitmqctl", ["eval", &script]).run().await?;
    eventually("the stream to be down", async || {
        let queues = t.broker.get(&["queues", "%"]).await?;
        let queue = items(&queues).iter().find(|it| it["name"] == stream).context("it is gone")?;
        ensure!(queue["state"] == "down" && items(&queue["members"]).is_empty(), "{queue}");
        Ok(())
    })
    .await
}

async fn only_a_new_partition_that_never_ran_is_made_again(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    fill(&t.broker, "orders", 100).await?;
    t.broker.put(&["queues", "%", "orders-2"], marked_stream(t)).await?;
    cripple(t, "orders-2").await?;
    t.edit(STREAM, "orders", json!({"partitions": 3})).await?;
    t.ready(STREAM, "orders").await?;
    t.announces("orders", "Warning/Repairing", "orders-2 never started").await?;
    assert_messages_kept(&t.broker, "orders", 100).await?;
    fill(&t.broker, "orders", 100).await?;

    cripple(t, "orders-2").await?;
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    let stream = t.says(STREAM, "orders", "Ready=False/PartitionDown", "orders-2 does not run").await?;
    assert_eq!((&stream["status"]["partitionCount"], t.broker.bound("orders").await?.len()), (&json!(3), 3));
    assert_eq!(t.occurrences("orders", "PartitionRecreated").await?, 0);
    Ok(())
}

async fn a_loss_is_told_though_the_brokers_answer_never_comes(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.orders(reference).await?;
    proxy.set_for("PUT /api/queues", Mode::Swallow);
    t.broker.delete(&["queues", "%", "orders-1"]).await?;
    eventually("the stream to be back", async || {
        t.broker.get(&["queues", "%", "orders-1"]).await?.as_object().map(drop).context("it is gone")
    })
    .await?;
    controller.kill().await?;

    let _successor = Controller::start(t, &[])?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-1 had vanished").await?;
    assert_eq!(t.ready(STREAM, "orders").await?["status"]["recreations"], 1);
    assert_eq!(t.occurrences("orders", "PartitionRecreated").await?, 1);
    Ok(())
}

async fn one_reset_connection_is_no_news(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    let before = t.orders(reference).await?;
    for call in ["GET /api/queues", "GET /api/exchanges"] {
        proxy.set_for(call, Mode::ResetOnce);
        let calls = proxy.count(call);
        eventually("later resyncs", async || (proxy.count(call) >= calls + 4).then_some(()).context("fewer"))
            .await?;
    }
    assert_eq!((t.api.get(STREAM, "orders").await?, warnings(t, "orders").await?), (before, Vec::new()));
    Ok(())
}

async fn the_broker_starts_the_longest_name_that_is_admitted_and_no_longer_one(t: &Scene) -> Result<()> {
    let longest = "k".repeat(234 - t.broker.vhost.len() - "orders-".len());
    let keys = [longest.clone(), format!("{longest}k")];
    let partitions = keys.clone().map(|key| format!("orders-{key}"));
    t.orders(json!({"routingKeys": [longest]})).await?;
    t.publish(&partitions[0], 1, 1).await?;
    let denial = t.edit(STREAM, "orders", json!({"routingKeys": keys})).await.unwrap_err();
    assert_holds(format!("{denial:#}"), "have 235 bytes together");

    // An earlier version has made and confirmed such a partition.
    t.broker.put(&["queues", "%", &partitions[1]], marked_stream(t)).await?;
    let binding = json!({"routing_key": keys[1], "arguments": {"x-stream-partition-order": 1}});
    let path = format!("{}/orders/status", t.api.path(STREAM));
    t.api
        .call(Method::PATCH, &path, &json!({"status": {"routingKeys": keys, "partitions": partitions}}))
        .await?;
    t.edit(STREAM, "orders", json!({"routingKeys": keys})).await?;
    t.broker.call(Method::POST, &["bindings", "%", "e", "orders", "q", &partitions[1]], binding).await?;
    t.says(STREAM, "orders", "Ready=False/PartitionDown", "never starts a stream with more than 234").await?;
    t.edit(STREAM, "orders", json!({"retention": {"maxAge": "7d"}})).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    t.says(STREAM, "orders", "Stalled=True/PartitionDown", "").await?;
    assert_eq!(t.broker.get(&["queues", "%", &partitions[1]]).await?["state"], "running");
    let mut probe = Probe::connect(&broker_of(t, "broker", json!({})).await?, &t.broker.vhost).await?;
    let extents = probe.extents(&[&partitions[0], &partitions[1]]).await?;
    assert!(matches!(extents[..], [Ok(Some(_)), Err(_)]), "{extents:?}");
    t.broker.delete(&["queues", "%", &partitions[1]]).await
}
