//! Pods that the API server will not take.

use super::common::{images, renewed, watched};
use crate::support::prelude::*;

cases! {
    Shared: [
        a_spec_that_the_api_server_refuses_takes_nothing_down,
        a_full_quota_lets_a_release_through_that_asks_for_no_more,
        a_refused_pod_is_started_once_the_cause_is_gone,
    ],
}

async fn a_spec_that_the_api_server_refuses_takes_nothing_down(t: &Scene) -> Result<()> {
    let baseline = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}});
    t.api.cluster().patch(NAMESPACE, t.namespace(), baseline).await?;
    t.orders(json!({})).await?;
    let before = watched(t, "app", 1, json!({})).await?;
    let refused = [
        (json!({"hostPID": true}), "violates PodSecurity"),
        (json!({"hostPID": null, "dnsPolicy": "None"}), "spec.dnsConfig"),
    ];
    for (spec, words) in refused {
        t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": spec}})).await?;
        t.says(CONSUMER, "app", "Stalled=True/PodSpecRejected", words).await?;
        assert_eq!(t.pods("app").await?, before);
    }
    t.successor(&t.delete_pod("app-0").await?).await?;
    t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": {"dnsPolicy": null}}})).await?;
    assert_eq!(renewed(&before, &t.settled("app").await?), ["app-0"]);
    Ok(())
}

async fn a_full_quota_lets_a_release_through_that_asks_for_no_more(t: &Scene) -> Result<()> {
    let asking = |image: &str, cpu: &str| {
        let container = json!({"name": "app", "image": image, "resources": {"requests": {"cpu": cpu}}});
        json!({"consumerPodSpec": {"default": {"containers": [container]}}})
    };
    t.orders(json!({"partitions": 2})).await?;
    watched(t, "app", 1, asking("app:1", "100m")).await?;
    t.api.create(QUOTA, "full", json!({"spec": {"hard": {"pods": 2, "cpu": "200m"}}})).await?;
    eventually("the quota", async || {
        (t.api.get(QUOTA, "full").await?["status"]["used"]["pods"] == "2").then_some(()).context("unused")
    })
    .await?;

    t.edit(CONSUMER, "app", asking("app:2", "150m")).await?;
    t.says(CONSUMER, "app", "Stalled=True/PodSpecRejected", "exceeded quota").await?;
    assert_eq!(images(&t.pods("app").await?), ["app:1"; 2]);
    t.edit(CONSUMER, "app", asking("app:3", "0.1")).await?;
    assert_eq!(images(&t.settled("app").await?), ["app:3"; 2]);
    Ok(())
}

async fn a_refused_pod_is_started_once_the_cause_is_gone(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.consumer("app", json!({"consumerPodSpec": {"default": {"serviceAccountName": "reader"}}})).await?;
    t.says(CONSUMER, "app", "Stalled=True/PodSpecRejected", "serviceaccount \"reader\" not found").await?;
    t.api.create(SERVICE_ACCOUNT, "reader", json!({})).await?;
    t.settled("app").await?;

    // The last good spec itself can come to be refused. Its empty slot then moves on to the new one.
    t.set_state("app-0", "unready").await?;
    t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": merged(simulated("unready:2"), &json!({"serviceAccountName": "default"}))}})).await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1", "app:1"]).await?;
    t.api.delete(SERVICE_ACCOUNT, "reader").await?;
    t.gone(SERVICE_ACCOUNT, "reader").await?;
    t.delete_pod("app-2").await?;
    t.says(CONSUMER, "app", "Stalled=True/PodSpecRejected", "refuses pod app-2").await?;
    t.set_state("app-0", "ready").await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1", "unready:2"]).await.map(drop)
}
