//! How a change reaches the pods, and how a bad one does not.

use std::{cell::Cell, time::Instant};

use weir_lab::environment::simulator;

use super::common::{counts, images, renewed, watched};
use crate::support::{
    controller::dying_after_each_write,
    policy::{Policy, Ruling},
    prelude::*,
};

cases! {
    Shared: [
        a_bad_release_stops_at_the_limit_and_a_fix_or_a_revert_lands,
        a_stalled_release_does_not_spread,
        a_stalled_balanced_release_does_not_spread,
        a_third_version_in_the_middle_of_the_second_wins,
        editing_one_keys_spec_restarts_that_pod_alone,
        an_injected_sidecar_restarts_nothing,
        on_delete_moves_only_the_pods_that_are_deleted,
        a_new_pod_must_stay_ready_for_min_ready_seconds,
    ],
    OwnController: [#[slow] killed_after_each_write_a_release_keeps_its_limits_and_ends],
}

async fn a_bad_release_stops_at_the_limit_and_a_fix_or_a_revert_lands(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 5})).await?;
    watched(t, "app", 2, json!({"updateStrategy": {"maxUnavailable": "59%", "progressDeadlineSeconds": 3}}))
        .await?;
    for (good, remedy, restarts) in [("app:1", "app:1", 2), ("app:1", "app:2", 5)] {
        let before = t.pods("app").await?;
        t.set_image("app", "unpullable:2").await?;
        let stalled = t
            .says(CONSUMER, "app", "Stalled=True/ProgressDeadlineExceeded", "cannot pull image unpullable:2")
            .await?;
        assert_eq!(condition(&stalled, "Ready")["reason"], "ProgressDeadlineExceeded");
        assert_eq!(counts(t, "app", 3, 2).await?["currentlyUpdating"], json!(["app-0", "app-1"]));
        assert_eq!(images(&t.pods("app").await?), ["unpullable:2", "unpullable:2", good, good, good]);
        t.announces("app", "Warning/ProgressDeadlineExceeded", "apply a fix or revert").await?;

        t.set_image("app", remedy).await?;
        let after = t.settled("app").await?;
        assert_eq!((images(&after), renewed(&before, &after).len()), (vec![remedy; 5], restarts));
    }
    let consumer = t.ready(CONSUMER, "app").await?;
    assert!(consumer["status"]["updateProgress"]["updateEndedAt"].is_string());
    assert!(condition(&consumer, "Stalled").is_null() && condition(&consumer, "Reconciling").is_null());
    eventually("a revision of each good spec", async || {
        let mut revisions = t.api.list(REVISION, "").await?;
        revisions.sort_by_key(|revision| revision["revision"].as_u64());
        let saved = Vec::from_iter(revisions.iter().map(|it| text(it, "/data/default/containers/0/image")));
        ensure!(saved == ["app:1", "app:2"], "{saved:?}");
        Ok(())
    })
    .await
}

async fn a_stalled_release_does_not_spread(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    let before = watched(t, "app", 1, json!({"podDisruptionBudget": {"enabled": false}})).await?;
    t.set_image("app", "crashing:2").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;

    assert!(t.evict("app-2").await?);
    assert_eq!(image(&t.successor(&before["app-2"]).await?), "app:1");
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    counts(t, "app", 3, 1).await?;

    for pod in ["app-1", "app-2", "app-3"] {
        t.set_state(pod, "unready").await?;
    }
    assert_eq!(counts(t, "app", 0, 1).await?["moved"], "0");
    assert_eq!(images(&t.pods("app").await?), ["crashing:2", "app:1", "app:1", "app:1"]);

    t.set_image("app", "app:3").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:3"; 4]);
    Ok(())
}

async fn a_stalled_balanced_release_does_not_spread(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    watched(t, "app", 1, json!({"assignment": "Balanced", "replicas": 3})).await?;
    t.set_image("app", "crashing:2").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
    t.delete_pod("app-2").await?;
    t.edit(CONSUMER, "app", json!({"replicas": 5})).await?;
    assert_eq!(counts(t, "app", 4, 1).await?["moved"], "0");
    t.promises.limit("app", Limits { slots: 5, max_unavailable: 1, is_grouped: false });
    t.set_image("app", "app:3").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:3"; 5]);
    Ok(())
}

async fn a_third_version_in_the_middle_of_the_second_wins(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 4})).await?;
    watched(t, "app", 1, json!({})).await?;
    // A pod of this image is Ready only when told, so the test sets the pace.
    t.set_image("app", "unready:2").await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1", "app:1", "app:1"]).await?;
    t.set_state("app-0", "ready").await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "unready:2", "app:1", "app:1"]).await?;

    t.set_image("app", "unready:3").await?;
    for (done, pod) in ["app-1", "app-0", "app-2", "app-3"].into_iter().enumerate() {
        t.pods_when("app", |pods| pods.get(pod).is_some_and(|pod| image(pod) == "unready:3")).await?;
        assert_eq!(counts(t, "app", 3, done + 1).await?["updateEndedAt"], Value::Null);
        t.says(CONSUMER, "app", "Ready=False/Updating", pod).await?;
        t.set_state(pod, "ready").await?;
    }
    assert_eq!(images(&t.settled("app").await?), ["unready:3"; 4]);
    Ok(())
}

async fn editing_one_keys_spec_restarts_that_pod_alone(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us", "apac"]})).await?;
    let mut before = watched(t, "app", 1, json!({})).await?;
    let edits: [(Value, &[&str]); 4] = [
        (json!({"consumerPodSpec": {"perRoutingKey": {"us": simulated("us:1")}}}), &["app-1"]),
        (json!({"consumerPodSpec": {"default": simulated("app:2")}}), &["app-0", "app-2"]),
        (json!({"updateStrategy": {"progressDeadlineSeconds": 99}, "podMetadata": {"labels": {}}}), &[]),
        (json!({"podMetadata": {"annotations": {"restarted": "now"}}}), &["app-0", "app-1", "app-2"]),
    ];
    for (edit, restarted) in edits {
        t.edit(CONSUMER, "app", edit).await?;
        let after = t.settled("app").await?;
        assert_eq!(renewed(&before, &after), restarted);
        before = after;
    }
    Ok(())
}

async fn an_injected_sidecar_restarts_nothing(t: &Scene) -> Result<()> {
    let policy = Policy::install(t, |object| {
        let sidecar =
            json!({"op": "add", "path": "/spec/containers/-", "value": {"name": "mesh", "image": "mesh"}});
        Ruling::Patch(if object["kind"] == "Pod" { json!([sidecar]) } else { json!([]) })
    })
    .await?;
    t.orders(json!({})).await?;
    let before = t.running("app", json!({})).await?;
    assert!(before.values().all(|pod| pod["spec"]["containers"][1]["name"] == "mesh"));
    t.edit(CONSUMER, "app", json!({"suspend": false})).await?;
    assert_eq!((t.settled("app").await?, t.promises.stops()), (before, vec![]));
    policy.remove(t).await
}

async fn on_delete_moves_only_the_pods_that_are_deleted(t: &Scene) -> Result<()> {
    for zone in ["a", "b", "c"] {
        simulator::add_node(&t.api, "failing", zone, 1, true).await?;
    }
    t.orders(json!({})).await?;
    let spec = json!({"updateStrategy": {"type": "OnDelete"}, "consumerPodSpec": {"default": simulator::placement("failing")}});
    let before = watched(t, "app", 1, spec).await?;
    let node = text(&before["app-1"], "/spec/nodeName");
    let elsewhere = json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": [node]}]});
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [elsewhere]}}});
    t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": {"affinity": affinity}}})).await?;
    let status = t.says(CONSUMER, "app", "Ready=True/PodsReady", "3 pods outdated").await?["status"].take();
    assert_eq!(
        status["updateProgress"]["updateStartedAt"].as_str().unwrap(),
        status["updateProgress"]["updateEndedAt"]
    );

    let moved = t.successor(&t.delete_pod("app-1").await?).await?;
    assert_ne!(moved["spec"]["nodeName"], node);
    assert_eq!(moved["spec"]["affinity"]["nodeAffinity"], affinity["nodeAffinity"]);
    counts(t, "app", 3, 1).await?;
    assert_eq!(renewed(&before, &t.pods("app").await?), ["app-1"]);

    t.edit(CONSUMER, "app", json!({"updateStrategy": {"type": "RollingRecreate"}})).await?;
    assert_eq!(uid(&t.settled("app").await?["app-1"]), uid(&moved));
    assert_eq!(t.promises.stops(), ["app-0", "app-2"]);
    Ok(())
}

async fn a_new_pod_must_stay_ready_for_min_ready_seconds(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    watched(t, "app", 1, json!({"updateStrategy": {"minReadySeconds": 3}})).await?;
    let began = Instant::now();
    t.set_image("app", "app:2").await?;
    t.settled("app").await?;
    assert!(began.elapsed().as_secs() >= 6, "{:?}", began.elapsed());
    Ok(())
}

async fn killed_after_each_write_a_release_keeps_its_limits_and_ends(t: &Scene) -> Result<()> {
    let deaths = Cell::new(0);
    let story = async {
        t.orders(json!({})).await?;
        watched(t, "app", 1, json!({})).await?;
        t.set_image("app", "crashing:2").await?;
        t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
        assert_eq!(image(&t.successor(&t.delete_pod("app-2").await?).await?), "app:1");
        t.set_image("app", "app:3").await?;
        assert_eq!(images(&t.settled("app").await?), ["app:3"; 3]);
        Ok(())
    };
    dying_after_each_write(t, &Fuse::default(), &deaths, story).await?;
    assert!(deaths.get() >= 20, "{}", deaths.get());
    Ok(())
}
