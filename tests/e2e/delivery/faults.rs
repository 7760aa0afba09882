//! Real pods whose handlers, sidecars and logins fail.

use std::collections::BTreeSet;

use weir_lab::{consumed::Consumed, container::Container, sidecar};

use super::common::{LOGIN, create_login, handler, repeats, restarts};
use crate::{
    examples::common::CAUGHT_UP,
    support::{
        letters::{create_failed, dead_letter, letters_wait},
        prelude::*,
        user::User,
    },
};

cases! {
    Shared: [
        #[slow] #[real] a_handler_that_answers_500_for_a_minute_loses_nothing_and_writes_no_letter,
        #[real] a_handler_that_exits_or_hangs_loses_nothing,
        #[real] a_wrong_port_or_secret_is_named_and_passes_no_release,
        #[real] a_sidecar_that_is_killed_or_loses_its_password_loses_nothing,
        #[slow] #[real] retention_that_passes_the_offset_is_told_and_the_rest_is_delivered,
    ],
}

async fn one_partition(t: &Scene, spec: Value) -> Result<Consumed> {
    create_login(t).await?;
    t.orders(merged(json!({"partitions": 1}), &spec)).await?;
    Ok(Consumed::follow(&t.lab, t.namespace(), "app"))
}

async fn sidecars_log(t: &Scene) -> Result<String> {
    kubectl(["logs", "app-0", "--container=weir", "--namespace", t.namespace()]).run().await
}

async fn shows(t: &Scene, viewer: &User<'_>, words: &str) -> Result<()> {
    eventually(&format!("the status to show {words:?}"), async || {
        let screen = viewer.weir("status app").run().await?;
        ensure!(
            screen.split_whitespace().collect::<Vec<_>>().join(" ").contains(words),
            "in {}:\n{screen}",
            t.namespace()
        );
        Ok(())
    })
    .await
}

/// Java's client loses half of the messages in such an outage, under `CaughtUp`.
async fn a_handler_that_answers_500_for_a_minute_loses_nothing_and_writes_no_letter(t: &Scene) -> Result<()> {
    let (consumed, viewer) = (one_partition(t, json!({})).await?, User::with_role(t, "view").await?);
    messages::publish(&t.broker, "orders", 0..700).await?;
    create_failed(t).await?;
    let spec = merged(dead_letter(), &json!({"progress": {"stuckAfterSeconds": 20}}));
    t.consumer("app", handler(&[("FAIL_FOR_SECONDS", "60")], spec)).await?;
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "stuck on orders-0 at offset 2,").await?;
    shows(t, &viewer, "and is tried again: the handler answers 500").await?;
    assert!(is_ready(&t.api.get(POD, "app-0").await?));
    assert_eq!(repeats(&consumed.all_of(700).await?), 0);
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    letters_wait(t, 0).await.map(drop)
}

async fn a_handler_that_exits_or_hangs_loses_nothing(t: &Scene) -> Result<()> {
    let consumed = one_partition(t, json!({})).await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    let habits = [("EXIT_AFTER", "70"), ("HANG_ONCE_ON", "20")];
    t.consumer("app", handler(&habits, json!({"delivery": {"timeoutSeconds": 2}}))).await?;
    assert_eq!(repeats(&consumed.all_of(100).await?), 0);
    let pod = t
        .pods_when("app", |pods| restarts(&pods["app-0"], "containerStatuses") == 1)
        .await?
        .remove("app-0")
        .unwrap();
    assert_eq!(restarts(&pod, "initContainerStatuses"), 0);
    let log = sidecars_log(t).await?;
    assert_holds(
        &log,
        "offset 22 has failed attempt 1, and is tried again: the handler has not finished its answer",
    );
    assert_holds(&log, "the request breaks off");
    Ok(())
}

async fn a_wrong_port_or_secret_is_named_and_passes_no_release(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    let viewer = User::with_role(t, "view").await?;
    t.consumer("app", handler(&[], json!({}))).await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", &format!("secret \"{LOGIN}\" not found")).await?;
    create_login(t).await?;
    t.says(CONSUMER, "app", "Consuming=True/AllPartitionsRead", "").await?;
    let before = t.settled("app").await?;

    // No message waits, so only the missing subscription can tell.
    t.edit(CONSUMER, "app", json!({"delivery": {"port": 8081}})).await?;
    let replaced = t
        .pods_when("app", |pods| pods.iter().any(|(name, it)| uid(it) != uid(&before[name]) && is_ready(it)))
        .await?;
    shows(
        t,
        &viewer,
        "waiting for the handler to listen on 127.0.0.1:8081; if this lasts, check delivery.port",
    )
    .await?;
    t.edit(CONSUMER, "app", json!({"updateStrategy": {"progressDeadlineSeconds": 5}})).await?;
    t.says(CONSUMER, "app", "Stalled=True/ProgressDeadlineExceeded", "").await?;
    let kept = t.pods("app").await?.into_iter().filter(|(name, pod)| uid(pod) == uid(&before[name])).count();
    assert_eq!((replaced.len(), kept), (2, 1));
    Ok(())
}

async fn a_sidecar_that_is_killed_or_loses_its_password_loses_nothing(t: &Scene) -> Result<()> {
    let (consumed, user) = (one_partition(t, json!({})).await?, t.namespace());
    t.broker.create_user(user, "", ".*").await?;
    let own = merged(
        sidecar::login(&t.lab.broker),
        &json!({"username": user, "password": format!("{user}-secret")}),
    );
    t.api.patch(SECRET, LOGIN, json!({"stringData": own})).await?;
    messages::publish(&t.broker, "orders", 0..300).await?;
    let pod =
        t.running("app", handler(&[("WORK_MILLISECONDS", "20")], json!({}))).await?.remove("app-0").unwrap();
    consumed.all_of(100).await?;
    Container::Sidecar.signal(&pod, "KILL").await?;
    // A second's work, the request in flight, and a store that was on its way.
    let repeated = repeats(&consumed.all_of(300).await?);
    assert!(repeated <= 102, "{repeated} were repeated");

    t.broker.put(&["users", user], json!({"password": "rotated", "tags": ""})).await?;
    eventually("the old password to be refused", async || {
        let connections = t.broker.get(&["stream", "connections", "%"]).await?;
        for connection in items(&connections).iter().filter(|it| it["user"] == user) {
            t.broker.delete(&["stream", "connections", "%", text(connection, "/name")]).await?;
        }
        ensure!(sidecars_log(t).await?.contains("refuses the user's password"));
        Ok(())
    })
    .await?;
    messages::publish(&t.broker, "orders", 300..320).await?;
    t.api.patch(SECRET, LOGIN, json!({"stringData": {"password": "rotated"}})).await?;
    assert_eq!(repeats(&consumed.all_of(320).await?), repeated);
    let after = t.api.get(POD, "app-0").await?;
    assert_eq!(uid(&after), uid(&pod));
    assert_eq!(["initContainerStatuses", "containerStatuses"].map(|list| restarts(&after, list)), [1, 0]);
    Ok(())
}

async fn retention_that_passes_the_offset_is_told_and_the_rest_is_delivered(t: &Scene) -> Result<()> {
    let consumed =
        one_partition(t, json!({"maxSegmentSizeBytes": 2000, "retention": {"maxLengthBytes": 10_000}}))
            .await?;
    messages::publish(&t.broker, "orders", 0..5).await?;
    t.running("app", handler(&[], json!({}))).await?;
    t.when(CONSUMER, "app", |it| it["status"]["partitions"][0]["storedOffset"] == 6).await?;
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    t.gone(POD, "app-0").await?;
    let mut next = 5;
    eventually("the broker to delete the stored offset", async || {
        messages::publish(&t.broker, "orders", next..next + 200).await?;
        next += 200;
        ensure!(
            t.broker.get(&["stream", "%", "orders-0", "tracking"]).await?["offsets"]
                [format!("{}.app", t.namespace())]
            .is_null()
        );
        Ok(())
    })
    .await?;
    t.edit(CONSUMER, "app", json!({"suspend": null})).await?;
    t.says(CONSUMER, "app", "BacklogAtRisk=True/MessagesLost", "orders-0").await?;
    let lines = consumed.each_of(&BTreeSet::from([next - 1])).await?;
    // Retention may have dropped more since the sidecar began, but what is kept now was kept then.
    let first_kept: u64 =
        messages::read(&t.broker, &["orders-0".to_owned()], 1).await?["orders-0"][0].parse()?;
    consumed.each_of(&(first_kept..next).collect()).await?;
    assert!(first_kept > 5 && repeats(&lines) == 0, "{first_kept}");
    t.says(CONSUMER, "app", CAUGHT_UP, "").await.map(drop)
}
