//! Releases of real programs, judged by what they do with real messages.

use std::time::Duration;

use futures::future::try_join_all;
use weir_lab::{consumed::Consumed, flow::Flow};

use crate::{
    consumers::common::{renewed, watched},
    support::{controller::Controller, prelude::*},
};

cases! {
    Shared: [
        #[slow] #[real] three_bad_images_reach_one_partition_and_are_rolled_back,
        #[slow] #[real] three_bad_images_reach_one_balanced_pod_and_are_rolled_back,
        #[real] a_good_release_ends_on_a_busy_stream,
        #[slow] #[real] a_good_release_ends_on_a_quiet_stream,
    ],
    OwnController: [#[real] a_release_does_not_wait_for_the_poll],
}

fn per_partition() -> Value {
    json!({})
}

fn balanced() -> Value {
    json!({"assignment": "Balanced", "replicas": 2})
}

/// Tells the story while messages flow, and then checks that each of the consumers has handled them all.
async fn while_flowing(t: &Scene, consumers: &[&str], story: impl Future<Output = Result<()>>) -> Result<()> {
    let (flow, logs) = (
        Flow::default(),
        Vec::from_iter(consumers.iter().map(|it| Consumed::follow(&t.lab, t.namespace(), it))),
    );
    tokio::select! {
        told = story => told?,
        failed = flow.run(t, "orders", 20, Duration::from_millis(500)) => return Err(failed),
    }
    let confirmed = flow.confirmed();
    ensure!(confirmed.len() >= 200, "only {} messages flowed", confirmed.len());
    for (log, consumer) in logs.iter().zip(consumers) {
        log.each_of(&confirmed).await.with_context(|| format!("{consumer} lacks messages"))?;
    }
    Ok(())
}

async fn start(t: &Scene, name: &str, assignment: &Value, strategy: Value) -> Result<Pods> {
    // A test's consumers have the same pod specs, so one that is late would look like another's successor.
    let own =
        json!({"startFrom": "First", "consumerPodSpec": {"default": {"terminationGracePeriodSeconds": 3}}});
    let pods = watched(t, name, 1, merged(merged(t.example(&[]), &own), assignment)).await?;
    t.says(CONSUMER, name, "Consuming=True/AllPartitionsRead", "").await?;
    t.when(CONSUMER, name, |it| it["status"]["hasStored"] == true).await?;
    t.edit(CONSUMER, name, json!({"updateStrategy": strategy})).await.map(|_| pods)
}

async fn three_bad_images(t: &Scene, assignment: Value) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    let exits = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sleep", "3"]});
    let no_progress = "has neither caught up nor moved the stored offset";
    let images = [
        ("exits", json!({"consumerPodSpec": {"default": {"containers": [exits]}}}), None, "exits-"),
        ("hangs", t.example(&[("WORK_MILLISECONDS", "9999999")]), Some(true), no_progress),
        ("throws", t.example(&[("ALWAYS_FAIL", "true")]), Some(true), no_progress),
    ];
    let release = async |(name, bad, waits, cause): &(&str, Value, Option<bool>, &str)| {
        let strategy = json!({"minReadySeconds": null, "waitForProgress": waits, "onFailure": "Rollback", "progressDeadlineSeconds": 45});
        let before = start(t, name, &assignment, strategy).await?;
        let revisions = t.api.list(REVISION, &format!("weir.dev/consumer={name}")).await?;
        t.edit(CONSUMER, name, bad.clone()).await?;
        t.says(CONSUMER, name, "Stalled=True/RolledBack", cause).await?;
        t.says(CONSUMER, name, "Stalled=True/RolledBack", "every pod is back on the last good spec").await?;
        t.announces(name, "Warning/RolledBack", cause).await?;
        let after = t.pods(name).await?;
        assert_eq!(renewed(&before, &after).len(), 1, "{name}");
        let programs = |pods: &Pods| {
            Value::from_iter(pods.values().map(|pod| pod["spec"]["containers"][0]["env"].clone()))
        };
        assert_eq!(programs(&after), programs(&before));
        assert_eq!(
            (revisions.len(), &revisions),
            (1, &t.api.list(REVISION, &format!("weir.dev/consumer={name}")).await?)
        );
        anyhow::Ok(())
    };
    while_flowing(t, &["exits", "hangs", "throws"], async {
        try_join_all(images.iter().map(release)).await.map(drop)
    })
    .await
}

async fn three_bad_images_reach_one_partition_and_are_rolled_back(t: &Scene) -> Result<()> {
    three_bad_images(t, per_partition()).await
}

async fn three_bad_images_reach_one_balanced_pod_and_are_rolled_back(t: &Scene) -> Result<()> {
    three_bad_images(t, balanced()).await
}

async fn good_releases(t: &Scene) -> Result<()> {
    let release = async |name: &str, assignment: Value| {
        let strategy = json!({"minReadySeconds": null, "waitForProgress": true, "onFailure": "Rollback"});
        let before = start(t, name, &assignment, strategy).await?;
        t.edit(CONSUMER, name, t.example(&[("WORK_MILLISECONDS", "1")])).await?;
        t.pods_when(name, |pods| renewed(&before, pods).len() == 2).await?;
        assert_eq!(renewed(&before, &t.settled(name).await?).len(), 2);
        anyhow::Ok(())
    };
    tokio::try_join!(release("each", per_partition()), release("shared", balanced())).map(drop)
}

async fn a_good_release_ends_on_a_busy_stream(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    while_flowing(t, &["each", "shared"], good_releases(t)).await
}

async fn a_good_release_ends_on_a_quiet_stream(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    messages::publish(&t.broker, "orders", 0..20).await?;
    good_releases(t).await
}

/// The first poll comes with the consumer, and the second long after the test has given up.
async fn a_release_does_not_wait_for_the_poll(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--poll-interval=1h"])?;
    t.orders(json!({"partitions": 2})).await?;
    let (before, flow) = (t.running("app", t.example(&[])).await?, Flow::default());
    let waits = json!({"updateStrategy": {"waitForProgress": true}});
    t.edit(CONSUMER, "app", merged(t.example(&[("VERSION", "2")]), &waits)).await?;
    tokio::select! {
        after = t.settled("app") => assert_eq!(renewed(&before, &after?).len(), 2),
        failed = flow.run(t, "orders", 20, Duration::from_millis(200)) => return Err(failed),
    }
    Ok(())
}
