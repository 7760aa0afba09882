//! The examples on a broker of three nodes. They share one test, as its restarts are dear.

use weir_lab::{
    consumed::Consumed,
    environment::broker::{PASSWORD, USER},
    management::{self, Management},
    programs::Program,
};

use super::common::{BALANCED, CAUGHT_UP, PER_PARTITION, create_login, spec};
use crate::{
    streams::common::{OwnBroker, secret},
    support::prelude::*,
};

cases! {
    Shared: [#[slow] #[examples] each_reads_through_one_address_and_again_after_a_rolling_restart],
}

async fn each_reads_through_one_address_and_again_after_a_rolling_restart(t: &Scene) -> Result<()> {
    let cluster = OwnBroker::start_with(t, 3, "", |broker| {
        for (index, node) in broker.nodes.iter_mut().enumerate() {
            node.advertised_host = format!("rabbit-{index}.invalid");
        }
        String::new()
    })
    .await?;
    let broker = &cluster.broker;
    let management = Management::new(&broker.nodes[0], &t.broker.vhost)?;
    management.create_vhost().await?;
    let reference = secret(t, "cluster", &broker.url(), USER, PASSWORD).await?;
    t.orders(merged(
        reference,
        &json!({"partitions": 2, "initialClusterSize": 3, "reserveFirstOffsets": false}),
    ))
    .await?;
    create_login(t, broker).await?;
    let publish = async |from: u64| {
        let port = broker.stream_port.to_string();
        let login = ["--host", &broker.host, "--port", &port, "--username", USER, "--password", PASSWORD];
        let messages = ["--super-stream=orders", "--count=100", "--from", &from.to_string()];
        command(&t.lab.binaries.producer, login).args(["--vhost", &t.broker.vhost]).args(messages).run().await
    };

    let mut consumers = Vec::new();
    for program in Program::EXAMPLES.into_iter().filter(|program| program.missing_tool().is_none()) {
        for assignment in [PER_PARTITION, BALANCED] {
            let name = format!("{}-{assignment}", program.name());
            t.api.create(CONSUMER, &name, json!({"spec": spec(program, assignment, &[])?})).await?;
            consumers.push((Consumed::follow(&t.lab, t.namespace(), &name), name));
        }
    }
    let all_have_handled = async |count: u64| {
        for (consumed, name) in &consumers {
            consumed.all_of(count).await.with_context(|| name.clone())?;
            is_subscribed(t, &management, name).await?;
            t.says(CONSUMER, name, CAUGHT_UP, "").await?;
        }
        anyhow::Ok(())
    };
    for (_, name) in &consumers {
        is_subscribed(t, &management, name).await?;
        t.says(CONSUMER, name, "Consuming=True/AllPartitionsRead", "").await?;
    }
    // Whoever stored 0 before handling anything would skip the first message.
    assert_eq!(management.get(&["stream", "%", "orders-0", "tracking"]).await?["offsets"], json!({}));
    publish(0).await?;
    all_have_handled(100).await?;

    for node in ["broker-0", "broker-1", "broker-2"] {
        cluster.processes.terminate(node).await?;
        cluster.processes.start(node)?;
        management::ready(broker).await?;
    }
    // This waits for each partition to have a leader again. A message that is sent twice does no harm.
    eventually("the messages to be confirmed", async || publish(100).await).await?;
    all_have_handled(200).await
}

/// A standby that had lost its subscriptions would show in nothing else.
async fn is_subscribed(t: &Scene, management: &Management, name: &str) -> Result<()> {
    let (consumer_name, pods) =
        (format!("{}.{name}", t.namespace()), if name.ends_with(BALANCED) { 2 } else { 1 });
    eventually(&format!("{name} to have {pods} subscriptions to each partition"), async || {
        let all = management.get(&["stream", "consumers", "%"]).await?;
        let own = Vec::from_iter(items(&all).iter().filter(|it| it["properties"]["name"] == *consumer_name));
        for partition in ["orders-0", "orders-1"] {
            // The broker can go on listing a subscription that a pod has since made again.
            ensure!(
                own.iter().filter(|it| it["queue"]["name"] == partition).count() >= pods,
                "it has {own:?}"
            );
        }
        Ok(())
    })
    .await
}
