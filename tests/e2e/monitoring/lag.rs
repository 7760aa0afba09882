//! Lag, and scaling on it. The example's client buffers 10,000 messages for each partition, which the broker
//! counts as delivered, so these tests send more.

use std::time::Duration;

use weir_lab::wait::within;

use crate::support::{controller::Controller, prelude::*};

cases! {
    OwnController: [
        #[slow] #[real] a_burst_raises_the_replicas_and_calm_lowers_them,
        #[slow] #[real] one_stuck_partition_is_named_and_asks_for_one_pod,
    ],
}

fn on_lag(t: &Scene, work_milliseconds: &str) -> Value {
    let autoscaling = json!({"targetLag": 1000, "minReplicas": 1, "maxReplicas": 10});
    merged(
        t.example(&[("WORK_MILLISECONDS", work_milliseconds)]),
        &json!({"assignment": "Balanced", "autoscaling": autoscaling}),
    )
}

async fn a_burst_raises_the_replicas_and_calm_lowers_them(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--quiet-window=10s", "--poll-interval=5s"])?;
    t.orders(json!({})).await?;
    t.running("app", on_lag(t, "1")).await?;
    assert!(!t.api.exists(AUTOSCALER, "app").await?);
    messages::publish(&t.broker, "orders", 0..60_000).await?;
    let at_ceiling = async || {
        (t.api.get(CONSUMER, "app").await?["spec"]["replicas"] == 3).then_some(()).context("it has not")
    };
    within(Duration::from_secs(30), "it to scale up", at_ceiling).await?;

    t.when(CONSUMER, "app", |it| {
        it["spec"]["replicas"] == 1 && it["status"]["lag"].as_u64().is_some_and(|lag| lag < 1000)
    })
    .await?;
    let mut scalings = t.events("app", "Scaled").await?;
    scalings.sort_by_key(|event| text(event, "/eventTime").to_owned());
    let mut directions: Vec<bool> =
        scalings.iter().map(|event| text(event, "/message").contains("above")).collect();
    directions.dedup();
    assert_eq!(directions, [true, false], "{scalings:#?}");
    Ok(())
}

async fn one_stuck_partition_is_named_and_asks_for_one_pod(t: &Scene) -> Result<()> {
    let controller = Controller::start(t, &[])?;
    t.orders(json!({"routingKeys": ["eu", "us", "apac"]})).await?;
    messages::publish_by_key(&t.broker, "orders", std::iter::repeat_n("us".to_owned(), 40_000)).await?;
    t.running("app", on_lag(t, "1000")).await?;
    let consumer = t
        .when(CONSUMER, "app", |it| {
            it["status"]["lag"].as_u64() > Some(10_000)
                && it["status"]["worstPartitions"][0]["pod"].is_string()
        })
        .await?;
    assert_eq!((&consumer["spec"]["replicas"], t.occurrences("app", "Scaled").await?), (&json!(1), 0));
    assert!(controller.metric(&["weir_partition_lag", "partition=\"orders-us\""]).await? > Some(10_000.0));
    assert_eq!(controller.metric(&["weir_partition_lag", "partition=\"orders-eu\""]).await?, Some(0.0));

    let squeezed = async |verb: &str| {
        let output = kubectl([verb, "--namespace", t.namespace(), "ssc/app"]).run().await?;
        anyhow::Ok(output.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let lag = &consumer["status"]["lag"];
    assert_holds(squeezed("get").await?, &format!("app orders 1 1 1 {lag} PodsReady"));
    let described = squeezed("describe").await?;
    assert_holds(
        &described,
        &format!("Worst Partitions: Lag: {lag} Partition: orders-us Pod: app-0 Reason: Behind"),
    );
    assert_holds(&described, "one active reader on every partition");
    Ok(())
}
