//! What a platform team sets in the chart.

use super::common::{CHART, find, render, run};
use crate::support::prelude::*;

cases! {
    Shared: [
        the_charts_values_are_checked_and_applied,
        a_platform_teams_values_reach_every_object,
        the_charts_monitoring_is_that_of_kustomize,
        the_values_of_the_first_release_still_render_the_same,
    ],
}

async fn the_charts_values_are_checked_and_applied(_: &Scene) -> Result<()> {
    for bad in [
        "replica=3",
        "webhook.replicas=0",
        "controllers={consumers}",
        "watchNamespaces={A}",
        "certManager.issuerRef.kind=Issuer",
        "image.digest=v1",
        "webhook.port=443",
        "controller.hostNetwork=true",
        "podLabels.version=1",
    ] {
        assert_holds(
            run(&format!("{CHART} --set {bad}")).await.unwrap_err().to_string(),
            "don't meet the specifications",
        );
    }
    assert_holds(
        run(&format!("{CHART} --set webhook.port=8080")).await.unwrap_err().to_string(),
        "must differ",
    );
    let values = "priorityClassName=high,nodeSelector.pool=infra,image.tag=v9,certManager.issuerRef.name=own,webhook.args={--log-format=json}";
    let objects = render(&format!("{CHART} --set {values}")).await?;
    for deployment in ["weir-webhook", "weir-controller"] {
        let pod = &find(&objects, "Deployment", deployment)["spec"]["template"]["spec"];
        let settings = json!([pod["priorityClassName"], pod["nodeSelector"], pod["containers"][0]["image"]]);
        assert_eq!(settings, json!(["high", {"pool": "infra"}, "localhost/weir:v9"]));
    }
    assert_holds(find(&objects, "Deployment", "weir-webhook").to_string(), "--log-format=json");
    assert_eq!(find(&objects, "Certificate", "weir-webhook")["spec"]["issuerRef"], json!({"name": "own"}));
    assert!(objects.iter().all(|object| object["kind"] != "Issuer"));
    Ok(())
}

async fn render_with(values: &Value) -> Result<Vec<Value>> {
    let file = tempfile::NamedTempFile::new()?;
    serde_json::to_writer(&file, values)?;
    render(&format!("{CHART} --values {}", file.path().display())).await
}

async fn a_platform_teams_values_reach_every_object(t: &Scene) -> Result<()> {
    let digest = format!("sha256:{}", "a".repeat(64));
    let extras = json!({
        "serviceAccount": {"annotations": {"role": "arn"}},
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "extraVolumes": [{"name": "ca", "configMap": {"name": "ca"}}],
        "extraVolumeMounts": [{"name": "ca", "mountPath": "/ca"}],
    });
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "infra", "operator": "Exists"}]}]}}});
    let objects = render_with(&json!({
        "image": {"digest": digest, "pullPolicy": "Always"},
        "certManager": {"enabled": false},
        "networkPolicy": {"enabled": true},
        "commonLabels": {"team": "true", "app.kubernetes.io/name": "other"},
        "commonAnnotations": {"owner": "a: b"},
        "podLabels": {"tier": "1"},
        "podAnnotations": {"scrape": "no"},
        "affinity": affinity,
        "podSecurityContext": {"runAsUser": 1234},
        "securityContext": {"readOnlyRootFilesystem": false},
        "controller": extras,
        "webhook": merged(extras.clone(), &json!({"port": 10250, "metricsPort": 10251, "hostNetwork": true})),
    }))
    .await?;
    for metadata in objects.iter().map(|object| &object["metadata"]) {
        assert_eq!(
            json!([metadata["labels"]["team"], metadata["annotations"]["owner"]]),
            json!(["true", "a: b"]),
            "{metadata}"
        );
    }
    for deployment in ["weir-webhook", "weir-controller"] {
        let template = &find(&objects, "Deployment", deployment)["spec"]["template"];
        let (pod, container) = (&template["spec"], &template["spec"]["containers"][0]);
        let labels = json!({"app.kubernetes.io/name": deployment, "app.kubernetes.io/part-of": "weir", "team": "true", "tier": "1"});
        let annotations = &template["metadata"]["annotations"];
        assert_eq!(template["metadata"]["labels"], labels);
        assert_eq!(
            json!([annotations["owner"], annotations["scrape"], pod["affinity"]]),
            json!(["a: b", "no", affinity])
        );
        assert_eq!(
            json!([container["image"], container["imagePullPolicy"]]),
            json!([format!("localhost/weir@{digest}"), "Always"])
        );
        assert_eq!(
            pod["securityContext"],
            json!({"runAsNonRoot": true, "runAsUser": 1234, "seccompProfile": {"type": "RuntimeDefault"}})
        );
        assert_eq!(
            container["securityContext"],
            json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": false, "capabilities": {"drop": ["ALL"]}})
        );
        for (list, extra) in [
            (&container["env"], "extraEnv"),
            (&container["volumeMounts"], "extraVolumeMounts"),
            (&pod["volumes"], "extraVolumes"),
        ] {
            assert_eq!(items(list).last(), Some(&extras[extra][0]), "{deployment}");
        }
        assert_eq!(find(&objects, "ServiceAccount", deployment)["metadata"]["annotations"]["role"], "arn");

        // The policy selects these pods, opens each of their ports, and lets only the controller call out.
        let policy = &find(&objects, "NetworkPolicy", deployment)["spec"];
        let names =
            |list: &Value, field: &str| Value::from_iter(items(list).iter().map(|it| it[field].clone()));
        assert_eq!(policy["podSelector"]["matchLabels"], json!({"app.kubernetes.io/name": deployment}));
        assert_eq!(names(&policy["ingress"][0]["ports"], "port"), names(&container["ports"], "name"));
        assert_eq!(policy["egress"].is_array(), deployment == "weir-controller");
    }
    let webhook = &find(&objects, "Deployment", "weir-webhook")["spec"];
    assert_eq!(
        json!([webhook["template"]["spec"]["hostNetwork"], webhook["strategy"]["rollingUpdate"]["maxSurge"]]),
        json!([true, 0])
    );
    assert_eq!(
        webhook["template"]["metadata"]["annotations"]["config.linkerd.io/skip-inbound-ports"],
        "10250"
    );

    // The API server takes them all as they are.
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects})
        .to_string()
        .replace("weir-system", t.namespace());
    kubectl([
        "apply",
        "--server-side",
        "--force-conflicts",
        "--dry-run=server",
        "--validate=strict",
        "--filename=-",
    ])
    .feed(list)
    .await
    .map(drop)
}

async fn the_charts_monitoring_is_that_of_kustomize(_: &Scene) -> Result<()> {
    let selected = json!({"enabled": true, "labels": {"release": "prometheus"}});
    let charted =
        render_with(&json!({"podMonitor": selected, "prometheusRule": selected, "dashboard": selected}))
            .await?;
    let kustomized = render("kustomize build manifests/monitoring").await?;
    assert_eq!(kustomized.len(), 4);
    for object in kustomized {
        let found = find(&charted, text(&object, "/kind"), name(&object));
        assert_eq!(*found, merged(object, &json!({"metadata": {"labels": {"release": "prometheus"}}})));
    }
    Ok(())
}

/// `helm upgrade --reuse-values` gives the chart none of its newer values.
async fn the_values_of_the_first_release_still_render_the_same(_: &Scene) -> Result<()> {
    let absent = |names: &str| Value::from_iter(names.split(' ').map(|name| (name, Value::Null)));
    let extras = "serviceAccount extraEnv extraVolumes extraVolumeMounts";
    let mut values = absent(
        "podMonitor prometheusRule dashboard networkPolicy commonLabels commonAnnotations podLabels podAnnotations affinity podSecurityContext securityContext",
    );
    values["image"] = absent("digest pullPolicy");
    (values["controller"], values["webhook"]) =
        (absent(extras), absent(&format!("{extras} port metricsPort hostNetwork")));
    assert_eq!(render_with(&values).await?, render(CHART).await?);
    Ok(())
}
