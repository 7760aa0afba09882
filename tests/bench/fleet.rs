//! One controller with many pods, beside the same with a tenth of them.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use weir_lab::{
    api::{CONSUMER, NAMESPACE, POD, SECRET, STREAM, merged},
    messages,
    process_facts::{memory, processor_time},
    scene::{Scene, simulated},
    wait::eventually,
};

use crate::{
    bench::{Bench, FIGURES_DELAY, last_offset},
    figures::{Rounds, timed},
    pods::{Progress, remove},
};

/// A whole resync, so that it holds all that the controller ever does at rest.
const REST: Duration = Duration::from_secs(60);

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    let mut own_times = Vec::new();
    for (consumers, pods) in [(1, 100), (1, 1000), (50, 10), (50, 10), (50, 10)] {
        let (t, _, own_time) = fill(bench, consumers, pods).await?;
        own_times.extend((consumers > 1).then_some(own_time));
        remove(&t).await?;
        t.gone(NAMESPACE, t.namespace()).await?;
    }
    let (t, pid, own_time) = fill(bench, 500, 10).await?;
    let mut rounds = Rounds::default();
    own_times.into_iter().for_each(|of_fifty| rounds.push(own_time, of_fifty));
    rounds.report("500 consumers against 50, in the controller's time", "s");
    for consumer in t.api.list(CONSUMER, "").await? {
        t.ready(CONSUMER, weir_lab::api::name(&consumer)).await?;
    }
    println!("at rest with 5000 pods: {}", rest(&t, pid).await?);

    let before = memory(pid, "VmRSS")?;
    let unscheduled = json!({"spec": merged(simulated("foreign"), &json!({"schedulerName": "none"}))});
    let create = async |index| {
        t.api.create(POD, &format!("foreign-{index}"), unscheduled.clone()).await?;
        t.api
            .create(SECRET, &format!("foreign-{index}"), json!({"stringData": {"key": "x".repeat(1000)}}))
            .await
            .map(drop)
    };
    stream::iter(0..5000).map(create).buffer_unordered(8).try_collect::<()>().await?;
    println!("with 5000 foreign pods and Secrets: from {before:.1} to {:.1} MiB", memory(pid, "VmRSS")?);
    Ok(())
}

/// From a new SuperStream until a PerPartition consumer's pods are Ready.
pub(crate) async fn partitions(bench: &Bench) -> Result<()> {
    let mut rounds = Rounds::default();
    for round in 0..3 {
        let mut own_times = Vec::new();
        for partitions in [1000, 100] {
            let pid = bench.restart_controller().await?;
            let t = Scene::new(&bench.lab, &format!("partitions-{partitions}-{round}")).await?;
            // The controller's start is not to count.
            t.stream("warm", json!({"partitions": 1})).await?;
            t.ready(STREAM, "warm").await?;
            let (mut progress, used) = (Progress::of(&t, POD), processor_time(pid)?);
            t.orders(json!({"partitions": partitions})).await?;
            t.consumer("app", json!({"podMetadata": {"labels": {"version": "0"}}})).await?;
            progress.pods_ready(partitions, "0").await?;
            t.ready(CONSUMER, "app").await?;
            own_times.push(processor_time(pid)? - used);
            remove(&t).await?;
        }
        rounds.push(own_times[0], own_times[1]);
    }
    rounds.report("1000 partitions and their pods against 100, in the controller's time", "s");
    Ok(())
}

/// 500 consumers of one stream, each of which has a pod and has handled every message.
pub(crate) async fn at_rest(bench: &Bench) -> Result<()> {
    let pid = bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "rest").await?;
    t.orders(json!({})).await?;
    let (client, names) =
        (messages::client(&t.broker).await?, Vec::from_iter((0..500).map(|it| format!("c{it}"))));
    for partition in ["orders-0", "orders-1", "orders-2"] {
        t.publish(partition, 10, 1).await?;
        for name in &names {
            client.store_offset(name, partition, last_offset(10)).await?;
        }
    }
    client.close().await?;
    for name in &names {
        t.consumer(name, json!({"consumerName": name, "assignment": "Balanced", "replicas": 1})).await?;
    }
    for name in &names {
        t.ready(CONSUMER, name).await?;
        t.says(CONSUMER, name, "Advancing=True/CaughtUp", "").await?;
    }
    println!("500 consumers that are caught up: {}", rest(&t, pid).await?);
    remove(&t).await
}

/// What the controller uses once it has nothing more to write.
async fn rest(t: &Scene, pid: u32) -> Result<String> {
    eventually("the last figures to be written", async || {
        let began = jiff::Timestamp::now();
        tokio::time::sleep(FIGURES_DELAY).await;
        ensure!(t.writes_since(began)?.is_empty(), "the controller still writes");
        Ok(())
    })
    .await?;
    let (began, used) = (jiff::Timestamp::now(), processor_time(pid)?);
    tokio::time::sleep(REST).await;
    let share = 100.0 * (processor_time(pid)? - used) / REST.as_secs_f64();
    Ok(format!("{share:.2}% of a core, and {} writes", t.writes_since(began)?.len()))
}

/// Has a new controller bring this many consumers to Ready, and returns it with its process id and the seconds that it ran.
async fn fill(bench: &Bench, consumers: usize, pods: usize) -> Result<(Scene, u32, f64)> {
    let pid = bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, &format!("fleet-{consumers}-{pods}")).await?;
    t.orders(json!({})).await?;
    let (mut progress, used) = (Progress::of(&t, POD), processor_time(pid)?);
    let spec =
        json!({"assignment": "Balanced", "replicas": pods, "podMetadata": {"labels": {"version": "0"}}});
    let create = async |index| t.consumer(&format!("c{index}"), spec.clone()).await.map(drop);
    let created = stream::iter(0..consumers).map(create).buffer_unordered(4).try_collect::<()>();
    let seconds =
        timed(async { tokio::try_join!(created, progress.pods_ready(consumers * pods, "0")) }).await?;
    let (own, peak) = (processor_time(pid)? - used, memory(pid, "VmHWM")?);
    println!(
        "{consumers} consumers of {pods} pods: {seconds:.1} s, of which the controller ran {own:.2} s; {peak:.1} MiB at most"
    );
    Ok((t, pid, own))
}
