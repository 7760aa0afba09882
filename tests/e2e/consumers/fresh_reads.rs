//! Each step of a release rests on a list of the pods.

use super::common::{counts, images, watched};
use crate::support::{
    controller::{Controller, through_proxy},
    prelude::*,
    proxy::Mode,
};

cases! {
    OwnController: [
        a_release_writes_on_no_pod,
        a_watch_that_lags_hides_no_failed_pod_from_a_release,
    ],
}

async fn a_release_writes_on_no_pod(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({"partitions": 10})).await?;
    watched(t, "app", 1, json!({"updateStrategy": {"minReadySeconds": 0}})).await?;
    let before = proxy.calls().len();
    t.set_image("app", "app:2").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 10]);

    let verb = |call: &String| match call.split(' ').next() {
        Some("PATCH" | "PUT") => "edit",
        Some("GET") => "list",
        Some("DELETE") => "stop",
        _ if call.contains("dryRun") => "try",
        _ => "start",
    };
    let calls = proxy.calls().split_off(before);
    let about_pods = calls.iter().filter(|call| call.contains("/pods") && !call.contains("watch=true"));
    let verbs = Vec::from_iter(about_pods.map(verb)).join(" ");
    assert!(!verbs.contains("edit"), "{verbs}");
    assert_eq!(verbs.matches("list try stop").count(), 10, "{verbs}");
    Ok(())
}

async fn a_watch_that_lags_hides_no_failed_pod_from_a_release(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    let wait_for = |seconds: u32| json!({"updateStrategy": {"minReadySeconds": seconds}});
    t.orders(json!({})).await?;
    watched(t, "app", 1, wait_for(0)).await?;
    // A pod of this image is Ready only when told, so the test sets the pace.
    t.set_image("app", "unready:2").await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1", "app:1"]).await?;
    t.edit(CONSUMER, "app", wait_for(300)).await?;
    t.when(CONSUMER, "app", |it| it["status"]["observedGeneration"] == it["metadata"]["generation"]).await?;
    t.set_state("app-0", "ready").await?;
    counts(t, "app", 3, 1).await?;

    proxy.set_for("/pods?&watch", Mode::Lag);
    t.set_state("app-2", "unready").await?;
    t.pods_when("app", |pods| !is_ready(&pods["app-2"])).await?;
    t.edit(CONSUMER, "app", wait_for(0)).await?;
    // By the cache, app-1 is next.
    let moved = |consumer: &Value| consumer["status"]["updateProgress"]["moved"].clone();
    assert_eq!(moved(&t.when(CONSUMER, "app", |it| moved(it) != "0").await?), "0,2");
    proxy.set(Mode::Pass);
    t.pods_when("app", |pods| images(pods) == ["unready:2", "app:1", "unready:2"]).await?;
    Ok(())
}
