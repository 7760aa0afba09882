//! Objects and clients that are as large as they can be.

use std::{sync::Arc, time::Duration};

use axum::body::Bytes;
use futures::{StreamExt, future::join_all, stream};
use tokio::sync::Semaphore;

use crate::{
    admission::webhook::{Webhook, good_review, review},
    consumers::common::images,
    support::{controller::Controller, prelude::*},
};

cases! {
    OwnController: [a_consumer_too_large_for_its_status_is_denied_or_reported],
    PairWithOwnController: [#[slow] the_webhook_judges_188000_nested_values_in_little_memory],
    AloneWithOwnController: [
        #[slow] a_consumer_of_139000_nested_values_runs_in_little_memory,
        #[slow] many_pods_of_one_large_spec_are_read_in_little_memory,
        #[slow] thousands_of_stalled_bodies_fit_the_webhooks_memory,
    ],
}

/// A quarter of the shipped limit, for a debug build.
const MAX_MIB: f64 = 128.0;

/// A pod spec with about this many blocks of one field each, in a field that Kubernetes does not know.
fn bulky(blocks: usize) -> Value {
    let nested = (0..50).fold(json!(0), |inner, _| json!({"a": inner}));
    json!({"consumerPodSpec": {"default": merged(simulated("app:1"), &json!({"future": vec![nested; blocks / 50]}))}})
}

async fn a_consumer_of_139000_nested_values_runs_in_little_memory(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.orders(json!({})).await?;
    t.running("app", bulky(139_000)).await?;
    t.set_image("app", "app:2").await?;
    // The whole release takes nearly as long as one wait may last, so the first wait ends halfway.
    let halfway = "stopped app-1 for the update: spec.containers[0].image has changed";
    t.announces("app", "Normal/PodStopped", halfway).await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);
    let saved = t.api.list(REVISION, "").await?.pop().context("no revision")?;
    assert!(saved["data"]["default"]["future"] == bulky(139_000)["consumerPodSpec"]["default"]["future"]);
    println!("{} MiB", controller.peak_memory()?);
    assert!(controller.peak_memory()? < MAX_MIB, "{} MiB", controller.peak_memory()?);
    Ok(())
}

async fn many_pods_of_one_large_spec_are_read_in_little_memory(t: &Scene) -> Result<()> {
    let first = Controller::start(t, &[])?;
    t.orders(json!({})).await?;
    // No scheduler has this name, so the pods only take up room.
    let pod = json!({"containers": [{"name": "app", "image": "app:1", "args": ["x".repeat(900_000)]}], "schedulerName": "none"});
    t.consumer(
        "app",
        json!({"assignment": "Balanced", "replicas": 100, "consumerPodSpec": {"default": pod}}),
    )
    .await?;
    t.when(CONSUMER, "app", |it| it["status"]["replicas"] == 100).await?;
    first.kill().await?;

    // The next leader lists them for its cache, and again before it stops one.
    let second = Controller::start(t, &[])?;
    t.edit(CONSUMER, "app", json!({"replicas": 99})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["replicas"] == 99).await?;
    println!("{} MiB", second.peak_memory()?);
    assert!(second.peak_memory()? < 1.5 * MAX_MIB, "{} MiB", second.peak_memory()?);
    t.edit(CONSUMER, "app", json!({"replicas": 0})).await?;
    t.when(CONSUMER, "app", |it| it["status"]["replicas"] == 0).await.map(drop)
}

async fn the_webhook_judges_188000_nested_values_in_little_memory(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &[]).await?;
    let spec = merged(bulky(188_000), &json!({"superStreamReference": {"name": "orders"}}));
    let create = review(CONSUMER, spec);
    let mut update = create.clone();
    update["request"]["operation"] = json!("UPDATE");
    update["request"]["oldObject"] = create["request"]["object"].clone();
    update["request"]["object"]["spec"]["suspend"] = json!(true);

    // It is over the limit for a new object, and stays valid as a stored one.
    let denied = webhook.ask("/validate", &create).await?;
    assert_holds(text(&denied, "/status/message"), "leave etcd no room for the status");
    for answer in join_all(["/mutate", "/validate", "/validate"].map(|path| webhook.ask(path, &update))).await
    {
        assert_eq!(answer?["allowed"], true);
    }
    let outside = review(CONSUMER, json!({"future": bulky(188_000)}));
    assert_holds(
        text(&webhook.ask("/validate", &outside).await?, "/status/message"),
        "outside its pod specs",
    );
    println!("{} MiB", webhook.memory("VmHWM")?);
    assert!(webhook.memory("VmHWM")? < MAX_MIB, "{} MiB", webhook.memory("VmHWM")?);
    Ok(())
}

async fn thousands_of_stalled_bodies_fit_the_webhooks_memory(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &[]).await?;
    let most_of_a_body = Bytes::from(vec![b' '; 255_000]);
    // On a slow machine, thousands of handshakes at once would all time out, and no body would be sent.
    let (handshakes, mut clients) = (Arc::new(Semaphore::new(16)), Vec::new());
    for _ in 0..2200 {
        let (handshake, bytes) = (handshakes.clone().acquire_owned().await?, most_of_a_body.clone());
        let body = stream::once(async {
            drop(handshake);
            anyhow::Ok(bytes)
        });
        let request = webhook
            .post("/mutate")
            .header("content-type", "application/json")
            .header("content-length", 255_001)
            .body(reqwest::Body::wrap_stream(body.chain(stream::pending())));
        clients.push(tokio::spawn(request.timeout(Duration::from_secs(60)).send()));
    }
    assert_eq!(
        eventually("an answer", async || webhook.ask("/mutate", &good_review()).await).await?["allowed"],
        true
    );
    let mut answers = Vec::new();
    for client in clients {
        // A client that is still sending may see its connection closed in place of the answer.
        answers.extend(client.await?.ok().map(|response| response.status().as_u16()));
    }
    assert!(answers.contains(&408) && answers.iter().all(|code| [408, 503].contains(code)), "{answers:?}");
    println!("{} MiB", webhook.memory("VmHWM")?);
    assert!(webhook.memory("VmHWM")? < 2.0 * MAX_MIB, "{} MiB", webhook.memory("VmHWM")?);
    Ok(())
}

async fn a_consumer_too_large_for_its_status_is_denied_or_reported(t: &Scene) -> Result<()> {
    let padded = |bytes: usize| json!({"consumerPodSpec": {"default": {"future": "x".repeat(bytes)}}});
    assert_holds(
        format!("{:#}", t.consumer("app", padded(1_400_000)).await.unwrap_err()),
        "leave etcd no room for the status",
    );

    // Metadata never reaches the webhook, so it can fill the rest.
    t.consumer("app", padded(1_000_000)).await?;
    let labels = Value::from_iter((0..2900).map(|index| (format!("{index:060}"), "v".repeat(63))));
    t.api.patch(CONSUMER, "app", json!({"metadata": {"labels": labels}})).await?;
    let (mut fits, mut is_too_much) = (0, 250_000);
    while is_too_much - fits > 100 {
        let bytes = (fits + is_too_much) / 2;
        match t.annotate(CONSUMER, "app", "padding", Some(&"x".repeat(bytes))).await {
            Ok(_) => fits = bytes,
            Err(_) => is_too_much = bytes,
        }
    }
    assert!(fits > 0 && is_too_much < 250_000, "{fits}");

    let controller = Controller::start(t, &[])?;
    t.announces(
        "app",
        "Warning/CallFailed",
        "cannot write the status, and keeps trying: etcdserver: request is too large",
    )
    .await?;
    eventually("the metric", async || {
        controller.metric(&["weir_consumer_stalled", "CallFailed"]).await?.context("none")
    })
    .await
    .map(drop)
}
