//! The component that has kustomize rename what Weir's kinds refer to.

use std::fs;

use super::common::{find, render};
use crate::support::prelude::*;

cases! {
    Shared: [a_prefix_and_generated_names_reach_every_reference],
}

/// It names everything `x`.
fn pod_spec() -> Value {
    let (named, key) = (json!({"name": "x"}), json!({"name": "x", "key": "k"}));
    let container = json!([{
        "name": "app",
        "env": [{"name": "A", "valueFrom": {"secretKeyRef": key}}, {"name": "B", "valueFrom": {"configMapKeyRef": key}}],
        "envFrom": [{"secretRef": named}, {"configMapRef": named}],
    }]);
    json!({
        "containers": container,
        "initContainers": container,
        "imagePullSecrets": [named],
        "serviceAccountName": "x",
        "priorityClassName": "x",
        "volumes": [
            {"name": "a", "secret": {"secretName": "x"}},
            {"name": "b", "configMap": named},
            {"name": "c", "projected": {"sources": [{"secret": named}, {"configMap": named}]}},
            {"name": "d", "persistentVolumeClaim": {"claimName": "x"}},
        ],
    })
}

async fn a_prefix_and_generated_names_reach_every_reference(_: &Scene) -> Result<()> {
    let (pod, named) = (pod_spec(), json!({"name": "x"}));
    let mut own = pod.clone();
    let ephemeral = json!({"volumeClaimTemplate": {"spec": {"storageClassName": "x"}}});
    own["volumes"] = json!([{"csi": {"nodePublishSecretRef": named}}, {"ephemeral": ephemeral}]);
    let consumer = json!({
        "superStreamReference": named,
        "restartOn": {"secrets": ["x"], "configMaps": ["x"]},
        "volumeClaimTemplates": [{"spec": {"storageClassName": "x"}}],
        "consumerPodSpec": {"default": pod, "overrides": [{"patch": pod}, {"patch": own}], "perRoutingKey": {"eu": pod}},
    });
    let elsewhere = json!({"superStreamReference": {"name": "x", "namespace": "elsewhere"}});
    let mut objects = vec![
        STREAM.named("x", json!({"spec": {"rabbitmqClusterReference": {"connectionSecret": named}}})),
        STREAM.named("y", json!({"spec": {"rabbitmqClusterReference": named}})),
        CONSUMER.named("x", json!({"spec": consumer})),
        CONSUMER.named("far", json!({"spec": elsewhere})),
        RESET.named("x", json!({"spec": {"consumerReference": named}})),
        DEPLOYMENT.named("x", json!({"spec": {"template": {"spec": pod}}})),
    ];
    let others = [
        ("rabbitmq.com/v1beta1", "RabbitmqCluster"),
        ("scheduling.k8s.io/v1", "PriorityClass"),
        ("storage.k8s.io/v1", "StorageClass"),
    ];
    objects.extend(others.map(|(version, kind)| Kind(version, kind, "").named("x", json!({}))));
    objects.extend([SERVICE_ACCOUNT, CLAIM].map(|kind| kind.named("x", json!({}))));

    let folder = tempfile::tempdir()?;
    command("cp", ["-R"])
        .arg(checkout().join("manifests/components/name-references"))
        .arg(folder.path())
        .run()
        .await?;
    // The manual's way to reach a key of perRoutingKey.
    let manual = fs::read_to_string(checkout().join("docs/install.md"))?;
    let copy = manual.lines().find(|line| line.starts_with("sed ")).context("the manual has no such line")?;
    command("sh", ["-c", copy]).current_dir(&folder).run().await?;
    let generated = json!([{"name": "x", "literals": ["k=v"]}]);
    let kustomization = json!({
        "namePrefix": "p-",
        "resources": ["objects.yaml"],
        "components": ["name-references"],
        "configurations": ["eu.yaml"],
        "secretGenerator": generated,
        "configMapGenerator": generated,
    });
    fs::write(folder.path().join("kustomization.yaml"), kustomization.to_string())?;
    fs::write(
        folder.path().join("objects.yaml"),
        String::from_iter(objects.iter().map(|it| format!("---\n{it}\n"))),
    )?;
    let mut built = render(&format!("kustomize build {}", folder.path().display())).await?;

    // kustomize's own rules for a Deployment say what each name in a pod spec should become.
    let expected = &find(&built, "Deployment", "p-x")["spec"]["template"]["spec"];
    let specs = &find(&built, CONSUMER.1, "p-x")["spec"]["consumerPodSpec"];
    assert_eq!(
        [&specs["default"], &specs["overrides"][0]["patch"], &specs["perRoutingKey"]["eu"]],
        [expected; 3]
    );
    let secret = &expected["imagePullSecrets"][0]["name"];
    assert!(secret.as_str().is_some_and(|name| name.starts_with("p-x-")), "{secret}");
    assert_eq!(
        find(&built, STREAM.1, "p-x")["spec"]["rabbitmqClusterReference"]["connectionSecret"]["name"],
        *secret
    );
    assert_eq!(find(&built, CONSUMER.1, "p-x")["spec"]["restartOn"]["secrets"][0], *secret);
    assert_eq!(find(&built, CONSUMER.1, "p-far")["spec"], elsewhere);
    built.retain(|object| name(object) != "p-far");
    assert!(!json!(built).to_string().contains("\"x\""), "a name is stale: {:#}", json!(built));
    Ok(())
}
