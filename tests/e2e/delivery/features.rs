//! The rest of Weir, with real pods under `delivery`.

use std::collections::HashMap;

use weir_lab::consumed::Consumed;

use super::common::{create_login, handler, repeats};
use crate::{
    examples::common::{CAUGHT_UP, release_under_traffic},
    growth::common::grow,
    offsets::common::reset,
    support::{controller::Controller, prelude::*, user::User},
};

cases! {
    Shared: [
        #[slow] #[real] a_release_to_delivery_and_back_repeats_nothing,
        #[slow] #[real] growth_keeps_each_keys_order,
        #[real] a_reset_may_store_offset_0,
    ],
    OwnController: [#[slow] #[real] it_sleeps_and_wakes],
}

async fn prepare(t: &Scene, stream: Value) -> Result<Consumed> {
    create_login(t).await?;
    t.orders(stream).await?;
    Ok(Consumed::follow(&t.lab, t.namespace(), "app"))
}

async fn a_release_to_delivery_and_back_repeats_nothing(t: &Scene) -> Result<()> {
    let consumed = prepare(t, json!({"partitions": 2})).await?;
    messages::publish(&t.broker, "orders", 0..20).await?;
    t.running("app", t.example(&[])).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    let sidecars = async || {
        anyhow::Ok(t.pods("app").await?.values().filter(|it| it["spec"]["initContainers"].is_array()).count())
    };

    let lines =
        release_under_traffic(t, &consumed, 20, handler(&[("WORK_MILLISECONDS", "5")], json!({}))).await?;
    assert_eq!((repeats(&lines), sidecars().await?), (0, 2));
    let mut own_client = t.example(&[]);
    own_client["delivery"] = Value::Null;
    let lines = release_under_traffic(t, &consumed, lines.len() as u64, own_client).await?;
    assert_eq!((repeats(&lines), sidecars().await?), (0, 0));
    Ok(())
}

async fn growth_keeps_each_keys_order(t: &Scene) -> Result<()> {
    let consumed = prepare(t, json!({"partitions": 1, "growth": "Ordered"})).await?;
    messages::publish_by_customer(&t.broker, "orders", 0..600).await?;
    t.running("app", handler(&[("WORK_MILLISECONDS", "25")], json!({}))).await?;
    grow(t, 2).await?;
    t.annotate(STREAM, "orders", "weir.dev/producers-restarted", Some("2")).await?;
    messages::publish_by_customer(&t.broker, "orders", 600..800).await?;
    let (lines, mut latest) = (consumed.all_of(800).await?, HashMap::new());
    for line in &lines {
        let number: u64 = line.body.parse()?;
        assert!(latest.insert(messages::customer(number), number) < Some(number), "out of order: {line:?}");
    }
    assert!(lines.iter().any(|line| line.pod == "app-1" && line.partition == "orders-1"));
    Ok(())
}

async fn a_reset_may_store_offset_0(t: &Scene) -> Result<()> {
    let consumed = prepare(t, json!({"routingKeys": ["eu"], "reserveFirstOffsets": false})).await?;
    messages::publish(&t.broker, "orders", 0..5).await?;
    // With its own client, this pod would wait for a start that cannot be stored.
    let spec = json!({"startFrom": "First", "progress": {"stuckAfterSeconds": 2}});
    t.consumer("app", handler(&[("FAIL_ON", "0")], spec)).await?;
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "stuck on orders-eu at offset 0,").await?;
    let said =
        User::with_role(t, "edit").await?.weir("reset-offsets app --key=eu --skip=1 --yes").run().await?;
    assert_holds(said, "from none to 0.");
    assert_eq!(consumed.each_of(&(1..5).collect()).await?.len(), 4);

    reset(t, "replay", json!({"to": {"position": "First"}})).await?;
    t.says(RESET, "replay", "Failed=True/BeforeFirstOffset", "a new consumerName and startFrom: First")
        .await?;
    let status = t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    assert!(condition(&status, "BacklogAtRisk").is_null(), "{status}");
    Ok(())
}

async fn it_sleeps_and_wakes(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &["--quiet-window=2s"])?;
    let consumed = prepare(t, json!({"partitions": 2})).await?;
    let scaled = json!({"assignment": "Balanced", "autoscaling": {"targetLag": 1000, "minReplicas": 0}});
    t.consumer("app", handler(&[], scaled)).await?;
    for numbers in [0..20, 20..21] {
        t.says(CONSUMER, "app", "Ready=True/Idle", "").await?;
        t.pods_when("app", Pods::is_empty).await?;
        messages::publish(&t.broker, "orders", numbers.clone()).await?;
        assert_eq!(repeats(&consumed.all_of(numbers.end).await?), 0);
    }
    Ok(())
}
