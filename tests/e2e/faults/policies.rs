//! Other people's webhooks and quotas.

use std::time::{Duration, Instant};

use crate::{
    consumers::common::{images, renewed},
    support::{
        controller::Controller,
        policy::{Policy, Ruling},
        prelude::*,
    },
};

cases! {
    Shared: [
        #[slow] only_a_webhook_that_keeps_failing_stalls_a_consumer,
        a_policy_that_drops_the_revision_label_is_reported_and_restarts_nothing,
        a_release_does_not_end_without_its_last_good_spec,
    ],
    OwnController: [policies_that_edit_annotations_the_budget_and_the_service_settle],
    AloneWithOwnController: [a_webhook_that_hangs_in_one_namespace_delays_no_other],
}

fn on_pods(object: &Value, ruling: Ruling) -> Ruling {
    if object["kind"] == "Pod" { ruling } else { Ruling::Patch(json!([])) }
}

async fn a_webhook_that_hangs_in_one_namespace_delays_no_other(t: &Scene) -> Result<()> {
    let hung = Scene::new(&t.lab, "hung-tenant").await?;
    let _controller =
        Controller::start(t, &["--watch-namespaces", &format!("{},hung-tenant", t.namespace())])?;
    tokio::try_join!(t.orders(json!({})), hung.orders(json!({"partitions": 20})))?;
    t.running("app", json!({})).await?;
    let policy = Policy::install(&hung, |object| on_pods(object, Ruling::Hang)).await?;
    for index in 0..24 {
        hung.consumer(&format!("c{index}"), json!({"podDisruptionBudget": {"enabled": false}})).await?;
    }
    eventually("its share to hang", async || (policy.reviews() >= 16).then_some(()).context("it does not"))
        .await?;

    let began = Instant::now();
    t.successor(&t.delete_pod("app-0").await?).await?;
    println!("replaced after {:?}", began.elapsed());
    assert!(began.elapsed() < Duration::from_secs(2), "{:?}", began.elapsed());
    assert!(policy.reviews() <= 32, "a consumer tried more than one pod at a time");
    policy.remove(&hung).await?;
    hung.clear().await
}

async fn only_a_webhook_that_keeps_failing_stalls_a_consumer(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let policy = Policy::install(t, |object| on_pods(object, Ruling::Fail)).await?;
    let began = Instant::now();
    t.consumer("app", json!({})).await?;
    let stalled = t.when(CONSUMER, "app", |it| !condition(it, "Stalled").is_null()).await?;
    assert!(began.elapsed().as_secs() >= 30, "{:?}", began.elapsed());
    assert_eq!(condition(&stalled, "Stalled")["reason"], "CallFailed");
    // The pods are tried in turn, so any of them may be the one that is named.
    assert_holds(
        text(condition(&stalled, "Stalled"), "/message").replace(['0', '1', '2'], "N"),
        "cannot start pod app-N, and keeps trying: Internal error occurred: failed calling webhook",
    );
    assert!(policy.reviews() < 40, "{} tries are no back-off", policy.reviews());
    policy.remove(t).await?;
    t.settled("app").await.map(drop)
}

async fn a_policy_that_drops_the_revision_label_is_reported_and_restarts_nothing(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let drop_label = |object: &Value| {
        on_pods(
            object,
            Ruling::Patch(json!([{"op": "remove", "path": "/metadata/labels/weir.dev~1revision"}])),
        )
    };
    let policy = Policy::install(t, drop_label).await?;
    t.consumer("app", json!({})).await?;
    t.says(CONSUMER, "app", "Stalled=True/PodMutated", "has lost its label weir.dev/revision").await?;
    let before = t.pods_when("app", |pods| pods.len() == 3 && pods.values().all(is_ready)).await?;
    let tries = policy.reviews();
    eventually("another dry run", async || (policy.reviews() > tries).then_some(()).context("none")).await?;
    assert_eq!(
        (t.occurrences("app", "PodStopped").await?, renewed(&before, &t.pods("app").await?)),
        (0, vec![])
    );

    policy.remove(t).await?;
    assert_eq!(renewed(&before, &t.settled("app").await?).len(), 3);
    Ok(())
}

async fn policies_that_edit_annotations_the_budget_and_the_service_settle(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &["--consumer-resync=1s"])?;
    // No label can hold this partition's name.
    t.orders(json!({"routingKeys": ["a b$", "c"]})).await?;
    let edit = |object: &Value| {
        let (path, value) = match text(object, "/kind") {
            "Pod" => ("/metadata/annotations", json!({"only": "ours"})),
            "Service" => ("/spec/internalTrafficPolicy", json!("Local")),
            _ => ("/spec/minAvailable", json!(0)),
        };
        Ruling::Patch(json!([{"op": "add", "path": path, "value": value}]))
    };
    let policy = Policy::install(t, edit).await?;
    t.running("balanced", json!({"assignment": "Balanced"})).await?;
    let before = t.running("app", json!({"service": {"ports": [{"port": 80}]}})).await?;
    for words in [
        "changes spec.minAvailable of PodDisruptionBudget app",
        "changes spec.internalTrafficPolicy of Service app",
    ] {
        t.says(CONSUMER, "app", "Ready=True/PodsReady", words).await?;
    }
    let passes = async || controller.metric(&["weir_reconciles_total", "consumers"]).await;
    let (reviews, until) = (policy.reviews(), passes().await?.map(|passes| passes + 10.0));
    eventually("some resyncs", async || (passes().await? >= until).then_some(()).context("fewer")).await?;
    assert_eq!((policy.reviews(), renewed(&before, &t.pods("app").await?)), (reviews, vec![]));
    policy.remove(t).await
}

async fn a_release_does_not_end_without_its_last_good_spec(t: &Scene) -> Result<()> {
    let allow = async |revisions: usize| {
        let hard = json!({"count/controllerrevisions.apps": revisions.to_string()});
        t.edit(QUOTA, "revisions", json!({"hard": hard})).await?;
        eventually("the quota", async || {
            (t.api.get(QUOTA, "revisions").await?["status"]["hard"] == hard).then_some(()).context("not yet")
        })
        .await
    };
    let is_stalled = async || {
        let consumer =
            t.says(CONSUMER, "app", "Stalled=True/CallFailed", "cannot save the last good spec").await?;
        assert_holds(text(condition(&consumer, "Ready"), "/message"), "exceeded quota");
        assert_eq!(consumer["status"]["updateProgress"]["updateEndedAt"], Value::Null);
        anyhow::Ok(())
    };
    t.api.create(QUOTA, "revisions", json!({})).await?;
    allow(0).await?;
    t.orders(json!({})).await?;
    t.consumer("app", json!({})).await?;
    is_stalled().await?;
    t.successor(&t.delete_pod("app-0").await?).await?;

    allow(1).await?;
    t.settled("app").await?;
    t.set_image("app", "app:2").await?;
    is_stalled().await?;
    allow(2).await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);
    t.set_image("app", "crashing:3").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
    assert_eq!(image(&t.successor(&t.delete_pod("app-2").await?).await?), "app:2");
    Ok(())
}
