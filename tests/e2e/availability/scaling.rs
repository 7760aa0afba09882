//! Balanced consumers, as they grow and shrink.

use std::{cell::Cell, collections::BTreeSet};

use axum::http::Method;
use weir_lab::consumed::Consumed;

use super::common::{balanced, pool, scale};
use crate::{
    consumers::common::{counts, images, renewed, watched},
    support::prelude::*,
};

cases! {
    Shared: [
        #[real] scaling_and_growth_lose_no_message,
        pods_fill_zones_before_nodes_and_leave_evenly,
        scale_in_takes_unready_and_then_outdated_pods_first,
        only_a_balanced_consumer_can_be_scaled,
        growth_of_the_stream_renews_the_pods,
        the_autoscaler_follows_load_within_the_partitions,
    ],
}

/// How many zones and how many nodes the pods are on.
fn spread(pods: &Pods) -> (usize, usize) {
    let nodes: BTreeSet<&str> = pods.values().map(|pod| text(pod, "/spec/nodeName")).collect();
    (BTreeSet::from_iter(nodes.iter().map(|node| node.trim_end_matches(char::is_numeric))).len(), nodes.len())
}

async fn pods_fill_zones_before_nodes_and_leave_evenly(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.running("app", merged(pool(t, "zones", 2).await?, &balanced(2))).await?;
    for (replicas, expected) in [(2, (2, 2)), (3, (3, 3)), (4, (3, 4)), (5, (3, 5)), (6, (3, 6)), (3, (3, 3))]
    {
        assert_eq!(spread(&scale(t, "app", replicas).await?), expected, "{replicas} pods");
    }
    scale(t, "app", 6).await?;
    // With all six moving at once, the numbers no longer tell the zones.
    t.edit(
        CONSUMER,
        "app",
        json!({"updateStrategy": {"maxUnavailable": "100%"}, "podMetadata": {"labels": {"v": "2"}}}),
    )
    .await?;
    assert_eq!(spread(&t.settled("app").await?).0, 3);
    assert_eq!(spread(&scale(t, "app", 3).await?), (3, 3));
    Ok(())
}

async fn scale_in_takes_unready_and_then_outdated_pods_first(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.running("app", merged(balanced(2), &json!({"updateStrategy": {"type": "OnDelete"}}))).await?;
    t.set_image("app", "app:2").await?;
    assert_eq!(images(&scale(t, "app", 5).await?), ["app:1", "app:1", "app:2", "app:2", "app:2"]);
    t.set_state("app-2", "unready").await?;
    counts(t, "app", 4, 3).await?;
    assert_eq!(Vec::from_iter(scale(t, "app", 4).await?.keys()), ["app-0", "app-1", "app-3", "app-4"]);
    assert_eq!(Vec::from_iter(scale(t, "app", 2).await?.keys()), ["app-3", "app-4"]);
    Ok(())
}

async fn only_a_balanced_consumer_can_be_scaled(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.consumer("fixed", json!({})).await?;
    let refusal =
        kubectl(["scale", "--namespace", t.namespace(), "ssc/fixed", "--replicas=2"]).attempt("").await?;
    assert_holds(refusal.stderr, "a PerPartition consumer has one pod per partition: add partitions");

    t.running("app", json!({"assignment": "Balanced"})).await?;
    let path = format!("{}/app/scale", t.api.path(CONSUMER));
    for (count, words) in [(-1, "non-negative"), (1001, "write a count from 0 to 1000")] {
        assert_holds(
            t.api
                .call(Method::PATCH, &path, &json!({"spec": {"replicas": count}}))
                .await
                .unwrap_err()
                .to_string(),
            words,
        );
    }
    let pods = scale(t, "app", 3).await?;
    assert_eq!(
        t.api.get(CONSUMER, "app/scale").await?["status"],
        json!({"replicas": 3, "selector": "weir.dev/consumer=app"})
    );
    let variables = items(&pods["app-2"]["spec"]["containers"][0]["env"]).iter().map(|it| text(it, "/name"));
    assert_eq!(
        Vec::from_iter(variables),
        ["SUPER_STREAM", "SUPER_STREAM_VHOST", "SUPER_STREAM_CONSUMER_NAME"]
    );

    t.api.call(Method::PATCH, &path, &json!({"spec": {"replicas": 0}})).await?;
    t.says(CONSUMER, "app", "Ready=False/PartitionsUnread", "replicas is 0").await?;
    t.pods_when("app", Pods::is_empty).await.map(drop)
}

async fn growth_of_the_stream_renews_the_pods(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let before = watched(t, "app", 1, balanced(3)).await?;
    t.running("manual", merged(balanced(2), &json!({"updateStrategy": {"type": "OnDelete"}}))).await?;
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    t.pods_when("app", |pods| renewed(&before, pods).len() == 3).await?;
    t.says(CONSUMER, "manual", "Ready=False/PartitionsUnread", "delete one to renew it").await?;
    t.delete_pod("manual-0").await?;
    t.ready(CONSUMER, "manual").await.map(drop)
}

async fn the_autoscaler_follows_load_within_the_partitions(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 4})).await?;
    let container = json!({"name": "app", "image": "app:1", "resources": {"requests": {"cpu": "100m"}}});
    let spec = json!({
        "superStreamReference": {"name": "orders"},
        "consumerPodSpec": {"default": merged(simulated(""), &json!({"containers": [container]}))},
        "assignment": "Balanced",
        "replicas": 2,
        "autoscaling": {"minReplicas": 1, "maxReplicas": 10, "resourceUtilization": 50},
    });
    let apply = async || {
        let manifest = CONSUMER.named("app", json!({"spec": spec})).to_string();
        kubectl(["apply", "--namespace", t.namespace(), "--filename=-"]).attempt(manifest).await
    };
    let under_load = async |millicores: &str, replicas: usize| {
        t.api
            .cluster()
            .patch(
                NAMESPACE,
                t.namespace(),
                json!({"metadata": {"annotations": {"lab.weir.dev/load": millicores}}}),
            )
            .await?;
        t.when(CONSUMER, "app", |it| {
            it["spec"]["replicas"] == replicas && it["status"]["readyReplicas"] == replicas
        })
        .await
    };
    apply().await?;
    under_load("5000", 4).await?;
    assert_eq!(t.api.get(AUTOSCALER, "app").await?["spec"]["maxReplicas"], 4);

    let generation = t.api.get(CONSUMER, "app").await?["metadata"]["generation"].take();
    assert_holds(apply().await?.stderr, "2 is ignored while autoscaling is on, and 4 is kept");
    assert_eq!(t.api.get(CONSUMER, "app").await?["metadata"]["generation"], generation);
    under_load("10", 1).await.map(drop)
}

async fn scaling_and_growth_lose_no_message(t: &Scene) -> Result<()> {
    let (consumed, sent, is_done) =
        (Consumed::follow(&t.lab, t.namespace(), "app"), Cell::new(0), Cell::new(false));
    t.orders(json!({"partitions": 4})).await?;
    let flow = async {
        while !is_done.get() {
            messages::publish(&t.broker, "orders", sent.get()..sent.get() + 100).await?;
            sent.set(sent.get() + 100);
            // Keeps the flow to what the pods can handle.
            consumed.all_of(sent.get().saturating_sub(300)).await?;
        }
        anyhow::Ok(())
    };
    let one_reader_each = async |pods: usize, partitions: usize| {
        eventually("one active reader on each partition", async || {
            let rows = t.broker.get(&["stream", "consumers", "%"]).await?;
            let active: Vec<&str> = items(&rows)
                .iter()
                .filter(|row| row["active"] == true)
                .map(|row| text(row, "/queue/name"))
                .collect();
            ensure!(
                (items(&rows).len(), active.len(), BTreeSet::from_iter(&active).len())
                    == (pods * partitions, partitions, partitions),
                "{active:?}"
            );
            Ok(())
        })
        .await
    };
    let changes = async {
        t.running("app", merged(t.example(&[("WORK_MILLISECONDS", "5")]), &balanced(2))).await?;
        for replicas in [2, 4, 1] {
            scale(t, "app", replicas).await?;
            one_reader_each(replicas, 4).await?;
            t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
        }
        eventually("an event for each pod, as they leave one at a time", async || {
            let stops = t.occurrences("app", "PodStopped").await?;
            (stops == 3).then_some(()).with_context(|| format!("there are {stops}"))
        })
        .await?;
        t.edit(STREAM, "orders", json!({"partitions": 6})).await?;
        one_reader_each(1, 6).await?;
        t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
        is_done.set(true);
        Ok(())
    };
    tokio::try_join!(flow, changes)?;
    messages::publish(&t.broker, "orders", sent.get()..sent.get() + 100).await?;
    let lines = consumed.all_of(sent.get() + 100).await?;
    assert_eq!(BTreeSet::from_iter(lines.iter().map(|line| &line.partition)).len(), 6);
    assert!(BTreeSet::from_iter(lines.iter().map(|line| line.run)).len() >= 4);
    Ok(())
}
