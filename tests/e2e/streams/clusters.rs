//! Three nodes behind one address, which die, hang and are cut off.

use std::time::Duration;

use weir_broker::stream::Probe;
use weir_lab::management::{self, Management};
use weir_shared::partition::{Extent, Peek, Refusal};

use super::common::{OwnBroker, assert_messages_kept, fill, marked_stream, queues, secret, warnings};
use crate::support::{controller::Controller, prelude::*, readers::broker_of};

cases! {
    PairWithOwnController: [
        #[slow] growth_while_two_nodes_are_dead_ends_with_partitions_that_run,
        #[slow] one_node_that_is_cut_off_or_hangs_is_no_news,
    ],
}

/// The way to the cluster over TLS, as the user `name`.
async fn reference(t: &Scene, cluster: &OwnBroker, name: &str, password: &str) -> Result<Value> {
    let reference = secret(t, name, &cluster.broker.tls_url(), name, password).await?;
    t.api.patch(SECRET, name, json!({"stringData": {"ca.crt": cluster.authority}})).await?;
    Ok(reference)
}

async fn growth_while_two_nodes_are_dead_ends_with_partitions_that_run(t: &Scene) -> Result<()> {
    let (cluster, _controller) = (OwnBroker::start(t, 3, "").await?, Controller::start(t, &[])?);
    let first = Management::new(&cluster.broker.nodes[0], &t.broker.vhost)?;
    first.create_vhost().await?;
    let reference = reference(t, &cluster, "guest", "guest").await?;
    t.orders(merged(reference.clone(), &json!({"partitions": 2, "initialClusterSize": 3}))).await?;
    fill(&first, "orders", 100).await?;
    a_probe_finds_each_partitions_only_copy(t, &cluster, &first).await?;

    let replica = |verb| [verb, "--vhost", &first.vhost, "orders-0", "rabbit-2@localhost"];
    eventually("a replica to go", async || {
        cluster.run(t, "rabbitmq-streams", &replica("delete_replica")).await
    })
    .await?;
    let command = format!("`rabbitmq-streams add_replica --vhost {} orders-0 NODE`", first.vhost);
    t.says(STREAM, "orders", "UnderReplicated=True/TooFewReplicas", &command).await?;
    t.announces("orders", "Warning/TooFewReplicas", "orders-0 has 2 of 3").await?;
    eventually("it to come back", async || cluster.run(t, "rabbitmq-streams", &replica("add_replica")).await)
        .await?;
    t.when(STREAM, "orders", |it| condition(it, "UnderReplicated").is_null()).await?;

    for node in ["broker-1", "broker-2"] {
        cluster.processes.kill(node).await?;
    }
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    t.stream("new", reference).await?;
    t.says(STREAM, "orders", "Ready=False/PartitionDown", "start rabbit-1@localhost, rabbit-2@localhost")
        .await?;
    t.says(STREAM, "new", "Reconciling=True/WaitingForNodes", "does not see a majority").await?;
    // A declaration that was under way as the nodes died. It often leaves a stream that never starts.
    drop(
        tokio::time::timeout(
            Duration::from_secs(2),
            first.put(&["queues", "%", "orders-2"], marked_stream(t)),
        )
        .await,
    );
    for node in ["broker-1", "broker-2"] {
        cluster.processes.start(node)?;
    }
    management::ready(&cluster.broker).await?;
    t.ready(STREAM, "new").await?;
    assert_eq!(t.ready(STREAM, "orders").await?["status"]["partitionCount"], 4);
    assert_messages_kept(&first, "orders", 100).await?;
    fill(&first, "orders", 100).await
}

async fn a_probe_finds_each_partitions_only_copy(
    t: &Scene,
    cluster: &OwnBroker,
    first: &Management,
) -> Result<()> {
    let streams = ["only-0", "only-1", "only-2"];
    for (stream, node) in streams.iter().zip(&cluster.broker.nodes) {
        let arguments = json!({"x-queue-type": "stream", "x-initial-cluster-size": 1, "x-queue-leader-locator": "client-local"});
        let node = Management::new(node, &first.vhost)?;
        node.put(&["queues", "%", stream], json!({"durable": true, "arguments": arguments})).await?;
        messages::publish_batch(&node, stream, 1, 1).await?;
    }
    // Each copy is on another node, so the port that Weir finds by itself must lead to all three.
    let broker = broker_of(t, "guest", json!({})).await?;
    let mut found = Vec::new();
    for _ in &streams {
        let mut probe = Probe::connect(&broker, &first.vhost).await?;
        let chunks = probe.peek(&streams.map(|stream| (stream, Peek::Offset(0)))).await?;
        assert_eq!(chunks.iter().filter(|chunk| **chunk == Err(Refusal::NoReplica)).count(), 2, "{chunks:?}");
        found.extend(chunks.iter().position(|chunk| matches!(chunk, Ok(Some(_)))));
        assert_eq!(probe.extents(&streams).await?, [Ok(Some(Extent { first: 0, committed: 0, last: 0 })); 3]);
        probe.close().await;
    }
    found.sort();
    assert_eq!(found, [0, 1, 2]);
    for stream in &streams {
        first.delete(&["queues", "%", stream]).await?;
    }
    Ok(())
}

async fn one_node_that_is_cut_off_or_hangs_is_no_news(t: &Scene) -> Result<()> {
    // Weir keeps its connections, and by chance none may lead to the third node. So each ends after a few calls.
    let cluster = OwnBroker::start_with(t, 3, "", |_| "management.ssl.max_keepalive = 20".to_owned()).await?;
    let first = Management::new(&cluster.broker.nodes[0], &t.broker.vhost)?;
    first.create_vhost().await?;
    // This user is not shown the cluster's nodes.
    first.create_user("modest", "management", ".*").await?;
    let ways = [
        reference(t, &cluster, "guest", "guest").await?,
        reference(t, &cluster, "modest", "modest-secret").await?,
    ];

    // The third node never hears of these super streams.
    cluster.broker.set_cut_off(&t.lab.tools, 2, true).await?;
    let (builder, names) = (Controller::start(t, &[])?, ["a", "b", "c", "d"]);
    let direct = secret(t, "direct", &first.broker.url(), "guest", "guest").await?;
    for name in names {
        t.stream(name, merged(direct.clone(), &json!({"deletionPolicy": "delete"}))).await?;
        t.ready(STREAM, name).await?;
    }
    builder.kill().await?;
    let mut before = Vec::new();
    for (name, way) in names.iter().zip(ways.iter().cycle()) {
        before.push(warnings(t, name).await?);
        t.edit(STREAM, name, way.clone()).await?;
    }
    let controller = Controller::start(t, &[])?;
    eventually("that node to deny the exchanges many times", async || {
        let denials = controller.metric(&["weir_broker_calls", "404"]).await?;
        ensure!(denials >= Some(12.0), "{denials:?}");
        Ok(())
    })
    .await?;
    for name in ["c", "d"] {
        t.ready(STREAM, name).await?;
        t.api.delete(STREAM, name).await?;
    }
    cluster.broker.set_cut_off(&t.lab.tools, 2, false).await?;
    for name in ["c", "d"] {
        t.announces(name, "Normal/Deleted", "").await?;
        // Each node lists from its own copy, which may trail that of the node that Weir has asked.
        eventually("the first node to hear of it", async || {
            let left = queues(&first).await?;
            ensure!(left.iter().all(|queue| !queue.starts_with(name)), "{left:?}");
            Ok(())
        })
        .await?;
    }

    management::ready(&cluster.broker).await?;
    let (waits, ready) =
        (|| controller.log().matches("waiting for a trouble to pass").count(), t.ready(STREAM, "a").await?);
    let waited = waits();
    cluster.processes.set_frozen("broker-1", true)?;
    eventually("the hung node to be felt", async || (waits() >= waited + 3).then_some(()).context("fewer"))
        .await?;
    assert_eq!(t.api.get(STREAM, "a").await?, ready);
    for (name, before) in ["a", "b"].into_iter().zip(before) {
        assert_eq!(warnings(t, name).await?, before);
    }
    // Their finalizers would wait for a broker that ends with this test.
    for name in ["a", "b"] {
        t.api
            .patch(
                STREAM,
                name,
                json!({"metadata": {"finalizers": null}, "spec": {"deletionPolicy": "retain"}}),
            )
            .await?;
    }
    Ok(())
}
