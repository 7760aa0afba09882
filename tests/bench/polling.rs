//! What polling costs the controller while lag moves in every vhost.
//!
//! The broker is a stand-in, as 900 real vhosts with traffic would take both cores from what is measured.

use std::time::Duration;

use anyhow::Result;
use axum::{Json, Router, routing::get};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use weir_lab::{
    api::{CONSUMER, SECRET},
    environment::install::connection_secret,
    process_facts::processor_time,
    scene::Scene,
};

use crate::bench::Bench;

/// A whole resync.
const SPAN: Duration = Duration::from_secs(60);

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let (t, pid) = (Scene::new(&bench.lab, "polling").await?, bench.restart_controller().await?);
    t.api
        .create(SECRET, "stand-in", connection_secret(&listener.local_addr()?.to_string(), "a", "b"))
        .await?;
    tokio::spawn(axum::serve(listener, stand_in()).into_future());
    for (from, vhosts) in [(0, 30), (30, 300), (300, 900)] {
        stream::iter(from..vhosts)
            .map(|index| add_vhost(&t, index))
            .buffer_unordered(8)
            .try_collect::<()>()
            .await?;
        let used = processor_time(pid)?;
        tokio::time::sleep(SPAN).await;
        println!("polling {vhosts} vhosts: {:.2} s of a core in a minute", processor_time(pid)? - used);
    }
    t.clear().await
}

async fn add_vhost(t: &Scene, index: usize) -> Result<()> {
    let name = format!("v{index}");
    let broker = json!({"connectionSecret": {"name": "stand-in"}});
    t.stream(&name, json!({"name": "s", "vhost": name, "partitions": 1, "adopt": true, "rabbitmqClusterReference": broker})).await?;
    let spec = json!({"superStreamReference": {"name": name}, "consumerName": "ours", "assignment": "Balanced", "replicas": 0});
    t.consumer(&name, spec).await?;
    t.when(CONSUMER, &name, |it| it["status"]["lag"].is_number()).await.map(drop)
}

/// Every vhost has the super stream `s`, with one reader whose lag differs at each poll.
fn stand_in() -> Router {
    let binding = json!({"destination": "s-0", "destination_type": "queue", "routing_key": "0", "arguments": {"x-stream-partition-order": 0}});
    let readers = || async {
        Json(
            json!([{"queue": {"name": "s-0"}, "properties": {"name": "ours"}, "offset_lag": fastrand::u32(100_000..105_000)}]),
        )
    };
    Router::new()
        .route("/api/queues/{vhost}", get(Json(json!([{"name": "s-0", "type": "stream", "arguments": {}}]))))
        .route(
            "/api/exchanges/{vhost}/s",
            get(Json(json!({"type": "direct", "durable": true, "arguments": {}}))),
        )
        .route("/api/exchanges/{vhost}/s/bindings/source", get(Json(json!([binding]))))
        .route("/api/stream/{vhost}/s-0/tracking", get(Json(json!({"offsets": {}}))))
        .route("/api/stream/connections/{vhost}", get(Json(json!([]))))
        .route("/api/stream/consumers/{vhost}", get(readers))
}
