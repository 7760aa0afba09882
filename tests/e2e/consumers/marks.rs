//! Between the steps of a release, a mark on a pod takes the place of a list.

use super::common::{counts, images, watched};
use crate::support::{
    controller::{Controller, through_proxy},
    prelude::*,
    proxy::Mode,
};

cases! {
    OwnController: [
        a_release_marks_pods_and_ends_also_where_it_may_not,
        a_watch_that_lags_hides_no_failed_pod_from_a_release,
    ],
}

const MARK: &str = "PATCH /api/v1/namespaces";

async fn a_release_marks_pods_and_ends_also_where_it_may_not(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({"partitions": 10})).await?;
    watched(t, "app", 1, json!({"updateStrategy": {"minReadySeconds": 0}})).await?;
    let marks = || proxy.calls().iter().filter(|it| it.starts_with(MARK) && it.contains("/pods/")).count();
    for (image, mode) in [("app:2", Mode::Pass), ("app:3", Mode::Fail)] {
        let before = marks();
        proxy.set_for(MARK, mode);
        t.set_image("app", image).await?;
        let pods = t.settled("app").await?;
        assert_eq!(images(&pods), [image; 10]);
        // The first step lists the pods, and so does any for which the watch was slow.
        assert!((1..=9).contains(&(marks() - before)), "{:#?}", proxy.calls());
        assert!(pods.values().all(|pod| pod["metadata"]["annotations"]["weir.dev/mark"].is_null()));
    }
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
