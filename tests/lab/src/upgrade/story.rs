//! Has the Weir of this checkout write one of everything that it stores.

use std::path::Path;

use anyhow::{Result, ensure};
use axum::http::Method;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{partition_log::stored_offsets, recording::Recording};
use crate::{
    api::{CONFIG_MAP, CONSUMER, RESET, SECRET, STREAM, items, merged, text},
    environment::{Lab, install, simulator},
    scene::{SHARED_POOL, Scene, image, simulated},
    stream_port::{Mode, StreamPort},
    wait::eventually,
};

/// The recording is replayed years later, and nothing in it may be overdue by then.
const NEVER_SECONDS: i32 = i32::MAX;

pub async fn record(lab: Lab, file: &Path) -> Result<()> {
    let api = lab.api().await?;
    for zone in ["a", "b", "c"] {
        simulator::add_node(&api, SHARED_POOL, zone, 1, true).await?;
    }
    let version = file.file_stem().unwrap_or_default().to_string_lossy();
    let scene = Scene::new(&lab, &format!("upgrade-{version}")).await?;
    let port = StreamPort::interpose(&scene, None).await?;
    made_stream(&scene).await?;
    adopted_stream(&scene).await?;
    finished_releases(&scene).await?;
    group_half_way(&scene).await?;
    guarded_releases(&scene).await?;
    restart_on(&scene).await?;
    overrides_and_claims(&scene).await?;
    started_and_held(&scene).await?;
    barriers(&scene).await?;
    reset_half_way(&scene, &port).await?;

    install::set_controller_running(&lab, &api, false).await?;
    let yaml = serde_saphyr::to_string(&Recording::take(&scene).await?.with_logs(&scene).await?)?;
    let heading = "# Written by `cargo lab record`. Never edit it: every later version must take this over.";
    Ok(std::fs::write(file, format!("{heading}\n{yaml}"))?)
}

async fn made_stream(t: &Scene) -> Result<()> {
    let spec = json!({"routingKeys": ["eu", "us", "a.pac"], "retention": {"maxAge": "7d"}, "deletionPolicy": "delete"});
    t.orders(spec).await?;
    t.broker.delete(&["queues", "%", "orders-us"]).await?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-us").await?;
    t.ready(STREAM, "orders").await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await.map(drop)
}

async fn adopted_stream(t: &Scene) -> Result<()> {
    let exchange = json!({"type": "direct", "durable": true, "arguments": {"x-super-stream": true}});
    t.broker.put(&["exchanges", "%", "legacy"], exchange).await?;
    for order in 0..2 {
        let partition = format!("legacy-{order}");
        let stream = json!({"durable": true, "arguments": {"x-queue-type": "stream"}});
        t.broker.put(&["queues", "%", &partition], stream).await?;
        let binding =
            json!({"routing_key": order.to_string(), "arguments": {"x-stream-partition-order": order}});
        t.broker.call(Method::POST, &["bindings", "%", "e", "legacy", "q", &partition], binding).await?;
    }
    t.stream("legacy", json!({"partitions": 2, "adopt": true, "retention": {"maxLengthBytes": "1Gi"}}))
        .await?;
    t.says(STREAM, "legacy", "RetentionApplied=True/PolicyInForce", "").await.map(drop)
}

async fn finished_releases(t: &Scene) -> Result<()> {
    let per_partition = json!({
        "consumerPodSpec": {"perRoutingKey": {"us": simulated("us:1")}},
        "podMetadata": {"labels": {"team": "pay"}, "annotations": {"note": "a & b <é>"}},
        "service": {"ports": [{"port": 80}]},
    });
    let balanced = json!({
        "superStreamReference": {"name": "legacy"},
        "assignment": "Balanced",
        "autoscaling": {"minReplicas": 2, "maxReplicas": 2},
    });
    for (name, spec) in [("finished", per_partition), ("balanced", balanced)] {
        t.running(name, spec).await?;
        t.set_image(name, "app:2").await?;
        t.settled(name).await?;
    }
    Ok(())
}

/// `halfway` has one pod updated, one in flight and one to go. `queued` waits for its turn.
async fn group_half_way(t: &Scene) -> Result<()> {
    let spec = json!({"updateStrategy": {"progressDeadlineSeconds": NEVER_SECONDS}});
    for name in ["halfway", "queued"] {
        t.running(name, spec.clone()).await?;
        t.annotate(CONSUMER, name, "update-sync-group", Some("payments")).await?;
    }
    t.set_image("halfway", "unready:2").await?;
    is_moved(t, "halfway", 0).await?;
    t.set_state("halfway-0", "ready").await?;
    is_moved(t, "halfway", 1).await?;
    t.says(CONSUMER, "halfway", "Reconciling=True/Updating", "halfway-1 (orders-us) is not Ready on").await?;
    t.set_image("queued", "app:2").await?;
    t.says(CONSUMER, "queued", "Reconciling=True/WaitingForUpdateGroup", "").await.map(drop)
}

/// Waits until this pod has the image `unready:2`.
pub async fn is_moved(t: &Scene, consumer: &str, number: usize) -> Result<()> {
    let name = format!("{consumer}-{number}");
    t.pods_when(consumer, |pods| pods.get(&name).is_some_and(|pod| image(pod) == "unready:2")).await.map(drop)
}

/// `canary` holds at its canary, `promoted` went past one, `paused` has moved one pod, and `reverted` was rolled back.
async fn guarded_releases(t: &Scene) -> Result<()> {
    let strategy = |fields: Value| json!({"updateStrategy": merged(json!({"progressDeadlineSeconds": NEVER_SECONDS}), &fields)});
    for name in ["canary", "promoted"] {
        t.running(name, strategy(json!({"canary": {"routingKeys": ["us"], "holdSeconds": NEVER_SECONDS}})))
            .await?;
        t.set_image(name, "app:2").await?;
        t.says(CONSUMER, name, "Reconciling=True/CanaryHolding", "is available").await?;
    }
    let holding = t.api.get(CONSUMER, "promoted").await?;
    let release = text(&holding, "/status/updateProgress/release");
    t.annotate(CONSUMER, "promoted", "weir.dev/promote", Some(release)).await?;
    t.settled("promoted").await?;

    t.running("paused", strategy(json!({}))).await?;
    t.set_image("paused", "unready:2").await?;
    is_moved(t, "paused", 0).await?;
    t.edit(CONSUMER, "paused", strategy(json!({"paused": true}))).await?;
    t.says(CONSUMER, "paused", "Reconciling=True/Paused", "").await?;
    t.set_state("paused-0", "ready").await?;
    t.when(CONSUMER, "paused", |it| it["status"]["readyReplicas"] == 3).await?;

    t.running("reverted", strategy(json!({"onFailure": "Rollback"}))).await?;
    t.set_image("reverted", "crashing:2").await?;
    t.says(CONSUMER, "reverted", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
    t.edit(CONSUMER, "reverted", strategy(json!({"progressDeadlineSeconds": 1}))).await?;
    t.says(CONSUMER, "reverted", "Stalled=True/RolledBack", "every pod is back").await.map(drop)
}

async fn restart_on(t: &Scene) -> Result<()> {
    t.api.create(SECRET, "login", json!({"stringData": {"password": "first"}})).await?;
    t.api.create(CONFIG_MAP, "fees", json!({"data": {"eu": "1"}, "binaryData": {"logo": "AP8="}})).await?;
    t.running("configured", json!({"restartOn": {"secrets": ["login"], "configMaps": ["fees"]}}))
        .await
        .map(drop)
}

async fn overrides_and_claims(t: &Scene) -> Result<()> {
    let patch = json!({"containers": [{"name": "app", "resources": {"limits": {"memory": "64Mi"}}}]});
    let disk = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    let spec = json!({
        "consumerPodSpec": {
            // No volume backs the claims, so the scheduler would place no pod.
            "default": {"nodeName": format!("sim-{SHARED_POOL}-a1")},
            "overrides": [{"routingKeys": ["us"], "patch": patch}],
        },
        "volumeClaimTemplates": [{"metadata": {"name": "state"}, "spec": disk}],
    });
    t.running("stateful", spec).await.map(drop)
}

/// `started` has had its start stored on each partition of a reserved stream, and then the key `eu` suspended.
async fn started_and_held(t: &Scene) -> Result<()> {
    t.stream("reserved", json!({"routingKeys": ["eu", "us", "apac"], "reserveFirstOffsets": true})).await?;
    t.ready(STREAM, "reserved").await?;
    for partition in ["reserved-eu", "reserved-us"] {
        t.publish(partition, 10, 1).await?;
    }
    let spec = json!({"consumerName": "started", "startFrom": "First"});
    t.running("started", merged(spec, &reads("reserved"))).await?;
    t.when(CONSUMER, "started", |it| it["status"]["partitionsWithOffsets"] == "0-2").await?;
    t.edit(CONSUMER, "started", json!({"suspendedRoutingKeys": ["eu"]})).await?;
    t.settled("started").await.map(drop)
}

/// `grown` has doubled three times. `ordered` has passed the first barrier and not the second. The third is open.
async fn barriers(t: &Scene) -> Result<()> {
    t.stream("grown", json!({"partitions": 1, "growth": "Ordered"})).await?;
    t.running("ordered", merged(json!({"consumerName": "ordered"}), &reads("grown"))).await?;
    for (growths, partitions) in [(1, 2), (2, 4)] {
        t.publish("grown-0", 5, 1).await?;
        t.edit(STREAM, "grown", json!({"partitions": partitions})).await?;
        t.says(STREAM, "grown", "Reconciling=True/WaitingForProducers", "").await?;
        t.annotate(STREAM, "grown", "weir.dev/producers-restarted", Some(&partitions.to_string())).await?;
        t.when(STREAM, "grown", |it| it["status"]["barriers"][growths - 1]["lastOffsets"].is_array()).await?;
    }
    t.store("ordered", "grown-0", [4]).await?;
    t.edit(STREAM, "grown", json!({"partitions": 8})).await?;
    t.when(STREAM, "grown", |it| items(&it["status"]["barriers"]).len() == 3).await?;
    t.when(CONSUMER, "ordered", |it| it["status"]["heldPartitions"] == "2,4-7").await?;
    t.when(CONSUMER, "ordered", |it| it["status"]["readyReplicas"] == 3).await.map(drop)
}

/// The reset `done` is complete. The reset `half` has stored on `eu`, and not on `us`. Neither touches `apac`.
async fn reset_half_way(t: &Scene, port: &StreamPort) -> Result<()> {
    t.store("resetting", "reserved-eu", [3]).await?;
    t.store("resetting", "reserved-us", [5]).await?;
    t.running("resetting", merged(json!({"consumerName": "resetting"}), &reads("reserved"))).await?;
    let reset = async |name: &str, keys: &[&str], to: Value| {
        let spec = json!({"consumerReference": {"name": "resetting"}, "routingKeys": keys, "to": to});
        let expires_at = format!("{:.0}", Timestamp::now() + SignedDuration::from_mins(10));
        t.api.create(RESET, name, json!({"spec": merged(spec, &json!({"expiresAt": expires_at}))})).await
    };
    reset("done", &["eu"], json!({"offset": 6})).await?;
    t.says(RESET, "done", "Complete=True/OffsetsReset", "").await?;
    t.settled("resetting").await?;

    port.set(Mode::Drop("reserved-us"));
    reset("half", &["eu", "us"], json!({"position": "End"})).await?;
    eventually("the first store", async || {
        ensure!(stored_offsets(t, "reserved-eu").await?.get("resetting") == Some(&11));
        Ok(())
    })
    .await
}

fn reads(stream: &str) -> Value {
    json!({"superStreamReference": {"name": stream}})
}
