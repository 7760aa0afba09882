//! What a consumer owned, after it has lost its owner.

use crate::{consumers::common::renewed, support::prelude::*};

cases! {
    Shared: [a_consumer_made_anew_adopts_what_was_orphaned_and_restarts_nothing],
}

async fn a_consumer_made_anew_adopts_what_was_orphaned_and_restarts_nothing(t: &Scene) -> Result<()> {
    let spec = |image: &str| {
        let container = json!({"name": "app", "image": image, "command": ["sh", "-c", "true && exec sleep 9999 </dev/null >\u{2028}"]});
        json!({"consumerPodSpec": {"default": {"containers": [container]}}, "service": {"ports": [{"port": 80}]}})
    };
    t.orders(json!({})).await?;
    let before = t.running("app", spec("app:1")).await?;
    kubectl(["delete", "ssc", "app", "--cascade=orphan", "--timeout=120s", "--namespace", t.namespace()])
        .run()
        .await?;
    t.set_state("app-2", "failed").await?;
    t.pods_when("app", |pods| pods["app-2"]["status"]["phase"] == "Failed").await?;
    let service = t.api.get(SERVICE, "app").await?;

    let consumer = t.consumer("app", spec("app:1")).await?;
    assert_eq!(renewed(&before, &t.settled("app").await?), ["app-2"]);
    eventually("everything to be adopted", async || {
        for (kind, count) in [(POD, 3), (REVISION, 1), (BUDGET, 1), (SERVICE, 1)] {
            let all = t.api.list(kind, "").await?;
            let is_adopted = |it: &Value| it["metadata"]["ownerReferences"][0]["uid"] == uid(&consumer);
            ensure!(all.len() == count && all.iter().all(is_adopted), "{all:?}");
        }
        Ok(())
    })
    .await?;
    assert_eq!(uid(&t.api.get(SERVICE, "app").await?), uid(&service));

    // The last good spec came along too, even into a consumer that begins with a bad one.
    kubectl(["delete", "ssc", "app", "--cascade=orphan", "--timeout=120s", "--namespace", t.namespace()])
        .run()
        .await?;
    t.consumer("app", spec("crashing:2")).await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
    assert_eq!(image(&t.successor(&t.delete_pod("app-1").await?).await?), "app:1");
    Ok(())
}
