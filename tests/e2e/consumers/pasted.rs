//! Specs that were copied from what Kubernetes prints, or written for another version of it.

use crate::support::prelude::*;

cases! {
    Shared: [a_stateful_sets_templates_can_be_pasted_and_a_deleted_claim_comes_back, a_field_that_the_cluster_drops_is_named],
}

async fn a_stateful_sets_templates_can_be_pasted_and_a_deleted_claim_comes_back(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    let (labels, mut pod) = (json!({"app": "old"}), simulated("app:1"));
    pod["containers"][0]["volumeMounts"] = json!([{"name": "state", "mountPath": "/state"}]);
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let set = json!({
        "replicas": 0,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
        "volumeClaimTemplates": [{"metadata": {"name": "state"}, "spec": claim}],
    });
    let printed = t.api.create(STATEFUL_SET, "old", json!({"spec": set})).await?["spec"].take();
    assert_eq!(printed["volumeClaimTemplates"][0]["status"]["phase"], "Pending");
    let mut spec = json!({
        "superStreamReference": {"name": "orders"},
        "podMetadata": printed["template"]["metadata"],
        "consumerPodSpec": {"default": printed["template"]["spec"]},
        "volumeClaimTemplates": printed["volumeClaimTemplates"],
    });
    // Older versions print these too.
    spec["podMetadata"]["creationTimestamp"] = Value::Null;
    spec["volumeClaimTemplates"][0]["metadata"]["creationTimestamp"] = Value::Null;
    let manifest = CONSUMER.named("app", json!({"spec": spec})).to_string();
    for verb in ["create --dry-run=server", "apply --dry-run=server", "apply --server-side"] {
        let output =
            kubectl(verb.split(' ').chain(["-n", t.namespace(), "-f", "-"])).attempt(&manifest).await?;
        assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""), "{verb}");
    }

    // No volume is on offer, so the pod gets no node, and does not protect its claim.
    let pods = t.pods_when("app", |pods| pods.len() == 1).await?;
    assert_eq!(pods["app-0"]["metadata"]["annotations"]["weir.dev/dropped-fields"], Value::Null);
    let first = t.api.get(CLAIM, "state-app-0").await?;
    kubectl(["create", "quota", "none", "--hard=persistentvolumeclaims=0", "-n", t.namespace()])
        .run()
        .await?;
    eventually("the quota", async || {
        let trial = kubectl(["create", "--dry-run=server", "-n", t.namespace(), "-f", "-"])
            .attempt(CLAIM.named("trial", json!({"spec": claim})).to_string())
            .await?;
        trial.stderr.contains("exceeded quota").then_some(()).context("it is not in force")
    })
    .await?;
    t.api.delete(CLAIM, "state-app-0").await?;
    t.says(CONSUMER, "app", "Ready=False/PodsNotReady", "exceeded quota").await?;
    kubectl(["delete", "quota", "none", "-n", t.namespace()]).run().await?;
    let second = eventually("the claim to be made again", async || {
        Some(t.api.get(CLAIM, "state-app-0").await?)
            .filter(|claim| uid(claim) != uid(&first))
            .context("it is the old one")
    });
    assert_eq!(second.await?["metadata"]["annotations"]["weir.dev/partition"], "orders-0");
    assert_eq!(uid(&t.pods("app").await?["app-0"]), uid(&pods["app-0"]));
    Ok(())
}

async fn a_field_that_the_cluster_drops_is_named(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    // The lab's version does not know the first, and has the second behind a closed feature gate.
    let newer = json!({"schedulingGroup": {"podGroupName": "a"}, "hostnameOverride": "a"});
    t.running("app", json!({"consumerPodSpec": {"default": newer}})).await?;
    let words = "has dropped spec.hostnameOverride, spec.schedulingGroup from pod app-0";
    t.says(CONSUMER, "app", "Ready=True/PodsReady", words).await?;

    let corrected = json!({"schedulingGroup": null, "hostnameOverride": null});
    t.edit(CONSUMER, "app", json!({"consumerPodSpec": {"default": corrected}})).await?;
    assert_eq!(condition(&t.ready(CONSUMER, "app").await?, "Ready")["message"], "1 of 1 pods are Ready");
    Ok(())
}
