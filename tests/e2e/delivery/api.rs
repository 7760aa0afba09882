//! The pod that the controller builds, as the API server judges it.

use super::common::{LOGIN, delivery};
use crate::support::{controller::Controller, prelude::*, user::User};

cases! {
    Shared: [the_sidecar_passes_restricted_and_alone_has_the_login, a_quota_is_judged_on_the_pod_as_built],
    OwnController: [an_upgrade_restarts_no_pod_and_the_status_names_older_sidecars],
}

fn with_pod(fields: Value) -> Value {
    merged(delivery(), &json!({"consumerPodSpec": {"default": fields}}))
}

async fn the_sidecar_passes_restricted_and_alone_has_the_login(t: &Scene) -> Result<()> {
    let labels = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    t.api.cluster().patch(NAMESPACE, t.namespace(), labels).await?;
    t.orders(json!({"routingKeys": ["$(HOME)", "b"]})).await?;
    let security = json!({
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let container = |name| json!([{"name": name, "image": "app:1", "securityContext": security}]);
    let spec = with_pod(json!({"containers": container("app"), "initContainers": container("first")}));
    let pod = t
        .running("app", merged(spec, &json!({"assignment": "Balanced", "replicas": 1})))
        .await?
        .remove("app-0")
        .unwrap();

    let [first, sidecar] = items(&pod["spec"]["initContainers"]) else { panic!("{pod}") };
    let image = t.api.get(CONSUMER, "app").await?["status"]["sidecarImage"].take();
    assert_eq!(
        json!([sidecar["name"], sidecar["restartPolicy"], sidecar["image"]]),
        json!(["weir", "Always", image])
    );
    assert_eq!(image, "localhost/weir:dev");
    assert!(
        items(&sidecar["args"]).contains(&json!(r#"--partition=["orders-$$(HOME)","$$(HOME)"]"#)),
        "{sidecar}"
    );
    assert!(!sidecar.to_string().contains("Probe") && sidecar.to_string().contains(LOGIN));
    for own in [first, &pod["spec"]["containers"][0]] {
        assert!(!own.to_string().contains("weir-login") && own["lifecycle"].is_null(), "{own}");
    }
    assert_eq!(pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"], "true");
    Ok(())
}

async fn a_quota_is_judged_on_the_pod_as_built(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    // The first is the one that a refusal names, and says nothing of memory.
    for (name, hard) in [("a", json!({"pods": 1})), ("b", json!({"requests.memory": "100Mi"}))] {
        t.api.create(QUOTA, name, json!({"spec": {"hard": hard}})).await?;
    }
    let app = |image| json!({"containers": [{"name": "app", "image": image, "resources": {"requests": {"memory": "68Mi"}}}]});
    let first = t.running("app", with_pod(app("app:1"))).await?;
    t.edit(CONSUMER, "app", with_pod(app("app:2"))).await?;
    let second = t.successor(&first["app-0"]).await?;

    t.edit(CONSUMER, "app", json!({"delivery": {"resources": {"requests": {"memory": "33Mi"}}}})).await?;
    t.says(CONSUMER, "app", "Stalled=True/PodSpecRejected", "exceeded quota").await?;
    assert_eq!(uid(&t.api.get(POD, "app-0").await?), uid(&second));
    Ok(())
}

async fn an_upgrade_restarts_no_pod_and_the_status_names_older_sidecars(t: &Scene) -> Result<()> {
    let old = Controller::start(t, &["--sidecar-image=weir:1"])?;
    t.orders(json!({"partitions": 2})).await?;
    let before = t.running("app", with_pod(json!({"securityContext": {"runAsUser": 0}}))).await?;
    old.kill().await?;
    let _new = Controller::start(t, &["--sidecar-image=weir:2"])?;
    t.when(CONSUMER, "app", |it| {
        it["status"]["sidecarImage"] == "weir:2" && it["status"]["updatedReplicas"] == 2
    })
    .await?;
    let renewed = t.successor(&t.delete_pod("app-0").await?).await?;
    let sidecar = &renewed["spec"]["initContainers"][0];
    assert_eq!(json!([sidecar["image"], sidecar["securityContext"]["runAsUser"]]), json!(["weir:2", 65532]));
    assert_eq!(renewed["metadata"]["labels"], before["app-0"]["metadata"]["labels"]);
    assert_eq!(uid(&t.api.get(POD, "app-1").await?), uid(&before["app-1"]));
    assert_holds(
        User::with_role(t, "view").await?.weir("status app").run().await?,
        "is of an older Weir in app-1;",
    );
    Ok(())
}
