//! The faults that are releases.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::stage::{CONSUMERS, LOGIN, Stage, are_pods_told_apart};
use weir_lab::{
    api::{CONSUMER, SECRET, is_ready, name, text},
    scene::{Pods, image, uid},
};

/// Applies a program with these guards, and with no other.
async fn apply(stage: &Stage, consumer: &str, program: Value, guards: &Value) -> Result<()> {
    let mut strategy = json!({
        "canary": null,
        "waitForProgress": null,
        "onFailure": null,
        "progressDeadlineSeconds": null,
        "minReadySeconds": 0,
    });
    for (field, value) in guards.as_object().into_iter().flatten() {
        strategy[field] = value.clone();
    }
    let mut spec = program;
    spec["updateStrategy"] = strategy;
    stage.t.edit(CONSUMER, consumer, spec).await.map(drop)
}

/// Begins a good release of both consumers.
pub(crate) async fn good(stage: &Stage, waits_for_progress: bool) -> Result<()> {
    stage.version.update(|version| version + 1);
    for name in CONSUMERS {
        let guards = json!({"waitForProgress": waits_for_progress && are_pods_told_apart(name)});
        apply(stage, name, stage.program(&[]), &guards).await?;
    }
    Ok(())
}

/// A release that never starts, during which an old pod is lost. That pod must come back as it was.
pub(crate) async fn bad(stage: &Stage, consumer: &str) -> Result<()> {
    let t = &stage.t;
    t.set_image(consumer, "localhost/unpullable:1").await?;
    t.says(CONSUMER, consumer, "Reconciling=True/Updating", "cannot pull image").await?;
    let pods = t.pods(consumer).await?;
    t.delete_pod(name(pods.values().find(|pod| is_ready(pod)).context("the release spread")?)).await?;
    let is_back = |pod: &&Value| is_ready(pod) && pods.values().all(|old| uid(old) != uid(pod));
    t.pods_when(consumer, |now| now.values().find(is_back).is_some_and(|pod| image(pod).contains("example")))
        .await?;
    apply(stage, consumer, stage.program(&[]), &json!({})).await
}

/// A good release, which holds at one pod of `consumer` until it is promoted.
pub(crate) async fn canary(stage: &Stage, consumer: &str) -> Result<()> {
    let (t, before) = (&stage.t, stage.t.pods(consumer).await?);
    stage.version.update(|version| version + 1);
    apply(stage, consumer, stage.program(&[]), &json!({"canary": {"pods": 1}})).await?;
    let holding = t.says(CONSUMER, consumer, "Reconciling=True/CanaryHolding", "1 of").await?;
    stage.flowing().await?;
    reached_one_pod(&before, &t.pods(consumer).await?)?;
    let release = text(&holding, "/status/updateProgress/release");
    t.annotate(CONSUMER, consumer, "weir.dev/promote", Some(release)).await?;
    for name in CONSUMERS.into_iter().filter(|name| *name != consumer) {
        apply(stage, name, stage.program(&[]), &json!({})).await?;
    }
    t.settled(consumer).await?;
    apply(stage, consumer, stage.program(&[]), &json!({})).await
}

/// A release whose pods are Ready and handle nothing or, where that would not be noticed, keep exiting.
pub(crate) async fn rollback(stage: &Stage, consumer: &str) -> Result<()> {
    let (t, before, waits) = (&stage.t, stage.t.pods(consumer).await?, are_pods_told_apart(consumer));
    // A pod that keeps exiting may be Ready for a moment, so it must serve the default probation.
    let guards = json!({
        "waitForProgress": waits,
        "minReadySeconds": null,
        "onFailure": "Rollback",
        "progressDeadlineSeconds": 20,
    });
    let flaw = if waits { ("ALWAYS_FAIL", "true") } else { ("RABBITMQ_STREAM_PORT", "1") };
    apply(stage, consumer, stage.program(&[flaw]), &guards).await?;
    t.says(CONSUMER, consumer, "Stalled=True/RolledBack", "every pod is back on the last good spec").await?;
    reached_one_pod(&before, &t.pods(consumer).await?)?;
    apply(stage, consumer, stage.program(&[]), &json!({})).await
}

/// The pods get another user, and the old one is then deleted.
pub(crate) async fn rotate_secret(stage: &Stage) -> Result<()> {
    let (t, old_user) = (&stage.t, stage.user());
    let before = futures::future::try_join_all(CONSUMERS.map(|name| t.pods(name))).await?;
    stage.logins.update(|count| count + 1);
    t.api.patch(SECRET, LOGIN, stage.create_login().await?).await?;
    for (name, before) in CONSUMERS.into_iter().zip(&before) {
        t.pods_when(name, |now| kept(before, now) == 0).await?;
    }
    t.broker.delete(&["users", &old_user]).await
}

fn kept(before: &Pods, now: &Pods) -> usize {
    before.values().filter(|old| now.values().any(|pod| uid(pod) == uid(old))).count()
}

fn reached_one_pod(before: &Pods, now: &Pods) -> Result<()> {
    let replaced = before.len() - kept(before, now);
    ensure!(replaced == 1, "the release reached {replaced} pods");
    Ok(())
}
