//! Objects that the API server accepts, and a strict parser would not.

use axum::http::Method;

use crate::{
    consumers::common::{counts, images},
    support::{controller::Controller, prelude::*},
};

cases! {
    OwnController: [
        a_far_date_in_any_object_stops_nothing_and_reaches_no_log,
        an_unreadable_status_never_passes_for_an_empty_one,
    ],
}

const FAR: &str = "9999-12-31T23:59:59Z";

async fn a_far_date_in_any_object_stops_nothing_and_reaches_no_log(t: &Scene) -> Result<()> {
    let first = Controller::start(t, &[])?;
    t.orders(json!({})).await?;
    let spec = json!({"assignment": "Balanced", "replicas": 3, "service": {"ports": [{"port": 80}]}});
    t.running("app", spec).await?;
    first.kill().await?;

    let group = json!({"weir.dev/update-group": "g"});
    let lease = json!({"metadata": {"labels": group, "annotations": group}, "spec": {"renewTime": "9999-12-31T23:59:59.000000Z"}});
    t.api.create(LEASE, "weir-group-other", lease).await?;
    let pod_status = json!({"status": {"startTime": FAR, "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": FAR, "lastProbeTime": FAR}]}});
    t.api.patch(POD, "app-1/status", pod_status).await?;
    for kind in [SECRET, SERVICE, BUDGET, REVISION, STREAM, CONSUMER] {
        for object in t.api.list(kind, "").await? {
            let mut fields = object["metadata"]["managedFields"].clone();
            (fields[0]["manager"], fields[0]["time"]) = (json!("far"), json!(FAR));
            let patched =
                t.api.patch(kind, name(&object), json!({"metadata": {"managedFields": fields}})).await?;
            assert_holds(patched.to_string(), FAR);
        }
    }

    let controller = Controller::start(t, &["--log-level=debug"])?;
    t.edit(STREAM, "orders", json!({"retention": {"maxAge": "7d"}})).await?;
    t.says(STREAM, "orders", "RetentionApplied=True/PolicyInForce", "").await?;
    t.edit(CONSUMER, "app", json!({"service": null})).await?;
    t.set_image("app", "app:2").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);
    // The second is the password, as a Secret holds it.
    for words in ["9999-12", "Z3Vlc3Q=", "a watch broke off", "reply cannot be read"] {
        assert!(!controller.log().contains(words), "{}", controller.log());
    }
    Ok(())
}

async fn an_unreadable_status_never_passes_for_an_empty_one(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.orders(json!({})).await?;
    t.running("app", json!({})).await?;
    t.set_image("app", "crashing:2").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "CrashLoopBackOff").await?;
    let record = counts(t, "app", 2, 1).await?;
    let set_start = async |time: &Value| {
        t.api
            .patch(CONSUMER, "app/status", json!({"status": {"updateProgress": {"updateStartedAt": time}}}))
            .await
    };

    set_start(&json!(FAR)).await?;
    let stalled = t.says(CONSUMER, "app", "Stalled=True/StatusUnreadable", "--subresource=status").await?;
    assert_eq!(stalled["status"]["updateProgress"]["moved"], "0");
    eventually("the metric", async || {
        controller.metric(&["weir_consumer_stalled", "StatusUnreadable"]).await?.context("none")
    })
    .await?;
    set_start(&record["updateStartedAt"]).await?;
    t.says(CONSUMER, "app", "Reconciling=True/Updating", "").await?;
    assert_eq!(counts(t, "app", 2, 1).await?, record);

    // A fault in the conditions is cured by reporting it, and the confirmed partitions stand meanwhile.
    let mut stream = t.api.get(STREAM, "orders").await?;
    stream["status"]["conditions"][0]["lastTransitionTime"] = json!(FAR);
    t.api.call(Method::PUT, &format!("{}/orders/status", t.api.path(STREAM)), &stream).await?;
    let is_cured =
        |it: &Value| condition(it, "Ready")["status"] == "True" && !it["status"].to_string().contains(FAR);
    assert_eq!(
        t.when(STREAM, "orders", is_cured).await?["status"]["partitions"],
        stream["status"]["partitions"]
    );
    assert_eq!(images(&t.pods("app").await?), ["crashing:2", "app:1", "app:1"]);
    Ok(())
}
