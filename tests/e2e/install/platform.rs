//! Weir beside roles, PodSecurity, Argo CD, and what came before it.

use std::collections::BTreeSet;

use weir_lab::{
    consumed::Consumed,
    environment::install::{self, objects},
};

use super::common::{find, render};
use crate::{delivery::common::delivery, streams::common::add_super_stream, support::prelude::*};

cases! {
    Shared: [
        the_usual_roles_gain_the_usual_rights,
        #[real] both_deployments_run_restricted_and_the_webhook_has_no_token,
        argo_cd_reads_real_statuses_rightly,
        #[slow] #[real] a_deployment_hands_its_offsets_to_weir_and_takes_them_back,
    ],
    AfterAll: [#[real] the_controller_has_only_the_verbs_that_it_uses],
}

async fn may(user: &str, namespace: &str, action: &str) -> Result<bool> {
    Ok(kubectl(["auth", "can-i", "--as", user, "--namespace", namespace])
        .args(action.split(' '))
        .attempt("")
        .await?
        .stdout
        .trim()
        == "yes")
}

async fn the_usual_roles_gain_the_usual_rights(t: &Scene) -> Result<()> {
    let actions = [
        "list ssc",
        "create sst",
        "patch ssc --subresource=scale",
        "update ssc --subresource=status",
        "list offsetresets",
        "create offsetresets",
    ];
    for (role, rights) in [
        ("view", [true, false, false, false, true, false]),
        ("edit", [true, true, true, false, true, true]),
        ("admin", [true, true, true, false, true, true]),
    ] {
        kubectl([
            "create",
            "rolebinding",
            role,
            "--clusterrole",
            role,
            "--user",
            role,
            "--namespace",
            t.namespace(),
        ])
        .run()
        .await?;
        eventually("the binding", async || {
            may(role, t.namespace(), actions[0]).await?.then_some(()).context("no")
        })
        .await?;
        for (action, right) in actions.into_iter().zip(rights) {
            assert_eq!(may(role, t.namespace(), action).await?, right, "{role}: {action}");
        }
    }
    let controller = "system:serviceaccount:weir-system:weir-controller";
    assert!(
        may(controller, t.namespace(), "get secrets").await?
            && !may(controller, t.namespace(), "list secrets").await?
    );
    Ok(())
}

async fn both_deployments_run_restricted_and_the_webhook_has_no_token(t: &Scene) -> Result<()> {
    let namespace = t.api.cluster().get(NAMESPACE, install::NAMESPACE).await?;
    assert_eq!(namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"], "restricted");
    let system = t.api.within(install::NAMESPACE);
    for (name, has_token) in [("weir-controller", true), ("weir-webhook", false)] {
        let pods = system.list(POD, &format!("app.kubernetes.io/name={name}")).await?;
        assert!(pods.len() == 2 && pods.iter().all(is_ready));
        assert_eq!(pods[0]["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"], true);
        assert_eq!(pods[0]["spec"]["volumes"].to_string().contains("serviceAccountToken"), has_token);
        eventually("its budget", async || {
            (system.get(BUDGET, name).await?["status"]["disruptionsAllowed"] == 1).then_some(()).context("no")
        })
        .await?;
    }
    Ok(())
}

async fn the_controller_has_only_the_verbs_that_it_uses(t: &Scene) -> Result<()> {
    let mut used = BTreeSet::new();
    for line in std::fs::read_to_string(t.lab.audit_log())?
        .lines()
        .filter(|line| line.contains("weir-system:weir-controller"))
    {
        let Ok(request) = serde_json::from_str::<Value>(line) else { continue };
        let resource =
            [text(&request, "/objectRef/resource"), text(&request, "/objectRef/subresource")].join("/");
        used.insert(format!("{} {}", text(&request, "/verb"), resource.trim_end_matches('/')));
    }
    let objects = render("kustomize build manifests").await?;
    assert!(find(&objects, "ClusterRole", "weir-controller-streams").is_object());
    let rules = objects
        .iter()
        .filter(|it| name(it).starts_with("weir-controller"))
        .flat_map(|role| items(&role["rules"]));
    let mut granted = BTreeSet::new();
    for rule in rules {
        for resource in items(&rule["resources"]) {
            granted.extend(
                items(&rule["verbs"]).iter().map(|verb| format!("{} {}", text(verb, ""), text(resource, ""))),
            );
        }
    }
    // That one is asked of us by the API server when we set blockOwnerDeletion, and is never a request.
    assert_eq!(Vec::from_iter(granted.difference(&used)), ["update superstreamconsumers/finalizers"]);
    Ok(())
}

fn lua(value: &Value) -> String {
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(text) => format!("[==[{text}]==]"),
        Value::Array(items) => format!("{{{}}}", items.iter().map(lua).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => format!(
            "{{{}}}",
            fields
                .iter()
                .map(|(key, it)| format!("[ [==[{key}]==] ]={}", lua(it)))
                .collect::<Vec<_>>()
                .join(",")
        ),
        scalar => scalar.to_string(),
    }
}

async fn argo_cd_reads_real_statuses_rightly(t: &Scene) -> Result<()> {
    let checks = objects(&std::fs::read_to_string(checkout().join("manifests/argocd/health.yaml"))?)?;
    let health = async |object: Value| {
        let check = text(
            &checks[0],
            &format!("/data/resource.customizations.health.weir.dev_{}", text(&object, "/kind")),
        );
        let program = format!(
            "obj = {}\nlocal health = (function()\n{check}\nend)()\nio.write(health.status, ': ', health.message)",
            lua(&object)
        );
        command("lua", ["-"]).feed(program).await
    };
    assert_holds(
        health(t.stream("lost", json!({"vhost": "none"})).await?).await?,
        "Progressing: Weir has yet to see",
    );
    assert_holds(
        health(t.says(STREAM, "lost", "Stalled=True/VhostNotFound", "").await?).await?,
        "Degraded: the broker of",
    );
    assert_holds(health(t.orders(json!({})).await?).await?, "Healthy: the broker holds");
    t.stream("grown", json!({"partitions": 1, "growth": "Ordered"})).await?;
    t.ready(STREAM, "grown").await?;
    t.edit(STREAM, "grown", json!({"partitions": 2})).await?;
    let grown = t.says(STREAM, "grown", "Reconciling=True/WaitingForProducers", "").await?;
    assert_holds(health(grown).await?, "Suspended: stop every producer");

    t.running("app", json!({})).await?;
    assert_holds(health(t.ready(CONSUMER, "app").await?).await?, "Healthy: 3 of 3");
    // Nobody reads on a simulated node. Only under delivery is that certain to be a fault.
    t.running("posted", delivery()).await?;
    for (name, expected) in [("app", "Healthy: "), ("posted", "Progressing: nobody reads")] {
        assert_holds(health(t.says(CONSUMER, name, "Consuming=False/NoReader", "").await?).await?, expected);
    }
    for (strategy, reason) in [
        (json!({"paused": true}), "Paused"),
        (json!({"paused": null, "canary": {"pods": 1}}), "CanaryHolding"),
    ] {
        t.edit(CONSUMER, "app", json!({"updateStrategy": strategy})).await?;
        t.set_image("app", "app:2").await?;
        let held = t.says(CONSUMER, "app", &format!("Reconciling=True/{reason}"), "").await?;
        assert_holds(health(held).await?, "Suspended: ");
    }
    assert_holds(health(t.set_image("app", "crashing:2").await?).await?, "Progressing");
    assert_holds(
        health(t.says(CONSUMER, "app", "Reconciling=True/Updating", "").await?).await?,
        "Progressing",
    );
    t.edit(CONSUMER, "app", json!({"updateStrategy": {"progressDeadlineSeconds": 1}})).await?;
    assert_holds(
        health(t.says(CONSUMER, "app", "Stalled=True/ProgressDeadlineExceeded", "").await?).await?,
        "Degraded",
    );
    t.edit(CONSUMER, "app", json!({"updateStrategy": {"onFailure": "Rollback"}})).await?;
    assert_holds(health(t.says(CONSUMER, "app", "Stalled=True/RolledBack", "").await?).await?, "Degraded");
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    assert_holds(health(t.says(CONSUMER, "app", "Suspended=True/Suspended", "").await?).await?, "Suspended");

    for (consumer, condition, expected) in
        [("app", "Complete=True/DryRun", "Healthy"), ("none", "Failed=True/ConsumerNotFound", "Degraded")]
    {
        let spec =
            json!({"consumerReference": {"name": consumer}, "to": {"position": "End"}, "dryRun": true});
        assert_holds(
            health(t.api.create(RESET, consumer, json!({"spec": spec})).await?).await?,
            "Progressing",
        );
        assert_holds(health(t.says(RESET, consumer, condition, "").await?).await?, expected);
    }
    Ok(())
}

/// The steps of docs/moving.md.
async fn a_deployment_hands_its_offsets_to_weir_and_takes_them_back(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    add_super_stream(t, &t.broker.vhost, &["orders", "--partitions", "2"]).await?;
    let variables = [
        ("SUPER_STREAM", "orders"),
        ("SUPER_STREAM_VHOST", &t.broker.vhost),
        ("SUPER_STREAM_CONSUMER_NAME", "invoicing"),
    ];
    let (labels, pod) = (json!({"app": "old"}), t.example(&variables)["consumerPodSpec"]["default"].take());
    let deployment = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    t.api.create(DEPLOYMENT, "app-old", json!({"spec": deployment})).await?;
    let consume = async |numbers: std::ops::Range<u64>| {
        messages::publish(&t.broker, "orders", numbers.clone()).await?;
        consumed.all_of(numbers.end).await
    };
    consume(0..100).await?;

    t.orders(json!({"partitions": 2, "adopt": true})).await?;
    t.edit(DEPLOYMENT, "app-old", json!({"replicas": 0})).await?;
    eventually("its pods to go", async || {
        t.api.list(POD, "app=old").await?.is_empty().then_some(()).context("one remains")
    })
    .await?;
    t.running("app", merged(t.example(&[]), &json!({"consumerName": "invoicing"}))).await?;
    consume(100..200).await?;

    t.api.delete(CONSUMER, "app").await?;
    t.api.delete(STREAM, "orders").await?;
    t.pods_when("app", Pods::is_empty).await?;
    t.edit(DEPLOYMENT, "app-old", json!({"replicas": 1})).await?;
    let lines = consume(200..300).await?;
    assert_eq!(
        (lines.len(), lines.iter().filter(|line| line.pod.starts_with("app-old")).count()),
        (300, 200)
    );
    Ok(())
}
