//! Nudges, restarts, and sleep.

use std::collections::HashMap;

use futures::FutureExt;
use rabbitmq_stream_client::{Consumer, types::OffsetSpecification};
use tokio::sync::watch;
use weir_lab::{consumed::Consumed, management::Management};

use crate::{
    streams::common::{OwnBroker, secret},
    support::{
        controller::Controller,
        prelude::*,
        readers::{impatient, subscribe},
    },
};

cases! {
    OwnController: [
        #[real] a_hung_handler_is_stuck_and_is_restarted_when_asked,
        an_unread_partitions_pod_is_restarted_when_asked,
        an_offset_that_is_stored_as_a_pod_stops_is_no_advance,
        standbys_are_nudged_under_a_name_that_is_allowed,
        #[slow] members_that_do_not_step_down_delay_no_neighbours_figures,
        #[real] it_sleeps_when_caught_up_and_a_message_wakes_it,
    ],
    PairWithOwnController: [#[slow] a_standby_waits_a_minute_for_the_reader_on_a_lost_node],
}

async fn a_hung_handler_is_stuck_and_is_restarted_when_asked(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    t.bare_orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 4942, 1).await?;
    t.store("ours", "orders-0", [41]).await?;
    let hung = merged(t.example(&[("WORK_MILLISECONDS", "9999999")]), &impatient(json!({})));
    let pods = t
        .running(
            "app",
            merged(hung, &json!({"consumerPodSpec": {"default": {"terminationGracePeriodSeconds": 1}}})),
        )
        .await?;
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "pod app-0 is stuck on orders-0 at or after offset 42")
        .await?;
    let status = t.when(CONSUMER, "app", |it| it["status"]["summary"] == "Stuck").await?["status"].take();
    // The store counts as a message, unless the broker has written so few chunks that each is looked into.
    assert!(matches!(status["lag"].as_u64(), Some(4900 | 4901)), "{status}");
    assert_eq!(t.pods("app").await?, pods);

    t.edit(CONSUMER, "app", json!({"progress": {"restart": "WhenStuck"}})).await?;
    t.announces("app", "Warning/PodRestarted", "stopped app-0, as orders-0 is stuck").await?;
    t.edit(CONSUMER, "app", json!({"progress": {"restart": "Never"}})).await?;
    t.successor(&pods["app-0"]).await.map(drop)
}

async fn an_unread_partitions_pod_is_restarted_when_asked(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    t.orders(json!({"partitions": 2})).await?;
    let pods = t.running("app", impatient(json!({}))).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.edit(CONSUMER, "app", json!({"progress": {"restart": "WhenUnread"}})).await?;
    t.announces("app", "Warning/PodRestarted", "stopped app-1, as orders-1 has had no reader").await?;
    t.successor(&pods["app-1"]).await?;
    assert_eq!(uid(&t.api.get(POD, "app-0").await?), uid(&pods["app-0"]));
    Ok(())
}

async fn an_offset_that_is_stored_as_a_pod_stops_is_no_advance(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.bare_orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 100, 1).await?;
    t.store("ours", "orders-0", [41]).await?;
    t.running("app", impatient(json!({}))).await?;
    let _reader = subscribe(&t.broker, "orders-0", "ours").await?;
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "").await?;

    t.api.patch(POD, "app-0", json!({"metadata": {"finalizers": ["example.com/slow"]}})).await?;
    t.delete_pod("app-0").await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", "is terminating").await?;
    t.store("ours", "orders-0", [42]).await?;
    t.announces("app", "Warning/OffsetMovedAtStop", "moved from 41 to 42").await?;
    t.api.patch(POD, "app-0", json!({"metadata": {"finalizers": null}})).await?;
    t.settled("app").await?;
    assert_eq!(controller.metric(&["weir_partition_stuck"]).await?, Some(1.0));
    assert_eq!(t.occurrences("app", "Stuck").await?, 1);
    Ok(())
}

/// A single active consumer, which answers the order to step down only once `gate` is open.
async fn member(t: &Scene, partition: &str, gate: watch::Receiver<bool>) -> Result<Consumer> {
    let on_update = move |is_active: u8, _| {
        let mut gate = gate.clone();
        async move { drop(gate.wait_for(|is_open| *is_open || is_active != 0).await) }
            .map(|()| OffsetSpecification::Next)
    };
    let builder =
        messages::connect(&t.broker).await?.consumer().name("ours").enable_single_active_consumer(true);
    let properties = HashMap::from([("super-stream".to_owned(), "orders".to_owned())]);
    Ok(builder.properties(properties).consumer_update(on_update).build(partition).await?)
}

async fn members_are(t: &Scene, count: usize, active: usize) -> Result<()> {
    eventually("the members", async || {
        let listed = t.broker.get(&["stream", "consumers", "%"]).await?;
        ensure!(
            (items(&listed).len(), items(&listed).iter().filter(|it| it["active"] == true).count())
                == (count, active),
            "{listed}"
        );
        Ok(())
    })
    .await
}

async fn members_that_do_not_step_down_delay_no_neighbours_figures(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.bare_orders(json!({"partitions": 16})).await?;
    t.publish("orders-0", 100, 1).await?;
    t.running("hung", json!({"consumerName": "ours", "assignment": "Balanced", "replicas": 2})).await?;
    t.consumer("neighbour", json!({"consumerName": "theirs", "suspend": true, "startFrom": "Program"}))
        .await?;
    let (_shut, gate) = watch::channel(false);
    let mut members = Vec::new();
    for partition in (0..2).flat_map(|_| 0..16) {
        members.push(member(t, &format!("orders-{partition}"), gate.clone()).await?);
    }
    t.announces("hung", "Warning/ReaderNudged", "a nudge did not help").await?;
    // Each of the other nudges takes six seconds, so figures that waited for them would come after them all.
    for offset in 0..3 {
        t.store("theirs", "orders-0", [offset]).await?;
        controller.has_metric(&["weir_partition_stored_offset{", "neighbour"], Some(offset as f64)).await?;
    }
    assert!(t.occurrences("hung", "ReaderNudged").await? < 5);
    Ok(())
}

async fn standbys_are_nudged_under_a_name_that_is_allowed(t: &Scene) -> Result<()> {
    // The broker has this fault from 4.1.2.
    if t.broker.is_version_3().await? {
        return Ok(());
    }
    let team = t.api.create_namespace(&format!("{}-team", t.namespace())).await?;
    let _controller =
        Controller::start(t, &[&format!("--watch-namespaces={},{}", t.namespace(), team.namespace)])?;
    t.orders(json!({"partitions": 4})).await?;
    t.annotate(STREAM, "orders", "rabbitmq.com/topology-allowed-namespaces", Some("*")).await?;

    // The first is told to step down for the second, and is chosen again before it has answered.
    let (open, gate) = watch::channel(false);
    let mut members = Vec::new();
    for active in [1, 0, 0] {
        members.push(member(t, "orders-3", gate.clone()).await?);
        members_are(t, members.len(), active).await?;
    }
    open.send(true)?;

    let spec = json!({
        "superStreamReference": {"name": "orders", "namespace": t.namespace()},
        "assignment": "Balanced",
        "consumerName": "ours",
        "consumerPodSpec": {"default": simulated("app:1")},
    });
    team.create(CONSUMER, "app", json!({"spec": spec})).await?;
    let is_told = async |expected: &str| {
        eventually(expected, async || {
            let events = team.list(EVENT, "").await?;
            let told = |it: &Value| format!("{}/{}", text(it, "/type"), text(it, "/reason")) == expected;
            events.iter().any(told).then_some(()).context("there is no such event")
        })
        .await
    };
    is_told("Warning/NameNotAllowed").await?;
    members_are(t, 3, 0).await?;
    t.annotate(STREAM, "orders", "weir.dev/offsets-allowed-namespaces", Some(&team.namespace)).await?;
    is_told("Normal/ReaderNudged").await?;
    members_are(t, 3, 1).await?;
    t.api.cluster().delete(NAMESPACE, &team.namespace).await
}

async fn a_standby_waits_a_minute_for_the_reader_on_a_lost_node(t: &Scene) -> Result<()> {
    // The broker waits from 4.1.2.
    if t.broker.is_version_3().await? {
        return Ok(());
    }
    let (cluster, _controller) = (OwnBroker::start(t, 3, "").await?, Controller::start(t, &[])?);
    let node = |index: usize| Management::new(&cluster.broker.nodes[index], &t.broker.vhost);
    node(0)?.create_vhost().await?;
    let reference = secret(t, "first", &cluster.broker.nodes[0].url(), "guest", "guest").await?;
    t.orders(merged(reference, &json!({"partitions": 1, "initialClusterSize": 3}))).await?;

    // The first to join is the active one.
    let mut members = Vec::new();
    for index in [2, 0] {
        let client = messages::client(&node(index)?).await?;
        let group = [("single-active-consumer", "true"), ("name", "ours"), ("super-stream", "orders")];
        let group = HashMap::from(group.map(|(key, value)| (key.to_owned(), value.to_owned())));
        eventually("that node's copy to run", async || {
            let reply = client.subscribe(1, "orders-0", OffsetSpecification::Next, 1, group.clone()).await?;
            ensure!(reply.is_ok(), "{reply:?}");
            Ok(())
        })
        .await?;
        members.push(client);
    }
    t.consumer("app", json!({"assignment": "Balanced", "consumerName": "ours"})).await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;

    cluster.processes.kill("broker-2").await?;
    t.announces("app", "Warning/ReaderNudged", "RabbitMQ waits a minute for the readers").await?;
    t.says(CONSUMER, "app", "Consuming=False/NoReader", "orders-0").await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await.map(drop)
}

async fn it_sleeps_when_caught_up_and_a_message_wakes_it(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &["--quiet-window=2s"])?;
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"partitions": 2})).await?;
    let scaled = json!({"assignment": "Balanced", "autoscaling": {"targetLag": 1000, "minReplicas": 0}});
    t.consumer("app", merged(t.example(&[]), &scaled)).await?;
    t.says(
        CONSUMER,
        "app",
        "Ready=True/PodsReady",
        "it stays awake, as its program has yet to store an offset",
    )
    .await?;
    for count in [20, 21] {
        messages::publish(&t.broker, "orders", if count == 20 { 0..20 } else { 20..21 }).await?;
        consumed.all_of(count).await?;
        t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
        t.pods_when("app", Pods::is_empty).await?;
    }
    assert_eq!(controller.metric(&["weir_partition_readers"]).await?, None);
    t.announces("app", "Normal/Scaled", "scaled to 1 pod, as there is a message").await
}
