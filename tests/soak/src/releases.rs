//! The faults that replace a consumer's pods: releases, and a rename.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    consumer::{BALANCED, Consumer, LOGIN},
    stage::{RECOVERY_TIMEOUT, Stage},
};
use weir_lab::{
    api::{CONSUMER, SECRET, is_ready, merged, name, text},
    scene::{Pods, image, uid},
    wait::within,
};

/// Applies its program with these variables added. Of `updateStrategy`, only `guards` is set.
async fn apply(stage: &Stage, consumer: &Consumer, variables: &[(&str, &str)], guards: Value) -> Result<()> {
    let mut spec = consumer.program(&stage.t, variables);
    spec["updateStrategy"] = guards;
    stage.t.edit(CONSUMER, &consumer.name(), spec).await.map(drop)
}

async fn apply_last_good(stage: &Stage, consumer: &Consumer) -> Result<()> {
    apply(stage, consumer, &[], Value::Null).await
}

/// Begins a good release.
pub(crate) async fn good(stage: &Stage, consumer: &Consumer) -> Result<()> {
    consumer.version.update(|version| version + 1);
    apply_last_good(stage, consumer).await
}

/// A release that never starts, during which an old pod is lost. That pod must come back as it was.
pub(crate) async fn bad(stage: &Stage, consumer: &Consumer) -> Result<()> {
    let (t, app) = (&stage.t, &consumer.name());
    t.set_image(app, "localhost/unpullable:1").await?;
    t.says(CONSUMER, app, "Reconciling=True/Updating", "cannot pull image").await?;
    let pods = t.pods(app).await?;
    t.delete_pod(name(pods.values().find(|pod| is_ready(pod)).context("the release spread")?)).await?;
    let is_back = |pod: &&Value| is_ready(pod) && pods.values().all(|old| uid(old) != uid(pod));
    t.pods_when(app, |now| now.values().find(is_back).is_some_and(|pod| image(pod).contains("example")))
        .await?;
    apply_last_good(stage, consumer).await
}

/// A good release, which holds at one pod until it is promoted.
pub(crate) async fn canary(stage: &Stage, consumer: &Consumer) -> Result<()> {
    let (t, app) = (&stage.t, &consumer.name());
    let before = t.pods(app).await?;
    consumer.version.update(|version| version + 1);
    apply(stage, consumer, &[], json!({"canary": {"pods": 1}})).await?;
    let holding = t.says(CONSUMER, app, "Reconciling=True/CanaryHolding", "1 of").await?;
    stage.flowing().await?;
    reached_one_pod(&before, &t.pods(app).await?)?;
    t.annotate(CONSUMER, app, "weir.dev/promote", Some(text(&holding, "/status/updateProgress/release")))
        .await?;
    t.settled(app).await?;
    apply_last_good(stage, consumer).await
}

/// A release whose pods are Ready and handle nothing or, where that would not be noticed, keep exiting.
pub(crate) async fn rollback(stage: &Stage, consumer: &Consumer) -> Result<()> {
    let (t, app) = (&stage.t, &consumer.name());
    let before = t.pods(app).await?;
    let flaw = match consumer.role {
        BALANCED => ("RABBITMQ_STREAM_PORT", "1"),
        role if role.has_delivery() => ("FAIL_FOR_SECONDS", "9999"),
        _ => ("ALWAYS_FAIL", "true"),
    };
    apply(stage, consumer, &[flaw], json!({"onFailure": "Rollback", "progressDeadlineSeconds": 20})).await?;
    t.says(CONSUMER, app, "Stalled=True/RolledBack", "every pod is back on the last good spec").await?;
    reached_one_pod(&before, &t.pods(app).await?)?;
    apply_last_good(stage, consumer).await
}

/// The programs with their own client get another user, and the old one is then deleted.
pub(crate) async fn rotate_secret(stage: &Stage) -> Result<()> {
    let (t, old_user) = (&stage.t, stage.user());
    let names = Vec::from_iter(stage.those(|role| !role.has_delivery()).into_iter().map(Consumer::name));
    let before = futures::future::try_join_all(names.iter().map(|name| t.pods(name))).await?;
    stage.logins.update(|count| count + 1);
    t.api.patch(SECRET, LOGIN, stage.create_login().await?).await?;
    for (name, before) in names.iter().zip(&before) {
        within(RECOVERY_TIMEOUT, "new pods", async || t.pods_when(name, |now| kept(before, now) == 0).await)
            .await?;
    }
    t.broker.delete(&["users", &old_user]).await
}

/// As the manual says: a copy under a new name keeps the consumer name, and the old one is then deleted.
pub(crate) async fn rename(stage: &Stage, consumer: &Consumer) -> Result<()> {
    let (t, old_name) = (&stage.t, consumer.name());
    let annotations = t.api.get(CONSUMER, &old_name).await?["metadata"]["annotations"].take();
    let first_name = json!({"consumerName": format!("{}.{}-v0", t.namespace(), consumer.role.name)});
    let copy =
        json!({"metadata": {"annotations": annotations}, "spec": merged(consumer.spec(t), &first_name)});
    consumer.renames.update(|count| count + 1);
    t.api.create(CONSUMER, &consumer.name(), copy).await?;
    match consumer.role.is_balanced {
        true => t.ready(CONSUMER, &consumer.name()).await?,
        false => t.says(CONSUMER, &consumer.name(), "Stalled=True/NameShared", "").await?,
    };
    t.api.delete(CONSUMER, &old_name).await?;
    t.pods_when(&old_name, Pods::is_empty).await.map(drop)
}

fn kept(before: &Pods, now: &Pods) -> usize {
    before.values().filter(|old| now.values().any(|pod| uid(pod) == uid(old))).count()
}

fn reached_one_pod(before: &Pods, now: &Pods) -> Result<()> {
    let replaced = before.len() - kept(before, now);
    ensure!(replaced == 1, "the release reached {replaced} pods");
    Ok(())
}
