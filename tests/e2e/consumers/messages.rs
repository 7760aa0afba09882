//! Real messages, through real pods.

use std::collections::HashMap;

use weir_lab::consumed::Consumed;

use super::common::{renewed, watched};
use crate::support::prelude::*;

cases! {
    Shared: [
        #[real] ten_thousand_messages_are_consumed_across_a_deleted_pod_and_a_release,
        #[real] variables_reach_the_program_exactly,
        #[slow] #[real] the_examples_read_a_list_of_partitions_that_their_client_cannot,
    ],
}

async fn ten_thousand_messages_are_consumed_across_a_deleted_pod_and_a_release(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    let partitions: Vec<String> =
        serde_json::from_value(t.orders(json!({})).await?["status"]["partitions"].take())?;
    messages::publish(&t.broker, "orders", 0..2000).await?;
    let before = watched(t, "app", 1, t.example(&[("WORK_MILLISECONDS", "2")])).await?;

    messages::publish(&t.broker, "orders", 2000..6000).await?;
    consumed.all_of(100).await?;
    t.successor(&t.delete_pod("app-1").await?).await?;
    messages::publish(&t.broker, "orders", 6000..8000).await?;
    t.edit(CONSUMER, "app", t.example(&[])).await?;
    messages::publish(&t.broker, "orders", 8000..10_000).await?;
    assert_eq!(renewed(&before, &t.settled("app").await?).len(), 3);

    // Every stop was a clean one, so each pod printed its partition whole, in order, and once.
    let mut by_pod = HashMap::<_, Vec<_>>::new();
    for line in consumed.all_of(10_000).await? {
        by_pod.entry(line.pod).or_default().push(line.body);
    }
    let stored = messages::read(&t.broker, &partitions, 10_000).await?;
    for (number, partition) in partitions.iter().enumerate() {
        assert!(by_pod[&format!("app-{number}")] == stored[partition], "{partition}");
    }
    Ok(())
}

async fn variables_reach_the_program_exactly(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["$(SUPER_STREAM) $$ é"]})).await?;
    let script = "echo \"$SUPER_STREAM_ROUTING_KEY|$OWN\"; trap exit TERM; sleep 9999 & wait";
    let own = json!({"name": "OWN", "value": "of $(SUPER_STREAM)"});
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", script], "env": [own]});
    t.running(
        "app",
        merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}})),
    )
    .await?;
    eventually("its output", async || {
        let output = kubectl(["logs", "--namespace", t.namespace(), "app-0"]).run().await?;
        ensure!(output == "$(SUPER_STREAM) $$ é|of orders\n", "{output}");
        Ok(())
    })
    .await
}

/// The list takes 10 KB, as it would with 850 short names.
async fn the_examples_read_a_list_of_partitions_that_their_client_cannot(t: &Scene) -> Result<()> {
    let (consumed, name) = (Consumed::follow(&t.lab, t.namespace(), "app"), "n".repeat(150));
    t.orders(json!({"name": name, "partitions": 64})).await?;
    t.running("app", merged(t.example(&[]), &json!({"assignment": "Balanced"}))).await?;
    let login = ["--host", t.lab.host(), "--username=guest", "--password=guest", "--vhost", &t.broker.vhost];
    command(&t.lab.binaries.producer, login).args(["--super-stream", &name, "--count=500"]).run().await?;

    let partitions =
        HashMap::<_, _>::from_iter(consumed.all_of(500).await?.into_iter().map(|it| (it.body, it.partition)));
    // The client's own hash must agree with the example's.
    t.stream("short", json!({"partitions": 64})).await?;
    t.ready(STREAM, "short").await?;
    messages::publish(&t.broker, "short", 0..10).await?;
    for (partition, bodies) in
        messages::read(&t.broker, &messages::partitions(&t.broker, "short").await?, 10).await?
    {
        assert!(
            bodies.iter().all(|body| partitions[body] == partition.replace("short", &name)),
            "{partition}"
        );
    }
    Ok(())
}
