//! Three real nodes, of which the one that Weir reaches is wrong.

use weir_lab::management::{self, Management};

use super::common::sleeper;
use crate::{
    growth::common::{RESTARTED, grow, recorded},
    offsets::common::{COMPLETE, reset},
    streams::common::{OwnBroker, marked_stream, secret},
    support::{controller::Controller, prelude::*},
};

cases! {
    PairWithOwnController: [
        #[slow] a_leader_that_is_cut_off_completes_no_reset_and_sets_no_barrier,
        #[slow] a_node_without_a_replica_is_unknown_and_is_not_believed_while_it_catches_up,
    ],
}

struct Cluster {
    own: OwnBroker,
    nodes: Vec<Management>,
}

impl Cluster {
    /// `orders` is Ready, and each of its `partitions` has its leader on the first node and this many replicas.
    async fn start(t: &Scene, partitions: &[u8]) -> Result<Self> {
        let own = OwnBroker::start(t, 3, "").await?;
        let nodes = own.broker.nodes.iter().map(|node| Management::new(node, &t.broker.vhost));
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        nodes[0].create_vhost().await?;
        for (index, size) in partitions.iter().enumerate() {
            let placed = json!({"arguments": {"x-queue-leader-locator": "client-local", "x-initial-cluster-size": size}});
            nodes[0]
                .put(&["queues", "%", &format!("orders-{index}")], merged(marked_stream(t), &placed))
                .await?;
        }
        // Only the stream port is at stake, so management is asked on a node that stays sound.
        let reference = secret(t, "own", &nodes[2].broker.url(), "guest", "guest").await?;
        t.bare_orders(merged(reference, &json!({"partitions": partitions.len(), "growth": "Ordered"})))
            .await?;
        Ok(Self { own, nodes })
    }

    /// Has Weir's stream connections lead to one node, or to each in turn.
    async fn pin(&self, t: &Scene, node: Option<usize>) -> Result<()> {
        let to = node.map_or(&self.own.broker, |node| &self.nodes[node].broker);
        let uri = format!("rabbitmq-stream://{}:{}", to.host, to.stream_port);
        t.api.patch(SECRET, "own", json!({"stringData": {"streamUri": uri}})).await.map(drop)
    }

    async fn stored(&self, node: usize, name: &str) -> Result<Value> {
        Ok(self.nodes[node].get(&["stream", "%", "orders-0", "tracking"]).await?["offsets"][name].take())
    }
}

async fn a_leader_that_is_cut_off_completes_no_reset_and_sets_no_barrier(t: &Scene) -> Result<()> {
    const NO_MAJORITY: &str = "orders-0 cannot be asked: ";
    let first = Controller::start(t, &[])?;
    let cluster = Cluster::start(t, &[3]).await?;
    messages::store(&cluster.nodes[0], "reserving", "orders-0", [1]).await?;
    messages::store(&cluster.nodes[0], "reserving", "orders-0", [2]).await?;
    messages::publish_batch(&cluster.nodes[0], "orders-0", 100, 1).await?;
    messages::store(&cluster.nodes[0], "ours", "orders-0", [41]).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    grow(t, 2).await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][1]["state"] == "Suspended").await?;
    first.kill().await?;

    cluster.own.broker.set_cut_off(&t.lab.tools, 0, true).await?;
    let leader = eventually("another leader", async || {
        let queue = cluster.nodes[2].get(&["queues", "%", "orders-0"]).await?;
        let leads = |node: &Management| queue["leader"] == node.broker.node_name;
        cluster.nodes[1..].iter().find(|node| leads(node)).context("there is none")
    })
    .await?;
    messages::publish_batch(leader, "orders-0", 100, 1).await?;
    cluster.pin(t, Some(0)).await?;
    let _second = Controller::start(t, &[])?;
    let to = |offset: u64| json!({"routingKeys": ["0"], "to": {"offset": offset}});
    reset(t, "pinned", to(54)).await?;
    t.annotate(STREAM, "orders", RESTARTED, Some("2")).await?;
    t.consumer("new", json!({"consumerName": "new", "startFrom": "First", "suspendedRoutingKeys": ["1"]}))
        .await?;
    t.says(RESET, "pinned", "Reconciling=True/WaitingForBroker", NO_MAJORITY).await?;
    t.says(STREAM, "orders", "Reconciling=True/StreamPortUnreachable", NO_MAJORITY).await?;
    // The node hangs up when it is asked about a stream whose leader is out of its reach.
    t.says(CONSUMER, "new", "Stalled=True/StartNotStored", "or startFrom is Program: ").await?;
    assert_eq!((cluster.stored(2, "ours").await?, t.pods("new").await?.len()), (json!(41), 0));

    cluster.pin(t, None).await?;
    t.says(RESET, "pinned", COMPLETE, "from 41 to 53").await?;
    assert_eq!(recorded(t).await?, json!([[202]]));
    t.pods_when("new", |pods| pods.len() == 1).await?;
    assert_eq!(cluster.stored(2, "new").await?, 1);
    for offset in 60..66 {
        reset(t, &format!("to-{offset}"), to(offset + 1)).await?;
        t.says(RESET, &format!("to-{offset}"), COMPLETE, "").await?;
        assert_eq!(cluster.stored(2, "ours").await?, offset);
    }
    cluster.own.broker.set_cut_off(&t.lab.tools, 0, false).await?;
    management::ready(&cluster.own.broker).await?;
    assert_eq!(cluster.stored(2, "ours").await?, 65);
    assert_eq!(t.occurrences("app", "MessagesLost").await? + t.occurrences("app", "OffsetRewound").await?, 0);
    Ok(())
}

async fn a_node_without_a_replica_is_unknown_and_is_not_believed_while_it_catches_up(
    t: &Scene,
) -> Result<()> {
    let controller = Controller::start(t, &["--quiet-window=1s"])?;
    let cluster = Cluster::start(t, &[1, 3]).await?;
    let leader = &cluster.nodes[0];
    cluster.pin(t, Some(0)).await?;
    for partition in ["orders-0", "orders-1"] {
        messages::publish_batch(leader, partition, 10, 1).await?;
        messages::store(leader, "ours", partition, [9]).await?;
    }
    t.consumer("app", sleeper()).await?;
    t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
    t.pods_when("app", Pods::is_empty).await?;

    // Until Weir has the new address, a message would wake it the usual way.
    cluster.pin(t, Some(1)).await?;
    eventually("Weir to reach the second node", async || {
        let connections = leader.get(&["stream", "connections", "%"]).await?;
        let mut of_weir =
            items(&connections).iter().filter(|it| it["client_properties"]["product"] == "Weir");
        let node = &cluster.nodes[1].broker.node_name;
        ensure!(of_weir.clone().count() > 0 && of_weir.all(|it| it["node"] == *node), "{connections}");
        Ok(())
    })
    .await?;
    for _ in 0..12 {
        messages::publish_batch(leader, "orders-0", 500, 50_000).await?;
    }
    let unknown = "orders-0 cannot be measured: the address leads to no node that has a replica";
    let status = t.says(CONSUMER, "app", "Advancing=Unknown/Unmeasured", unknown).await?["status"].take();
    assert_eq!(
        json!([status["lag"], status["partitions"][0]["lag"], status["partitions"][1]["lag"]]),
        json!([null, null, 0])
    );
    t.announces(
        "app",
        "Normal/Scaled",
        "scaled to 1 pod, as there is a message, a release, or no way to tell",
    )
    .await?;
    messages::publish_batch(leader, "orders-1", 7, 1).await?;
    controller.has_metric(&["weir_partition_lag{", "orders-1"], Some(7.0)).await?;

    // A reset and a barrier wait for that node, and ask it again and again while it copies 300 MB.
    messages::store(leader, "ours", "orders-0", [6005]).await?;
    reset(t, "end", json!({"routingKeys": ["0"], "to": {"position": "End"}})).await?;
    grow(t, 4).await?;
    t.annotate(STREAM, "orders", RESTARTED, Some("4")).await?;
    t.says(RESET, "end", "Reconciling=True/WaitingForBroker", "has a replica").await?;
    t.says(STREAM, "orders", "Reconciling=True/StreamPortUnreachable", "has a replica").await?;
    let add = ["add_replica", "--vhost", &leader.vhost, "orders-0", &cluster.nodes[1].broker.node_name];
    eventually("the replica", async || cluster.own.run(t, "rabbitmq-streams", &add).await).await?;
    t.says(RESET, "end", COMPLETE, "from 6005 to 6010").await?;
    assert_eq!(recorded(t).await?, json!([[6010, 17]]));
    assert_eq!(t.occurrences("app", "Stuck").await? + t.occurrences("app", "MessagesLost").await?, 0);
    Ok(())
}
