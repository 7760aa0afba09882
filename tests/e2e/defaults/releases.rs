//! Bad releases, and what people do during one.

use weir_lab::consumed::Consumed;

use super::common::{has_stored, minimal, set_suspended};
use crate::{
    consumers::common::{images, renewed},
    offsets::common::{COMPLETE, backlog, eu_to, reset},
    support::{prelude::*, user::User},
};

cases! {
    Shared: [
        #[real] a_handler_that_hangs_reaches_one_pod_and_is_undone,
        no_hold_lets_a_bad_release_spread,
        #[slow] #[real] an_old_pod_that_is_slow_to_stop_fails_no_release,
        undo_goes_back_through_a_suspension,
    ],
}

async fn a_handler_that_hangs_reaches_one_pod_and_is_undone(t: &Scene) -> Result<()> {
    let (consumed, user) =
        (Consumed::follow(&t.lab, t.namespace(), "app"), User::with_role(t, "edit").await?);
    t.orders(json!({})).await?;
    messages::publish(&t.broker, "orders", 0..30).await?;
    // These two only shorten the test.
    let quick = json!({
        "updateStrategy": {"progressDeadlineSeconds": 15},
        "consumerPodSpec": {"default": {"terminationGracePeriodSeconds": 1}},
    });
    minimal(t, "app", merged(t.example(&[]), &quick)).await?;
    let before = t.settled("app").await?;
    has_stored(t, "app").await?;

    t.edit(CONSUMER, "app", t.example(&[("WORK_MILLISECONDS", "9999999")])).await?;
    t.pods_when("app", |pods| renewed(&before, pods).len() == 1).await?;
    messages::publish(&t.broker, "orders", 30..90).await?;
    let followed = user.weir("rollout status app").attempt("").await?;
    assert_eq!(followed.code, Some(1), "{followed:?}");
    t.says(CONSUMER, "app", "Stalled=True/ProgressDeadlineExceeded", "nor moved the stored offset").await?;
    assert_eq!(renewed(&before, &t.pods("app").await?).len(), 1);

    assert_holds(user.weir("rollout undo app").run().await?, "returns to its last good spec");
    user.weir("rollout status app").run().await?;
    assert_eq!(renewed(&before, &t.settled("app").await?).len(), 1);
    consumed.all_of(90).await.map(drop)
}

async fn no_hold_lets_a_bad_release_spread(t: &Scene) -> Result<()> {
    backlog(t).await?;
    minimal(t, "app", json!({"consumerName": "ours"})).await?;
    let before = t.settled("app").await?;
    t.set_image("app", "crashing:2").await?;
    let has_one_bad_pod = async || {
        t.says(CONSUMER, "app", "Ready=False/Updating", "1 of 2 pods are updated").await?;
        t.pods_when("app", |pods| images(pods) == ["crashing:2", "app:1"]).await
    };
    has_one_bad_pod().await?;

    reset(t, "skip", eu_to(json!({"skip": 1}))).await?;
    t.says(RESET, "skip", COMPLETE, "").await?;
    has_one_bad_pod().await?;

    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": ["eu"]})).await?;
    t.gone(POD, "app-0").await?;
    t.says(CONSUMER, "app", "Ready=False/Updating", "still counts against maxUnavailable").await?;
    t.edit(CONSUMER, "app", json!({"suspendedRoutingKeys": null})).await?;
    assert_eq!(renewed(&before, &has_one_bad_pod().await?), ["app-0"]);

    set_suspended(t, "app", true).await?;
    set_suspended(t, "app", false).await?;
    has_one_bad_pod().await.map(drop)
}

async fn an_old_pod_that_is_slow_to_stop_fails_no_release(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let program = |script: &str| {
        let container =
            json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", script]});
        let pod = json!({"containers": [container], "terminationGracePeriodSeconds": 25});
        merged(t.example(&[]), &json!({"consumerPodSpec": {"default": pod}}))
    };
    let strategy = json!({"updateStrategy": {"onFailure": "Rollback", "progressDeadlineSeconds": 20}});
    let before = t.running("app", merged(program("trap '' TERM; sleep 9999"), &strategy)).await?;
    t.edit(CONSUMER, "app", program("trap exit TERM; sleep 9999 & wait")).await?;
    let fixed = t.successor(&before["app-0"]).await?;
    assert_holds(text(&fixed, "/spec/containers/0/command/2"), "trap exit");
    t.settled("app").await?;
    assert_eq!(t.occurrences("app", "RolledBack").await?, 0);
    Ok(())
}

async fn undo_goes_back_through_a_suspension(t: &Scene) -> Result<()> {
    let user = User::with_role(t, "edit").await?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    assert_holds(user.weir("rollout undo app").attempt("").await?.stderr, "no earlier good spec");
    for image in ["app:2", "app:3"] {
        t.set_image("app", image).await?;
        t.settled("app").await?;
    }
    set_suspended(t, "app", true).await?;
    assert_eq!(t.api.list(REVISION, "").await?.len(), 2);
    set_suspended(t, "app", false).await?;
    assert_holds(user.weir("rollout undo app").run().await?, "the good spec before its last");
    assert_eq!(images(&t.settled("app").await?), ["app:2"]);
    Ok(())
}
