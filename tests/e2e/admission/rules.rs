//! Every rule and warning, through kubectl and the API server, and through `check`.

use weir_lab::admission_table::{self as table, manifest};

use super::common::submit;
use crate::support::prelude::*;

cases! {
    Shared: [
        #[slow] streams_are_judged_alike_by_the_cluster_and_by_check,
        #[slow] consumers_are_judged_alike_by_the_cluster_and_by_check,
        resets_are_judged_alike_by_the_cluster_and_by_check,
        the_defaults_are_stored_and_nothing_else,
        a_null_in_a_patch_is_denied_wherever_it_arrives,
        a_name_must_serve_the_pods_and_the_service,
        a_missing_space_after_a_colon_is_explained,
        a_denial_has_a_cause_for_each_fault,
        a_generated_name_is_admitted_and_resolved_later,
    ],
}

async fn streams_are_judged_alike_by_the_cluster_and_by_check(t: &Scene) -> Result<()> {
    judge_table(t, STREAM, table::STREAMS).await
}

async fn consumers_are_judged_alike_by_the_cluster_and_by_check(t: &Scene) -> Result<()> {
    judge_table(t, CONSUMER, table::CONSUMERS).await
}

async fn resets_are_judged_alike_by_the_cluster_and_by_check(t: &Scene) -> Result<()> {
    judge_table(t, RESET, table::RESETS).await
}

async fn judge_table(t: &Scene, kind: Kind, table: &'static str) -> Result<()> {
    let mut wrong = Vec::new();
    for (index, row) in table::rows(table, t.namespace()).enumerate() {
        let name = format!("case-{index}");
        let previous = tempfile::NamedTempFile::new()?;
        if let Some(before) = &row.before {
            let before = manifest(kind, &name, before);
            let applied = submit(t, "apply", &before).await?;
            ensure!(applied.code == Some(0), "{}\n{}", row.line, applied.stderr);
            std::fs::write(&previous, before)?;
        }
        let manifest = manifest(kind, &name, &row.spec);
        let cluster = submit(t, "apply --dry-run=server", &manifest).await?;
        let mut check =
            command(&t.lab.binaries.webhook, ["check", "-", "--namespace", t.namespace(), "--against"]);
        let check = check.arg(previous.path()).attempt(&manifest).await?;
        for (who, code, said) in
            [("cluster", cluster.code, cluster.stderr), ("check", check.code, check.stdout)]
        {
            ensure!(
                matches!(code, Some(0 | 1)),
                "{}
{who} crashed: {said}",
                row.line
            );
            wrong.extend(row.mismatch(code == Some(0), &said).map(|mismatch| format!("{who}: {mismatch}")));
        }
    }
    ensure!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

async fn the_defaults_are_stored_and_nothing_else(t: &Scene) -> Result<()> {
    let reference = json!({"rabbitmqClusterReference": {"name": "none"}});
    let stream = t.api.create(STREAM, "orders", json!({"spec": reference})).await?;
    assert_eq!(
        stream["spec"],
        merged(reference, &json!({"name": "orders", "vhost": "/", "deletionPolicy": "retain"}))
    );
    assert_eq!(stream["status"]["observedGeneration"], -1);

    let written = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": simulated("app:1")}});
    let strategy = json!({"type": "RollingRecreate", "maxUnavailable": 1, "progressDeadlineSeconds": 600});
    let stored = merged(written.clone(), &json!({"assignment": "PerPartition", "updateStrategy": strategy}));
    let consumer = t.api.create(CONSUMER, "plain", json!({"spec": written})).await?;
    assert_eq!((&consumer["spec"], &consumer["status"]["observedGeneration"]), (&stored, &json!(-1)));

    let own = json!({"assignment": "Balanced", "updateStrategy": {"maxUnavailable": "50%"}});
    assert_eq!(
        t.api.create(CONSUMER, "balanced", json!({"spec": merged(written, &own)})).await?["spec"],
        merged(merged(stored, &own), &json!({"replicas": 2}))
    );
    Ok(())
}

/// The tables go through a client-side apply, which drops a null before the API server sees it.
async fn a_null_in_a_patch_is_denied_wherever_it_arrives(t: &Scene) -> Result<()> {
    let overrides = json!([{"routingKeys": ["eu"], "patch": {"nodeSelector": null}}]);
    let pod_specs = json!({"default": simulated("app:1"), "overrides": overrides});
    let spec = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": pod_specs});
    let manifest = manifest(CONSUMER, "app", &spec.to_string());
    let cluster = submit(t, "apply --server-side", &manifest).await?;
    let check = command(&t.lab.binaries.webhook, ["check", "-"]).attempt(&manifest).await?;
    for (code, said) in [(cluster.code, cluster.stderr), (check.code, check.stdout)] {
        assert_eq!(code, Some(1), "{said}");
        assert_holds(&said, "patch.nodeSelector: is null");
        assert_holds(&said, "perRoutingKey");
    }
    Ok(())
}

async fn a_name_must_serve_the_pods_and_the_service(t: &Scene) -> Result<()> {
    let refusal = t.consumer(&"n".repeat(64), json!({})).await.unwrap_err();
    assert_holds(format!("{refusal:#}"), "has 64 characters, and the label that marks its pods holds 63");
    let refusal = t.consumer("a.b", json!({"service": {"ports": [{"port": 80}]}})).await.unwrap_err();
    assert_holds(format!("{refusal:#}"), "spec.service: a Service cannot be named \"a.b\"");

    t.orders(json!({"partitions": 1})).await?;
    for name in ["n".repeat(63), "1.b".to_owned()] {
        assert_eq!(t.running(&name, json!({})).await?.len(), 1);
    }
    Ok(())
}

/// Not in the table, as a client-side apply drops such a key before any server sees it.
async fn a_missing_space_after_a_colon_is_explained(t: &Scene) -> Result<()> {
    let specs = "{R, P, podMetadata: {labels: {a:b}}}\n{R, consumerPodSpec: {default: {containers: [{C}], nodeSelector: {a:b}}}}";
    for row in table::rows(specs, "") {
        let manifest = manifest(CONSUMER, "app", &row.spec);
        let check = command(&t.lab.binaries.webhook, ["check", "-"]).attempt(&manifest).await?;
        for said in [submit(t, "create", &manifest).await?.stderr, check.stdout] {
            assert_holds(said, "[\"a:b\"]: is a key without a value: put a space after the colon");
        }
    }
    Ok(())
}

async fn a_denial_has_a_cause_for_each_fault(t: &Scene) -> Result<()> {
    t.stream("orders", json!({"routingKeys": ["eu", "us"]})).await?;
    let refusal =
        t.edit(STREAM, "orders", json!({"routingKeys": ["us", "eu"], "vhost": "prod"})).await.unwrap_err();
    let Some(kube::Error::Api(status)) = refusal.downcast_ref() else { panic!("{refusal}") };
    assert_eq!((status.code, status.reason.as_str()), (422, "Invalid"));
    let causes = &status.details.as_ref().unwrap().causes;
    assert_eq!(
        Vec::from_iter(causes.iter().map(|cause| &cause.field)),
        ["spec.vhost", "spec.routingKeys[0]"]
    );
    for cause in causes {
        assert_holds(&status.message, &format!("* {}: {}", cause.field, cause.message));
    }
    Ok(())
}

async fn a_generated_name_is_admitted_and_resolved_later(t: &Scene) -> Result<()> {
    let spec = json!({"partitions": 1, "vhost": t.broker.vhost, "rabbitmqClusterReference": {"connectionSecret": {"name": "broker"}}});
    let stream =
        t.api.create(STREAM, "", json!({"metadata": {"generateName": "orders-"}, "spec": spec})).await?;
    assert_eq!(stream["spec"]["name"], Value::Null);
    assert_eq!(
        t.ready(STREAM, name(&stream)).await?["status"]["partitions"],
        json!([format!("{}-0", name(&stream))])
    );
    assert_eq!(t.edit(STREAM, name(&stream), json!({"partitions": 2})).await?["spec"]["name"], name(&stream));
    Ok(())
}
