//! What an operator on call can learn from the controller's log and events.

use crate::support::{
    controller::{Controller, through_proxy},
    prelude::*,
    proxy::Mode,
};

cases! {
    Shared: [a_repeated_event_joins_a_series_and_a_different_one_does_not],
    OwnController: [
        each_decision_is_logged_with_its_pass_and_its_cause,
        an_error_names_its_object_and_its_step,
        #[slow] a_consumer_at_rest_is_planned_only_at_its_resync,
    ],
}

/// The first line of a JSON log with this message whose fields hold those of `fields`.
async fn line(controller: &Controller, message: &str, fields: Value) -> Result<Value> {
    eventually(&format!("the line {message:?} with {fields}"), async || {
        let log = controller.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let found = lines.find(|line| line["message"] == message && merged(line.clone(), &fields) == *line);
        found.with_context(|| format!("the log is:\n{log}"))
    })
    .await
}

async fn each_decision_is_logged_with_its_pass_and_its_cause(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &["--log-format=json"])?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    t.set_image("app", "app:2").await?;
    t.settled("app").await?;

    let of = |controller: &str, name: &str, fields: Value| {
        let object = format!("{}/{name}", t.namespace());
        merged(json!({"span": {"name": "reconcile", "controller": controller, "object": object}}), &fields)
    };
    let declared = json!({"step": "declare stream orders-0", "cause": "the broker lacks it"});
    line(&controller, "wrote to the broker", of("streams", "orders", declared)).await?;
    let change = "spec.containers[0].image has changed";
    let decisions = [
        ("started a pod", json!({"pod": "app-0", "cause": "its slot is empty"})),
        ("saved the last good spec", json!({"serial": 1})),
        ("reported Reconciling=True/Updating", json!({"cause": "0 of 1 pods are updated"})),
        ("stopped a pod", json!({"pod": "app-0", "cause": format!("it is outdated: {change}")})),
        ("started a pod", json!({"cause": "the release has moved its slot to the newest spec"})),
        ("saved the last good spec", json!({"serial": 2})),
    ];
    let mut passes = Vec::new();
    for (message, fields) in decisions {
        let line = line(&controller, message, of("consumers", "app", fields)).await?;
        passes.push(line["span"]["pass"].as_u64().unwrap());
    }
    assert!(passes.is_sorted() && passes[0] < passes[5], "{passes:?}");
    line(&controller, "the release is rolling", of("consumers", "app", json!({}))).await?;
    t.announces("app", "Normal/PodStopped", &format!("stopped app-0 for the update: {change}")).await
}

async fn an_error_names_its_object_and_its_step(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let flags = ["--log-format=json", "--log-level=warn"];
    let controller =
        Controller::start_with(t, |command| command.args(flags).env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    let span = |name: &str| json!({"span": {"object": format!("{}/{name}", t.namespace())}});

    proxy.set_for("DELETE /api/v1/", Mode::Fail);
    t.set_image("app", "app:2").await?;
    line(&controller, "cannot stop pod app-0; will retry", span("app")).await?;
    proxy.set_for("/secrets/", Mode::Fail);
    line(&controller, &format!("cannot read Secret {}/broker; will retry", t.namespace()), span("orders"))
        .await?;
    t.settled("app").await.map(drop)
}

async fn a_repeated_event_joins_a_series_and_a_different_one_does_not(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    t.running("app", json!({})).await?;
    for pod in ["app-0", "app-1", "app-0", "app-0"] {
        t.successor(&t.delete_pod(pod).await?).await?;
    }
    eventually("the series", async || {
        let events = t.events("app", "PodStarted").await?;
        let mut found =
            Vec::from_iter(events.iter().map(|it| (text(it, "/message"), it["series"]["count"].as_u64())));
        found.sort();
        let expected = [("started app-0", Some(3)), ("started app-0, app-1", None), ("started app-1", None)];
        ensure!(found == expected, "{found:?}");
        Ok(())
    })
    .await
}

/// The other tests rely on the first half: with a resync of an hour, no timer covers for a lost wake-up.
async fn a_consumer_at_rest_is_planned_only_at_its_resync(t: &Scene) -> Result<()> {
    let passes = async |controller: &Controller, of: &str| {
        let label = format!("controller=\"{of}\"");
        anyhow::Ok(controller.metric(&["weir_reconciles_total", &label]).await?.unwrap_or(0.0))
    };
    let wait_for = async |controller: &Controller, of: &str, more: f64| {
        let until = passes(controller, of).await? + more;
        eventually("more passes", async || {
            (passes(controller, of).await? >= until).then_some(()).context("fewer")
        })
        .await
    };
    let hourly = Controller::start(t, &[])?;
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    t.idle("app").await?;
    // The stream's resyncs serve as a clock. Nine last longer than a reading of the broker does.
    wait_for(&hourly, "streams", 2.0).await?;
    let before = passes(&hourly, "consumers").await?;
    wait_for(&hourly, "streams", 9.0).await?;
    assert_eq!(passes(&hourly, "consumers").await?, before);
    hourly.terminate().await?;

    let stopped = Timestamp::now();
    let often = Controller::start_with(t, |command| command.env_remove("WEIR_CONSUMER_RESYNC"))?;
    often.logs("leading").await?;
    wait_for(&often, "consumers", 7.0).await?;
    assert_eq!(t.writes_since(stopped)?, [""; 0]);
    Ok(())
}
