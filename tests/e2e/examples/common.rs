//! What the tests of this folder share.

use weir_lab::{
    consumed::{Consumed, Line},
    environment::{
        broker::{Broker, PASSWORD, USER},
        install::objects,
    },
    programs::Program,
    sidecar::tls_login,
};

use crate::support::prelude::*;

pub(crate) const CAUGHT_UP: &str = "Advancing=True/CaughtUp";
/// The names of each example's manifests.
pub(crate) const PER_PARTITION: &str = "per-partition";
pub(crate) const BALANCED: &str = "balanced";

/// The Secrets that the examples' manifests name. That of `delivery` leads to the TLS port.
pub(crate) async fn create_login(t: &Scene, broker: &Broker) -> Result<()> {
    let variables = json!({
        "RABBITMQ_HOST": broker.host,
        "RABBITMQ_STREAM_PORT": broker.stream_port.to_string(),
        "RABBITMQ_USERNAME": USER,
        "RABBITMQ_PASSWORD": PASSWORD,
    });
    t.api.create(SECRET, "stream-login", json!({"stringData": tls_login(broker)?})).await?;
    t.api.create(SECRET, "broker-login", json!({"stringData": variables})).await.map(drop)
}

/// The spec in an example's manifest, with these variables, and without the settings by which Weir would cover for it.
pub(crate) fn spec(program: Program, assignment: &str, variables: &[(&str, &str)]) -> Result<Value> {
    let example = if program == Program::Spring { Program::Java } else { program };
    let manifest = std::fs::read_to_string(example.source().join(format!("manifests/{assignment}.yaml")))?;
    let mut spec = objects(&manifest)?[0]["spec"].take();
    let pod = &mut spec["consumerPodSpec"]["default"];
    program.install(pod);
    pod["containers"][0]["env"] =
        variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    Ok(merged(
        spec,
        &json!({"startFrom": "Program", "progress": null, "updateStrategy": {"minReadySeconds": 0}}),
    ))
}

/// Releases `spec` to the consumer `app` while messages flow, from `first` on. Returns what the pods have printed, once
/// that holds every message.
pub(crate) async fn release_under_traffic(
    t: &Scene,
    consumed: &Consumed,
    first: u64,
    spec: Value,
) -> Result<Vec<Line>> {
    let (old, is_over) = (t.pods("app").await?, std::cell::Cell::new(false));
    let release = async {
        t.edit(CONSUMER, "app", spec).await?;
        for pod in old.values() {
            t.successor(pod).await?;
        }
        t.settled("app").await?;
        is_over.set(true);
        Ok(())
    };
    let traffic = async {
        let mut next = first;
        while !is_over.get() {
            messages::publish(&t.broker, "orders", next..next + 20).await?;
            next += 20;
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
        anyhow::Ok(next)
    };
    consumed.all_of(tokio::try_join!(release, traffic)?.1).await
}
