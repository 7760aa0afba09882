//! An OffsetReset of 200 partitions, and 200 resets of one, without the pods' own stopping and starting.

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use weir_lab::{
    api::{CONSUMER, RESET, condition, name},
    messages,
    scene::Scene,
};

use crate::{
    bench::Bench,
    figures::{percentile, timed},
    pods::Progress,
};

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "reset").await?;
    t.orders(json!({"partitions": 200})).await?;
    messages::publish(&t.broker, "orders", 0..20_000).await?;
    t.consumer("app", json!({"suspend": true})).await?;
    t.ready(CONSUMER, "app").await?;
    let (mut progress, mut times) = (Progress::of(&t, RESET), Vec::new());
    let targets =
        [json!({"position": "End"}), json!({"position": "First"}), json!({"timestamp": Timestamp::now()})];
    for (round, target) in targets.iter().cycle().take(9).enumerate() {
        let (own, expires_at) = (format!("r{round}"), Timestamp::now() + SignedDuration::from_mins(5));
        let spec = json!({"consumerReference": {"name": "app"}, "to": target, "expiresAt": expires_at});
        let reset = async {
            t.api.create(RESET, &own, json!({"spec": spec})).await?;
            let has_ended =
                |it: &_| ["Complete", "Failed"].iter().any(|type_| !condition(it, type_).is_null());
            let ended = progress.until(|it| name(it) == own && has_ended(it)).await?;
            ensure!(condition(&ended, "Failed").is_null(), "{ended}");
            Ok(())
        };
        times.push(timed(reset).await?);
    }
    println!(
        "a reset of 200 partitions: {:.1} s, at most {:.1}",
        percentile(&times, 50),
        percentile(&times, 100)
    );
    t.clear().await
}

/// Each moves the offset one further than the last. Their names run against their age.
pub(crate) async fn in_line(bench: &Bench) -> Result<()> {
    const COUNT: u64 = 200;
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "resets").await?;
    t.orders(json!({"partitions": 1})).await?;
    t.publish("orders-0", 1000, 1).await?;
    t.store("ours", "orders-0", [10]).await?;
    t.consumer("app", json!({"consumerName": "ours", "suspend": true})).await?;
    t.ready(CONSUMER, "app").await?;
    let (mut progress, expires_at) =
        (Progress::of(&t, RESET), Timestamp::now() + SignedDuration::from_mins(30));
    let all = async {
        for number in 0..COUNT {
            let spec = json!({
                "consumerReference": {"name": "app"},
                "routingKeys": ["0"],
                "to": {"offset": 12 + number},
                "expectedFrom": 10 + number,
                "expiresAt": expires_at,
            });
            t.api.create(RESET, &format!("r{:03}", COUNT - number), json!({"spec": spec})).await?;
        }
        let has_failed = |it: &_| !condition(it, "Failed").is_null();
        let is_done = |it: &_| name(it) == "r001" && !condition(it, "Complete").is_null();
        let ended = progress.until(|it| has_failed(it) || is_done(it)).await?;
        ensure!(!has_failed(&ended), "{ended}");
        Ok(())
    };
    println!("{COUNT} resets of one consumer, in the order of their creation: {:.1} s", timed(all).await?);
    t.clear().await
}
