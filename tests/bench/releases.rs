//! What a release costs beside another of Weir's own: with ten times the pod specs, and with `waitForProgress`.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use weir_lab::{
    api::{CONSUMER, merged},
    flow::Flow,
    process_facts::processor_time,
    scene::{Scene, simulated},
};

use crate::{
    bench::Bench,
    figures::{Rounds, timed},
    pods::{Progress, is_ready_now, remove},
};

/// The seconds from an edit until the consumer is Ready again.
async fn roll(t: &Scene, spec: Value) -> Result<f64> {
    let mut progress = Progress::of(t, CONSUMER);
    progress.until(|_| true).await?;
    timed(async {
        let generation = t.edit(CONSUMER, "app", spec).await?["metadata"]["generation"].take();
        progress.until(|it| it["metadata"]["generation"] == generation && is_ready_now(it)).await
    })
    .await
}

/// Every partition has a pod spec of its own, and each release changes them all.
pub(crate) async fn own_specs(bench: &Bench) -> Result<()> {
    let pid = bench.restart_controller().await?;
    let specs = |partitions: usize, version: usize| {
        let each = (0..partitions).map(|key| (key.to_string(), simulated(&format!("app-{key}:{version}"))));
        json!({"consumerPodSpec": {"perRoutingKey": Value::from_iter(each)}})
    };
    let mut scenes = Vec::new();
    for partitions in [100, 10] {
        let t = Scene::new(&bench.lab, &format!("specs-{partitions}")).await?;
        t.orders(json!({"partitions": partitions})).await?;
        t.running("app", specs(partitions, 0)).await?;
        scenes.push((t, partitions));
    }
    let (mut own_times, mut times) = (Rounds::default(), Rounds::default());
    for version in 1..=5 {
        let mut figures = Vec::new();
        for (t, partitions) in &scenes {
            let used = processor_time(pid)?;
            let seconds = roll(t, specs(*partitions, version)).await?;
            figures.push((1000.0 * (processor_time(pid)? - used), seconds));
        }
        own_times.push(figures[0].0, figures[1].0);
        times.push(figures[0].1, figures[1].1);
    }
    own_times.report("rolling 100 pod specs against 10, in the controller's time", "ms");
    times.report("the same by the clock", "s");
    for (t, _) in &scenes {
        remove(t).await?;
    }
    Ok(())
}

/// Eight pods of the example consumer on the real node, with messages flowing.
pub(crate) async fn proof(bench: &Bench) -> Result<()> {
    const PODS: usize = 8;
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "proof").await?;
    t.orders(json!({"partitions": PODS})).await?;
    t.running("app", t.example(&[])).await?;
    let (flow, mut rounds) = (Flow::default(), Rounds::default());
    let measure = async {
        t.when(CONSUMER, "app", |it| it["status"]["partitionsWithOffsets"] == "0-7").await?;
        for round in 0..3 {
            let mut seconds = Vec::new();
            for waits in [true, false] {
                let program = t.example(&[("VERSION", &format!("{round}-{waits}"))]);
                let spec = merged(program, &json!({"updateStrategy": {"waitForProgress": waits}}));
                seconds.push(roll(&t, spec).await? / PODS as f64);
            }
            rounds.push(seconds[0], seconds[1]);
        }
        anyhow::Ok(())
    };
    tokio::select! {
        measured = measure => measured?,
        stopped = flow.run(&t, "orders", 80, Duration::from_millis(100)) => return Err(stopped),
    }
    rounds.report("rolling 8 real pods with waitForProgress and without", "s for each pod");
    remove(&t).await
}
