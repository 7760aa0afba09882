//! Partitions that exist and do not run, and losses whose news could go missing.

use super::common::{assert_messages_kept, fill, marked_stream, proxied, warnings};
use crate::support::{controller::Controller, prelude::*, proxy::Mode};

cases! {
    Shared: [only_a_new_partition_that_never_ran_is_made_again],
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
