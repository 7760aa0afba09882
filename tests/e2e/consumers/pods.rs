//! The life of the pods, outside releases.

use std::time::Instant;

use weir_lab::environment::simulator::{self, LOST};

use super::common::{images, renewed};
use crate::support::prelude::*;

cases! {
    Shared: [
        each_partition_gets_a_pod_with_its_labels_and_variables,
        a_partition_without_a_spec_is_named_and_growth_touches_no_pod,
        a_deleted_failed_or_succeeded_pod_is_replaced,
        a_program_that_exits_at_once_causes_no_hot_loop,
        #[real] a_program_that_exits_beside_a_sleeping_container_is_replaced,
        a_pod_on_a_lost_node_is_named_and_never_doubled,
        a_stream_made_anew_in_another_order_never_doubles_a_partition,
        foreign_objects_and_a_second_consumer_come_to_no_harm,
        suspend_stops_everything_and_resumes_on_the_newest,
        a_terminating_consumer_creates_nothing,
        a_pod_is_safe_to_evict_unless_it_says_otherwise_or_has_local_storage,
    ],
}

async fn each_partition_gets_a_pod_with_its_labels_and_variables(t: &Scene) -> Result<()> {
    t.consumer("early", json!({})).await?;
    t.says(CONSUMER, "early", "Ready=False/SuperStreamNotFound", "/orders does not exist").await?;
    t.stream("orders", json!({"routingKeys": ["eu", "u s"], "rabbitmqClusterReference": {"connectionSecret": {"name": "later"}}})).await?;
    t.says(CONSUMER, "early", "Ready=False/SuperStreamNotReady", "see its status").await?;
    crate::streams::common::secret(t, "later", &t.lab.broker.url(), "guest", "guest").await?;
    t.settled("early").await?;

    let own =
        json!({"name": "app", "image": "us:1", "env": [{"name": "SUPER_STREAM_VHOST", "value": "mine"}]});
    let us = merged(
        simulated(""),
        &json!({"containers": [own], "initContainers": [{"name": "init", "image": "init"}]}),
    );
    let metadata = json!({"labels": {"team": "pay"}, "annotations": {"note": "hi"}});
    let pods = t
        .running("app", json!({"consumerPodSpec": {"perRoutingKey": {"u s": us}}, "podMetadata": metadata}))
        .await?;
    assert_eq!(images(&pods), ["app:1", "us:1"]);

    let labels = &pods["app-0"]["metadata"]["labels"];
    let expected = json!({
        "weir.dev/consumer": "app",
        "weir.dev/revision": labels["weir.dev/revision"].as_str().unwrap(),
        "rabbitmq.com/super-stream": "orders",
        "rabbitmq.com/super-stream-partition": "orders-eu",
        "team": "pay",
    });
    assert_eq!((labels, &pods["app-0"]["metadata"]["annotations"]["note"]), (&expected, &json!("hi")));
    assert_eq!(pods["app-1"]["metadata"]["labels"]["rabbitmq.com/super-stream-partition"], Value::Null);

    let variables = |container: &Value| {
        Vec::from_iter(
            items(&container["env"]).iter().map(|it| format!("{}={}", text(it, "/name"), text(it, "/value"))),
        )
    };
    let (spec, namespace) = (&pods["app-1"]["spec"], t.namespace());
    let name = format!("SUPER_STREAM_CONSUMER_NAME={namespace}.app");
    let (stream, partition, key) =
        ("SUPER_STREAM=orders", "SUPER_STREAM_PARTITION=orders-u s", "SUPER_STREAM_ROUTING_KEY=u s");
    assert_eq!(
        variables(&spec["initContainers"][0]),
        [stream, &format!("SUPER_STREAM_VHOST={namespace}"), &name, partition, key]
    );
    assert_eq!(variables(&spec["containers"][0]), [stream, &name, partition, key, "SUPER_STREAM_VHOST=mine"]);

    t.when(CONSUMER, "app", |it| it["status"]["lag"] == 0 && it["status"]["summary"] == "NoReader").await?;
    let table = kubectl(["get", "ssc", "app", "--namespace", namespace]).run().await?;
    assert_holds(
        table.split_whitespace().collect::<Vec<_>>().join(" "),
        "STREAM DESIRED READY UPDATED LAG STATUS SUMMARY BEHIND AGE app orders 2 2 2 0 PodsReady NoReader",
    );
    Ok(())
}

async fn a_partition_without_a_spec_is_named_and_growth_touches_no_pod(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let specs =
        json!({"default": null, "perRoutingKey": {"us": simulated("us:1"), "apac": simulated("apac:1")}});
    t.consumer("app", json!({"consumerPodSpec": specs})).await?;
    t.says(CONSUMER, "app", "Ready=False/PartitionsUnread", "orders-eu has no pod spec").await?;
    t.says(CONSUMER, "app", "Ready=False/PartitionsUnread", "perRoutingKey apac matches no partition")
        .await?;
    let before = t.pods_when("app", |pods| pods.keys().eq(["app-1"])).await?;

    t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": simulated("app:1")}})).await?;
    t.edit(STREAM, "orders", json!({"routingKeys": ["eu", "us", "apac"]})).await?;
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "3 of 3").await?;
    let after = t.settled("app").await?;
    assert_eq!(
        (images(&after), renewed(&before, &after)),
        (vec!["app:1", "us:1", "apac:1"], vec!["app-0", "app-2"])
    );
    Ok(())
}

async fn a_deleted_failed_or_succeeded_pod_is_replaced(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 4})).await?;
    let before = t.running("app", json!({})).await?;
    t.delete_pod("app-0").await?;
    t.set_state("app-1", "failed").await?;
    t.set_state("app-2", "succeeded").await?;
    for name in ["app-0", "app-1", "app-2"] {
        t.successor(&before[name]).await?;
    }
    assert_eq!(renewed(&before, &t.settled("app").await?), ["app-0", "app-1", "app-2"]);
    t.announces("app", "Warning/PodExited", "app-1").await
}

async fn a_program_that_exits_beside_a_sleeping_container_is_replaced(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let container =
        |name, command: &[&str]| json!({"name": name, "image": "localhost/busybox:dev", "command": command});
    let containers = [container("app", &["false"]), container("helper", &["sleep", "9999"])];
    let pod = json!({"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": containers});
    t.consumer("app", merged(t.example(&[]), &json!({"consumerPodSpec": {"default": pod}}))).await?;
    let first = t.pods_when("app", |pods| pods.len() == 1).await?;
    t.announces("app", "Warning/PodExited", "app-0").await?;
    t.pods_when("app", |pods| pods.len() == 1 && renewed(&first, pods) == ["app-0"]).await?;
    t.api.delete(CONSUMER, "app").await
}

async fn a_program_that_exits_at_once_causes_no_hot_loop(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let began = Instant::now();
    t.consumer("app", json!({"consumerPodSpec": {"default": simulated("failed")}})).await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", "has exited, and is replaced with back-off").await?;
    eventually("six starts", async || {
        (t.occurrences("app", "PodStarted").await? >= 6).then_some(()).context("fewer")
    })
    .await?;
    assert!(began.elapsed().as_secs() >= 1 + 2 + 4 + 8, "{:?}", began.elapsed());
    t.set_image("app", "app:2").await?;
    t.settled("app").await.map(drop)
}

async fn a_pod_on_a_lost_node_is_named_and_never_doubled(t: &Scene) -> Result<()> {
    for zone in ["a", "b"] {
        simulator::add_node(&t.api, "lost", zone, 1, true).await?;
    }
    t.orders(json!({"partitions": 1})).await?;
    let spec = json!({"consumerPodSpec": {"default": merged(simulator::placement("lost"), &json!({"terminationGracePeriodSeconds": 1}))}});
    let old = t.running("app", spec.clone()).await?["app-0"].clone();
    t.running("balanced", merged(spec, &json!({"assignment": "Balanced"}))).await?;

    let node = text(&old, "/spec/nodeName");
    t.api
        .cluster()
        .patch(NODE, node, json!({"spec": {"taints": [{"key": LOST, "effect": "NoExecute"}]}}))
        .await?;
    t.says(CONSUMER, "app", "Stalled=True/PodStuckTerminating", &format!("app-0 on node {node} is stuck"))
        .await?;
    assert_eq!(Vec::from_iter(t.pods("app").await?.values().map(uid)), [uid(&old)]);

    // The broker keeps a Balanced consumer to one reader, so its pod is replaced at once.
    t.says(CONSUMER, "balanced", "Ready=True/PodsReady", &format!("on node {node} is stuck")).await?;
    assert!(is_ready(&t.pods("balanced").await?["balanced-2"]));

    let not_ready = json!({"type": "Ready", "status": "Unknown"});
    let taints = json!([{"key": LOST, "effect": "NoExecute"}, {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}]);
    t.api
        .cluster()
        .patch(NODE, &format!("{node}/status"), json!({"status": {"conditions": [not_ready]}}))
        .await?;
    t.api.cluster().patch(NODE, node, json!({"spec": {"taints": taints}})).await?;
    assert_ne!(t.successor(&old).await?["spec"]["nodeName"], node);
    t.ready(CONSUMER, "app").await.map(drop)
}

async fn hold(t: &Scene, kind: Kind, name: &str, is_held: bool) -> Result<Value> {
    t.api
        .patch(kind, name, json!({"metadata": {"finalizers": is_held.then_some(["lab.weir.dev/hold"])}}))
        .await
}

async fn a_stream_made_anew_in_another_order_never_doubles_a_partition(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["a", "b", "c"], "deletionPolicy": "delete"})).await?;
    let before = t.running("app", json!({"updateStrategy": {"type": "OnDelete"}})).await?;
    t.api.delete(STREAM, "orders").await?;
    t.says(CONSUMER, "app", "Ready=False/SuperStreamNotFound", "").await?;
    t.says(CONSUMER, "app", "Stalled=True/SuperStreamNotFound", "no pod changes until then").await?;
    assert_eq!(t.pods("app").await?, before);

    // While the old holder of `a` lingers, its new slot must stay empty.
    hold(t, POD, "app-0", true).await?;
    t.orders(json!({"routingKeys": ["b", "a", "c"]})).await?;
    t.gone(POD, "app-1").await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", "app-1 (orders-a) waits until app-0 is gone").await?;
    hold(t, POD, "app-0", false).await?;
    let after = t.settled("app").await?;
    let partitions =
        after.values().map(|pod| &pod["metadata"]["labels"]["rabbitmq.com/super-stream-partition"]);
    assert_eq!(Vec::from_iter(partitions), ["orders-b", "orders-a", "orders-c"]);
    assert_eq!(renewed(&before, &after), ["app-0", "app-1"]);
    Ok(())
}

async fn foreign_objects_and_a_second_consumer_come_to_no_harm(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let second = t.running("second", json!({})).await?;
    let foreign = t
        .api
        .create(
            POD,
            "app-1",
            json!({"metadata": {"labels": {"weir.dev/consumer": "app"}}, "spec": simulated("theirs")}),
        )
        .await?;
    let budget = t.api.create(BUDGET, "app", json!({"spec": {"minAvailable": 7}})).await?;
    t.consumer("app", json!({})).await?;
    t.says(CONSUMER, "app", "Stalled=True/NameConflict", "pod app-1 exists and is not this consumer's")
        .await?;
    t.pods_when("app", |pods| pods.len() == 3 && pods.values().all(is_ready)).await?;
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    t.says(CONSUMER, "app", "Suspended=True/Suspended", "").await?;
    assert_eq!(Vec::from_iter(t.pods("app").await?.values().map(uid)), [uid(&foreign)]);

    t.delete_pod("app-1").await?;
    t.edit(CONSUMER, "app", json!({"suspend": false})).await?;
    t.says(CONSUMER, "app", "Stalled=True/NameConflict", "PodDisruptionBudget app exists").await?;
    t.edit(CONSUMER, "app", json!({"podDisruptionBudget": {"enabled": false}})).await?;
    t.settled("app").await?;
    assert_eq!(t.api.get(BUDGET, "app").await?["spec"], budget["spec"]);
    assert_eq!(t.pods("second").await?, second);
    Ok(())
}

async fn suspend_stops_everything_and_resumes_on_the_newest(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.running("app", json!({"podDisruptionBudget": {"maxUnavailable": 0}})).await?;
    t.running("scaled", json!({"assignment": "Balanced", "autoscaling": {"targetLag": 1}, "updateStrategy": {"type": "OnDelete"}})).await?;
    for name in ["app", "scaled"] {
        t.edit(CONSUMER, name, json!({"suspend": true})).await?;
        let consumer = t.says(CONSUMER, name, "Suspended=True/Suspended", "").await?;
        assert_eq!(
            (&condition(&consumer, "Ready")["status"], t.pods(name).await?.len()),
            (&json!("True"), 0)
        );
    }
    t.set_image("app", "unready:2").await?;
    t.edit(CONSUMER, "app", json!({"suspend": null})).await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2"; 3]).await.map(drop)
}

async fn a_terminating_consumer_creates_nothing(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    t.running("witness", json!({})).await?;
    hold(t, CONSUMER, "app", true).await?;
    t.api.delete(CONSUMER, "app").await?;
    t.delete_pod("app-0").await?;
    t.gone(POD, "app-0").await?;
    // By the time the controller has replaced a later pod, it has seen this one go.
    t.successor(&t.delete_pod("witness-0").await?).await?;
    assert!(t.pods("app").await?.is_empty());
    hold(t, CONSUMER, "app", false).await.map(drop)
}

async fn a_pod_is_safe_to_evict_unless_it_says_otherwise_or_has_local_storage(t: &Scene) -> Result<()> {
    const KEY: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    let with_volume = |source: Value| json!({"consumerPodSpec": {"default": {"volumes": [merged(source, &json!({"name": "v"}))]}}});
    t.orders(json!({"partitions": 1})).await?;
    for (name, spec, expected) in [
        ("plain", json!({}), json!("true")),
        ("own", json!({"podMetadata": {"annotations": {KEY: "false"}}}), json!("false")),
        ("memory", with_volume(json!({"emptyDir": {"medium": "Memory"}})), json!("true")),
        ("disk", with_volume(json!({"emptyDir": {}})), Value::Null),
        ("host", with_volume(json!({"hostPath": {"path": "/data"}})), Value::Null),
    ] {
        assert_eq!(
            t.running(name, spec).await?[&format!("{name}-0")]["metadata"]["annotations"][KEY],
            expected,
            "{name}"
        );
    }
    // A pod from before the annotation is up to date without it.
    let old = t.annotate(POD, "plain-0", KEY, None).await?;
    t.edit(CONSUMER, "plain", json!({"suspend": false})).await?;
    assert_eq!(uid(&t.settled("plain").await?["plain-0"]), uid(&old));
    Ok(())
}
