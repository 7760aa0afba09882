//! What is stored never gets in the way of what comes next.

use axum::http::Method;
use weir_lab::environment::install::is_admitting;

use weir_lab::admission_table::{self as table, manifest};

use super::common::submit;
use crate::support::prelude::*;

cases! {
    Shared: [#[slow] a_stored_default_never_blocks_a_later_edit, an_omitted_replicas_keeps_its_value],
    Alone: [what_got_in_without_the_webhook_is_reported_and_can_be_repaired],
}

const WAYS: [(&str, &str, &str); 3] = [
    ("client", "apply", "apply"),
    ("server", "apply --server-side", "apply --server-side"),
    ("whole", "create", "replace"),
];

/// `kubectl replace` reads the version and then writes, so the controller's first status must be in by then.
async fn await_statuses(t: &Scene) -> Result<()> {
    for kind in [STREAM, CONSUMER] {
        for object in t.api.list(kind, "").await? {
            t.when(kind, name(&object), |_| true).await?;
        }
    }
    Ok(())
}

async fn a_stored_default_never_blocks_a_later_edit(t: &Scene) -> Result<()> {
    for (way, first, second) in WAYS {
        let (mut befores, mut afters) = (Vec::new(), Vec::new());
        for (kind, table) in [(STREAM, table::STREAM_EDITS), (CONSUMER, table::CONSUMER_EDITS)] {
            for (index, row) in table::rows(table, t.namespace()).enumerate() {
                befores.push(manifest(kind, &format!("{way}-{index}"), &row.before.unwrap()));
                afters.push(manifest(kind, &format!("{way}-{index}"), &row.spec));
            }
        }
        for (verb, manifests) in [(first, befores), (second, afters)] {
            let output = submit(t, verb, manifests.join("---\n")).await?;
            assert_eq!(
                (output.code, output.stdout.lines().count()),
                (Some(0), manifests.len()),
                "{verb}: {}",
                output.stderr
            );
            await_statuses(t).await?;
        }
        let spec = async |index: usize| {
            anyhow::Ok(t.api.get(CONSUMER, &format!("{way}-{index}")).await?["spec"].take())
        };
        assert_eq!(spec(1).await?["podDisruptionBudget"], json!({"minAvailable": "50%"}), "{way}");
        assert_eq!(spec(4).await?["updateStrategy"]["type"], "RollingRecreate", "{way}");
    }
    Ok(())
}

async fn an_omitted_replicas_keeps_its_value(t: &Scene) -> Result<()> {
    let row = table::rows("{R, P, B, replicas: 5} => {R, P, B}", "").next().unwrap();
    for (way, first, second) in WAYS {
        for (verb, spec) in [(first, row.before.as_ref().unwrap()), (second, &row.spec)] {
            assert_eq!(submit(t, verb, manifest(CONSUMER, way, spec)).await?.code, Some(0));
            assert_eq!(t.when(CONSUMER, way, |_| true).await?["spec"]["replicas"], 5, "{verb}");
        }
    }
    Ok(())
}

/// Makes both webhooks ask for a namespace label that nobody has, or takes that back.
async fn set_webhook_absent(t: &Scene, is_absent: bool) -> Result<()> {
    let selector = if is_absent { json!({"matchLabels": {"nobody": "has-this"}}) } else { json!({}) };
    let patch =
        json!([{"op": "replace", "path": "/webhooks/0/namespaceSelector", "value": selector}]).to_string();
    for kind in [VALIDATING, MUTATING] {
        kubectl(["patch", kind.2, "weir", "--type=json", "--patch", &patch]).run().await?;
    }
    let invalid = STREAM.named("probe", json!({"spec": {}}));
    eventually("the API server to notice", async || {
        let is_let_in =
            t.api.call(Method::POST, &format!("{}?dryRun=All", t.api.path(STREAM)), &invalid).await.is_ok();
        ensure!(is_let_in == is_absent && is_admitting(&t.api).await? != is_absent);
        Ok(())
    })
    .await
}

async fn what_got_in_without_the_webhook_is_reported_and_can_be_repaired(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"], "deletionPolicy": "delete"})).await?;
    let pods = t.running("app", json!({})).await?;
    let deep = format!("{}1{}", r#"{"a":"#.repeat(300), "}".repeat(300));
    let revision =
        json!({"metadata": {"labels": {"weir.dev/consumer": "other"}}, "revision": 1, "data": "DEEP"});
    let revision = REVISION.named("deep", revision).to_string().replace("\"DEEP\"", &deep);
    kubectl(["create", "--namespace", t.namespace(), "--filename=-"]).feed(revision).await?;
    let reset = json!({"consumerReference": {"name": "app"}, "to": {"position": "End"}, "dryRun": true});
    t.api.create(RESET, "trial", json!({"spec": reset})).await?;
    set_webhook_absent(t, true).await?;
    let rerun = t.edit(RESET, "trial", json!({"to": {"position": "First"}})).await;
    let smuggled = async {
        t.edit(STREAM, "orders", json!({"routingKeys": ["us", "eu"]})).await?;
        t.edit(CONSUMER, "app", json!({"podDisruptionBudget": {"minAvailable": 1, "maxUnavailable": 1}}))
            .await?;
        let deep = CONSUMER
            .named("deep", json!({"spec": {"consumerPodSpec": {"default": "DEEP"}}}))
            .to_string()
            .replace("\"DEEP\"", &deep);
        kubectl(["create", "--namespace", t.namespace(), "--filename=-"]).feed(deep).await
    }
    .await;
    set_webhook_absent(t, false).await?;
    smuggled?;
    assert_holds(format!("{:#}", rerun.unwrap_err()), "cannot change, as a reset runs once");

    let stream = t.says(STREAM, "orders", "Stalled=True/InvalidSpec", "\"us\" was \"eu\"").await?;
    assert_eq!(stream["status"]["partitions"], json!(["orders-eu", "orders-us"]));
    t.says(CONSUMER, "app", "Stalled=True/InvalidSpec", "exclude each other").await?;
    let reason = "--for=jsonpath={.status.conditions[0].reason}=InvalidSpec";
    kubectl(["wait", "--namespace", t.namespace(), "ssc/deep", reason, "--timeout=60s"]).run().await?;
    assert_eq!(t.pods("app").await?, pods);
    assert_eq!(t.running("other", json!({})).await?.len(), 2);

    // Each edit is judged on what it adds, and one that leaves the spec alone is not judged at all.
    t.annotate(CONSUMER, "app", "note", Some("still editable")).await?;
    t.edit(STREAM, "orders", json!({"deletionPolicy": "retain"})).await?;
    t.edit(CONSUMER, "app", json!({"suspend": true})).await?;
    t.pods_when("app", Pods::is_empty).await?;
    assert_holds(
        format!("{:#}", t.edit(CONSUMER, "app", json!({"consumerName": ""})).await.unwrap_err()),
        "is empty",
    );

    t.edit(STREAM, "orders", json!({"routingKeys": ["eu", "us"]})).await?;
    t.edit(CONSUMER, "app", json!({"suspend": false, "podDisruptionBudget": null})).await?;
    t.ready(STREAM, "orders").await?;
    assert_eq!(t.settled("app").await?.len(), 2);
    Ok(())
}
