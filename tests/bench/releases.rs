//! Releases: of real pods with messages flowing, and of ten times the pod specs.

use anyhow::Result;
use serde_json::{Value, json};
use weir_lab::{
    api::{CONSUMER, POD, merged},
    consumed::Consumed,
    process_facts::processor_time,
    scene::{Scene, simulated},
    sidecar,
};

use crate::{
    bench::Bench,
    figures::{Rounds, percentile, timed},
    pods::{Progress, SIDES, Side, is_ready_now, remove},
    steady::SteadyProducer,
};

const PODS: usize = 8;
/// By default, the first pod of a release must stay Ready for this long.
const PROBATION_SECONDS: f64 = 10.0;

/// The seconds from an edit until the consumer is Ready again.
async fn roll(t: &Scene, consumer: &str, spec: Value) -> Result<f64> {
    let mut progress = Progress::of(t, CONSUMER);
    progress.until(|_| true).await?;
    timed(async {
        let generation = t.edit(CONSUMER, consumer, spec).await?["metadata"]["generation"].take();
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
            let seconds = roll(t, "app", specs(*partitions, version)).await?;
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

/// The example consumer under PerPartition, beside a StatefulSet of the same program.
pub(crate) async fn real(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "eight").await?;
    t.orders(json!({"partitions": PODS})).await?;
    let [ours, theirs] = SIDES.map(|side| Consumed::follow(&bench.lab, t.namespace(), side.name()));
    let spec =
        |variables: &[(&str, &str)]| merged(json!({}), &t.example(variables)["consumerPodSpec"]["default"]);
    let own =
        [("SUPER_STREAM", "orders"), ("SUPER_STREAM_VHOST", "eight"), ("SUPER_STREAM_CONSUMER_NAME", "peer")];
    let mut peer = spec(&[&own[..], &[("SUPER_STREAM_PARTITION", "orders-$(INDEX)")]].concat());
    let index = json!({"name": "INDEX", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['apps.kubernetes.io/pod-index']"}}});
    peer["containers"][0]["env"].as_array_mut().unwrap().insert(0, index);
    Side::Weir.create(&t, PODS, &spec(&[]), false).await?;
    Side::Peer.create(&t, PODS, &peer, false).await?;
    Progress::of(&t, POD).pods_ready(2 * PODS, "0").await?;

    let (producer, [mut by_default, mut unguarded, mut gaps]) =
        (SteadyProducer::new(PODS), <[Rounds; 3]>::default());
    let mut extra_seconds = Vec::new();
    let measure = async {
        t.says(CONSUMER, "weir", "Consuming=True/AllPartitionsRead", "").await?;
        t.when(CONSUMER, "weir", |it| it["status"]["partitionsWithOffsets"] == "0-7").await?;
        for version in ["1", "2", "3", "4", "5"] {
            let defaults = json!({"podMetadata": {"labels": {"version": version}}, "updateStrategy": null});
            let (guarded, _) = producer.unread(&ours, roll(&t, "weir", defaults)).await?;
            let (peer, peers_gaps) = producer.unread(&theirs, Side::Peer.roll(&t, PODS, version)).await?;
            roll(&t, "weir", json!({"updateStrategy": {"waitForProgress": false, "minReadySeconds": 0}}))
                .await?;
            let (bare, our_gaps) = producer.unread(&ours, Side::Weir.roll(&t, PODS, version)).await?;
            by_default.push(guarded, peer);
            extra_seconds.push((guarded - PROBATION_SECONDS - peer) / PODS as f64);
            unguarded.push(bare, peer);
            gaps.push(percentile(&our_gaps, 50), percentile(&peers_gaps, 50));
        }
        anyhow::Ok(())
    };
    producer.during(&t, measure).await?;
    by_default.report("rolling 8 real pods with default settings", "s");
    let [median, least, most] = [50, 0, 100].map(|percent| percentile(&extra_seconds, percent));
    println!(
        "beyond the first pod's ten seconds, that is {median:.2} s more for each pod ({least:.2} to {most:.2})"
    );
    unguarded.report("the same without waitForProgress and minReadySeconds", "s");
    gaps.report("a partition unread meanwhile", "s");
    remove(&t).await
}

/// The example handler under `delivery` and Balanced, with default settings.
pub(crate) async fn delivered(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "delivered").await?;
    t.orders(json!({"partitions": PODS})).await?;
    sidecar::create_login(&t).await?;
    let log = Consumed::follow(&bench.lab, t.namespace(), "app");
    let spec = json!({"assignment": "Balanced", "replicas": PODS});
    t.running("app", sidecar::handler(&[], spec)).await?;

    let (producer, mut times, mut gaps) = (SteadyProducer::new(PODS), Vec::new(), Vec::new());
    let measure = async {
        let (_, at_rest) = producer.unread(&log, timed(producer.handled(&log, 20))).await?;
        for version in ["1", "2"] {
            let release = json!({"podMetadata": {"labels": {"version": version}}, "updateStrategy": null});
            let (seconds, of_partitions) = producer.unread(&log, roll(&t, "app", release)).await?;
            times.push(seconds);
            gaps.extend(of_partitions);
        }
        anyhow::Ok(at_rest)
    };
    let at_rest = producer.during(&t, measure).await?;
    println!(
        "rolling 8 Balanced pods under delivery, in {times:.0?} s: a partition was unread for {:.2} s, at most {:.2}; \
         with no release for {:.2} s, at most {:.2}",
        percentile(&gaps, 50),
        percentile(&gaps, 100),
        percentile(&at_rest, 50),
        percentile(&at_rest, 100)
    );
    remove(&t).await
}
