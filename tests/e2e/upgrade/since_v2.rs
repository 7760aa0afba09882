//! Carrying on with what the second version added. Each step needs something that only the recording knows.

use weir_lab::upgrade::{stored_offsets, story::is_moved};

use crate::{
    consumers::common::{images, renewed},
    support::prelude::*,
};

/// The healthy pods that [`carry_on`] has Weir stop.
pub(crate) const STOPS: [&str; 7] =
    ["canary-0", "canary-2", "paused-1", "paused-2", "configured-0", "configured-1", "configured-2"];

pub(crate) async fn carry_on(t: &Scene) -> Result<()> {
    the_reset_stores_the_rest(t).await?;
    the_canary_is_promoted(t).await?;
    the_pause_ends(t).await?;
    the_rollback_holds(t).await?;
    new_contents_restart_the_pods(t).await?;
    a_pod_gets_its_override_and_its_claim_again(t).await?;
    the_suspended_key_resumes_at_its_start(t).await?;
    the_barriers_are_passed(t).await
}

/// Publishes a message beyond the end that the reset recorded. The reset must not skip it.
pub(crate) async fn outrun_the_reset(t: &Scene) -> Result<()> {
    assert_eq!(stored_offsets(t, "reserved-us").await?["resetting"], 5);
    t.publish("reserved-us", 1, 1).await
}

async fn the_reset_stores_the_rest(t: &Scene) -> Result<()> {
    let moves = "eu from 5 to 11, us from 5 to 11";
    t.says(RESET, "half", "Complete=True/OffsetsReset", moves).await?;
    t.when(RESET, "half", |it| items(&it["metadata"]["finalizers"]).is_empty()).await?;
    assert_eq!(t.settled("resetting").await?.len(), 3);
    for partition in ["reserved-eu", "reserved-us"] {
        assert_eq!(stored_offsets(t, partition).await?["resetting"], 11);
    }
    Ok(())
}

async fn the_canary_is_promoted(t: &Scene) -> Result<()> {
    let holding = t.says(CONSUMER, "canary", "Reconciling=True/CanaryHolding", "canary-1").await?;
    assert_eq!(images(&t.pods("canary").await?), ["app:1", "app:2", "app:1"]);
    let release = text(&holding, "/status/updateProgress/release");
    t.annotate(CONSUMER, "canary", "weir.dev/promote", Some(release)).await?;
    assert_eq!(images(&t.settled("canary").await?), ["app:2"; 3]);
    Ok(())
}

async fn the_pause_ends(t: &Scene) -> Result<()> {
    t.says(CONSUMER, "paused", "Reconciling=True/Paused", "1 of 3 pods are updated").await?;
    t.edit(CONSUMER, "paused", json!({"updateStrategy": {"paused": false}})).await?;
    for number in [1, 2] {
        is_moved(t, "paused", number).await?;
        t.set_state(&format!("paused-{number}"), "ready").await?;
    }
    t.settled("paused").await.map(drop)
}

async fn the_rollback_holds(t: &Scene) -> Result<()> {
    assert_eq!(image(&t.successor(&t.delete_pod("reverted-0").await?).await?), "app:1");
    t.says(CONSUMER, "reverted", "Stalled=True/RolledBack", "CrashLoopBackOff").await.map(drop)
}

async fn new_contents_restart_the_pods(t: &Scene) -> Result<()> {
    let before = t.pods("configured").await?;
    t.api.patch(SECRET, "login", json!({"stringData": {"password": "second"}})).await?;
    t.pods_when("configured", |pods| renewed(&before, pods).len() == 3).await?;
    t.settled("configured").await.map(drop)
}

async fn a_pod_gets_its_override_and_its_claim_again(t: &Scene) -> Result<()> {
    let old = t.delete_pod("stateful-1").await?;
    let new = t.successor(&old).await?;
    assert_eq!(text(&new, "/spec/containers/0/resources/limits/memory"), "64Mi");
    assert_eq!(text(&new, "/spec/volumes/0/persistentVolumeClaim/claimName"), "state-stateful-1");
    assert_eq!(new["metadata"]["labels"], old["metadata"]["labels"]);
    Ok(())
}

async fn the_suspended_key_resumes_at_its_start(t: &Scene) -> Result<()> {
    assert!(!t.api.exists(POD, "started-0").await?);
    t.edit(CONSUMER, "started", json!({"suspendedRoutingKeys": null})).await?;
    assert_eq!(t.settled("started").await?.len(), 3);
    assert_eq!(stored_offsets(t, "reserved-eu").await?["started"], 1);
    Ok(())
}

async fn the_barriers_are_passed(t: &Scene) -> Result<()> {
    let holds = async |positions: &str| {
        t.when(CONSUMER, "ordered", |it| text(it, "/status/heldPartitions") == positions).await
    };
    holds("2,4-7").await?;
    t.store("ordered", "grown-0", [9]).await?;
    holds("4-7").await?;
    t.annotate(STREAM, "grown", "weir.dev/producers-restarted", Some("8")).await?;
    holds("").await?;
    assert_eq!(t.settled("ordered").await?.len(), 8);
    let barriers = t.api.get(STREAM, "grown").await?["status"]["barriers"].take();
    let last_offsets = Value::from_iter(items(&barriers).iter().map(|it| it["lastOffsets"].clone()));
    assert_eq!(last_offsets, json!([[4], [9, -1], [9, -1, -1, -1]]));
    Ok(())
}
