//! The metrics, and the alerts and the dashboard that rest on them.

use std::{collections::BTreeSet, fs};

use weir_lab::{
    environment::{install::objects, tools::promtool},
    sidecar::{Setup, Sidecar},
};

use crate::{
    admission::webhook::{Webhook, good_review},
    delivery::common::delivery,
    support::{
        controller::Controller,
        letters::{create_failed, dead_letter},
        prelude::*,
        readers::subscribe,
    },
};

cases! {
    Shared: [#[promtool] the_alerts_fire_when_they_should, prometheus_is_pointed_at_each_binary],
    OwnController: [every_metric_that_is_used_exists_and_series_end_with_their_objects],
}

fn shipped(path: &str) -> Result<String> {
    Ok(fs::read_to_string(checkout().join(path))?)
}

async fn the_alerts_fire_when_they_should(_: &Scene) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut rules = objects(&shipped("manifests/monitoring/alerts.yaml")?)?[0]["spec"].take();
    for rule in rules["groups"][0]["rules"].as_array_mut().unwrap() {
        let link = rule["annotations"].as_object_mut().unwrap().remove("runbook").unwrap_or_default();
        assert_eq!(link, format!("docs/runbooks.md#{}", text(rule, "/alert").to_lowercase()));
    }
    // As rules, the dashboard's queries get parsed too.
    let dashboard: Value = serde_json::from_str(&shipped("manifests/monitoring/dashboard.json")?)?;
    let queries = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let queries: Value = queries
        .enumerate()
        .map(|(at, it)| json!({"record": format!("query_{at}"), "expr": it["expr"]}))
        .collect();
    rules["groups"].as_array_mut().unwrap().push(json!({"name": "dashboard", "rules": queries}));
    fs::write(folder.path().join("rules.yaml"), rules.to_string())?;

    let cases = shipped("tests/monitoring/alerts.test.yaml")?;
    items(&rules["groups"][0]["rules"]).iter().for_each(|rule| assert_holds(&cases, text(rule, "/alert")));
    fs::write(folder.path().join("cases.yaml"), cases)?;
    assert_holds(
        command(promtool().unwrap(), ["test", "rules", "cases.yaml"]).current_dir(&folder).run().await?,
        "SUCCESS",
    );
    Ok(())
}

async fn prometheus_is_pointed_at_each_binary(t: &Scene) -> Result<()> {
    let render =
        async |path: &str| objects(&command("kustomize", ["build"]).arg(checkout().join(path)).run().await?);
    let monitors = render("manifests/monitoring").await?;
    let [monitor, of_sidecars] = ["weir", "weir-sidecars"]
        .map(|wanted| monitors.iter().find(|it| it["kind"] == "PodMonitor" && name(it) == wanted).unwrap());
    let is_scraped = |object: &&Value| {
        let pod = &object["spec"]["template"];
        let mut wanted = monitor["spec"]["selector"]["matchLabels"].as_object().unwrap().iter();
        wanted.all(|(key, value)| pod["metadata"]["labels"][key] == *value)
            && object["metadata"]["namespace"] == monitor["metadata"]["namespace"]
            && items(&pod["spec"]["containers"][0]["ports"])
                .iter()
                .any(|it| it["name"] == monitor["spec"]["podMetricsEndpoints"][0]["port"])
    };
    assert_eq!(
        Vec::from_iter(render("manifests").await?.iter().filter(is_scraped).map(name)),
        ["weir-controller", "weir-webhook"]
    );

    t.orders(json!({"partitions": 1})).await?;
    let (pod, wanted) = (&t.running("app", delivery()).await?["app-0"], &of_sidecars["spec"]);
    assert_eq!(pod["metadata"]["labels"][text(wanted, "/selector/matchExpressions/0/key")], "app");
    assert_eq!(text(pod, "/spec/initContainers/0/ports/0/name"), wanted["podMetricsEndpoints"][0]["port"]);
    assert_eq!(wanted["namespaceSelector"]["any"], true);
    Ok(())
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("weir_"))
        .collect()
}

async fn every_metric_that_is_used_exists_and_series_end_with_their_objects(t: &Scene) -> Result<()> {
    let (controller, webhook) = (Controller::start(t, &[])?, Webhook::start(t, &[]).await?);
    webhook.ask("/validate", &good_review()).await?;
    t.bare_orders(json!({"routingKeys": ["a\"\\b", "c"], "retention": {"maxAge": "7d"}})).await?;
    t.publish("orders-a\"\\b", 1, 1).await?;
    t.store("ours", "orders-a\"\\b", [0]).await?;
    t.running("app", json!({"consumerName": "ours", "updateStrategy": {"progressDeadlineSeconds": 1}}))
        .await?;
    let _reader = subscribe(&t.broker, "orders-a\"\\b", "ours").await?;
    t.set_image("app", "crashing:2").await?;
    let expected = [
        (r#"weir_partition_readers{namespace="NS",consumer="app",partition="orders-a\"\\b"}"#, 1.0),
        (r#"weir_partition_lag{namespace="NS",consumer="app",partition="orders-a\"\\b"}"#, 0.0),
        (r#"weir_partition_readers{namespace="NS",consumer="app",partition="orders-c"}"#, 0.0),
        (r#"weir_consumer_stalled{namespace="NS",consumer="app",reason="ProgressDeadlineExceeded"}"#, 1.0),
        ("weir_consumer_desired_pods", 2.0),
        ("weir_consumer_ready_pods", 1.0),
        ("weir_consumer_updated_pods", 1.0),
        ("weir_stream_ready", 1.0),
        (r#"weir_broker_calls_total{method="PUT",code="201"}"#, 4.0),
        (r#"weir_partition_stored_offset{namespace="NS",consumer="app",partition="orders-a\"\\b"}"#, 0.0),
    ];
    for (series, value) in expected {
        controller.has_metric(&[&series.replace("NS", t.namespace())], Some(value)).await?;
    }
    assert_eq!(controller.metric(&["weir_partition_lag", "orders-c"]).await?, Some(0.0));
    t.consumer("new", json!({"suspend": true})).await?;
    controller.has_metric(&["weir_consumer_progress_unknown{", "NoStoredOffset"], Some(1.0)).await?;

    create_failed(t).await?;
    t.publish("failed-0", 2, 1).await?;
    t.consumer("choosy", merged(delivery(), &dead_letter())).await?;
    controller.has_metric(&["weir_consumer_dead_letters{", "choosy"], Some(2.0)).await?;

    let sidecar = Sidecar::start(
        t,
        Setup { partitions: vec!["orders-a\"\\b".into()], ..Setup::of(t, json!({"port": 1})) },
    )?;
    sidecar.says("waiting for the handler").await?;
    let of_sidecar = sidecar.metrics().await?;
    assert_holds(&of_sidecar, r#"weir_delivery_requests_in_flight{partition="orders-a\"\\b"} 0"#);

    let scraped = controller.metrics().await? + &webhook.probe("/metrics").await? + &of_sidecar;
    let samples: String =
        scraped.lines().filter(|line| !line.starts_with('#')).flat_map(|line| [line, "\n"]).collect();
    for file in ["manifests/monitoring/alerts.yaml", "manifests/monitoring/dashboard.json"] {
        let used = shipped(file)?;
        assert!(
            metric_names(&used).len() >= 7 && metric_names(&used).is_subset(&metric_names(&samples)),
            "{file}"
        );
    }

    for (kind, name) in
        [(CONSUMER, "app"), (CONSUMER, "new"), (CONSUMER, "choosy"), (STREAM, "orders"), (STREAM, "failed")]
    {
        t.api.delete(kind, name).await?;
    }
    controller.has_metric(&["namespace="], None).await
}
