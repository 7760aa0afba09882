//! Has the Weir of this checkout write one of everything that it stores.

use std::path::Path;

use anyhow::Result;
use axum::http::Method;
use serde_json::json;

use super::recording::Recording;
use crate::{
    api::{CONSUMER, STREAM},
    lab::{Lab, simulator},
    scene::{SHARED_POOL, Scene, image, simulated},
};

pub async fn record(lab: Lab, file: &Path) -> Result<()> {
    let api = lab.api().await?;
    for zone in ["a", "b", "c"] {
        simulator::add_node(&api, SHARED_POOL, zone, 1, true).await?;
    }
    let version = file.file_stem().unwrap_or_default().to_string_lossy();
    let scene = Scene::new(&lab, &format!("upgrade-{version}")).await?;
    made_stream(&scene).await?;
    adopted_stream(&scene).await?;
    finished_releases(&scene).await?;
    group_half_way(&scene).await?;

    let yaml = serde_saphyr::to_string(&Recording::take(&scene).await?)?;
    let heading = "# Written by `cargo lab record`. Never edit it: every later version must take this over.";
    Ok(std::fs::write(file, format!("{heading}\n{yaml}"))?)
}

async fn made_stream(t: &Scene) -> Result<()> {
    let spec = json!({"routingKeys": ["eu", "us", "a.pac"], "retention": {"maxAge": "7d"}, "deletionPolicy": "delete"});
    t.orders(spec).await?;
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
    // The recording is replayed years later, and its release must not be overdue by then.
    let spec = json!({"updateStrategy": {"progressDeadlineSeconds": i32::MAX}});
    for name in ["halfway", "queued"] {
        t.running(name, spec.clone()).await?;
        t.annotate(CONSUMER, name, "update-sync-group", Some("payments")).await?;
    }
    let is_moved = async |name: &str| {
        t.pods_when("halfway", |pods| pods.get(name).is_some_and(|pod| image(pod) == "unready:2")).await
    };
    t.set_image("halfway", "unready:2").await?;
    is_moved("halfway-0").await?;
    t.set_state("halfway-0", "ready").await?;
    is_moved("halfway-1").await?;
    t.says(CONSUMER, "halfway", "Reconciling=True/Updating", "halfway-1 (orders-us) is not Ready on").await?;
    t.set_image("queued", "app:2").await?;
    t.says(CONSUMER, "queued", "Reconciling=True/WaitingForUpdateGroup", "").await.map(drop)
}
