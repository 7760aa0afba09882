//! What reading the stored offsets costs, and how soon Weir acts on them.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use rabbitmq_stream_client::Client;
use serde_json::json;
use tokio::time::sleep;
use weir_lab::{
    api::{CONSUMER, POD, SECRET, condition, items, merged, text},
    command::{Run, command},
    environment::broker::{PASSWORD, USER},
    messages,
    process_facts::{memory, processor_time, running},
    scene::Scene,
    wait::{eventually, within},
};

use crate::{
    bench::{Bench, FIGURES_DELAY, last_offset},
    figures::{Rounds, percentile, timed},
    pods::{Progress, remove},
    tap::Tap,
};

const PARTITIONS: usize = 1000;
const POLL: Duration = Duration::from_secs(5);
const SPAN: Duration = Duration::from_secs(90);

/// A thousand partitions: first with every stored offset moving, then at rest.
pub(crate) async fn offsets(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "offsets").await?;
    let tap = Tap::before(&t.lab.broker.host, t.lab.broker.stream_port).await?;
    let uri = format!("rabbitmq-stream://{}", tap.address);
    t.api.patch(SECRET, "broker", json!({"stringData": {"streamUri": uri}})).await?;
    t.orders(json!({"partitions": PARTITIONS})).await?;
    let login =
        ["--host", t.lab.host(), "--username", USER, "--password", PASSWORD, "--vhost", t.namespace()];
    command(&t.lab.binaries.producer, login).args(["--super-stream=orders", "--count=100000"]).run().await?;

    let client = messages::client(&t.broker).await?;
    let unwatched = keep_busy(&client, 0).await?;
    let pid = bench.restart_controller().await?;
    t.running("app", json!({"assignment": "Balanced", "consumerName": "ours"})).await?;
    let began = Instant::now();
    let watched = keep_busy(&client, 20).await?;
    let (mut last, mut oldest) = (HashMap::new(), Duration::ZERO);
    for (stream, at) in tap.take().into_iter().flat_map(|poll| poll.peeks) {
        oldest = oldest.max(at.saturating_duration_since(last.insert(stream, at).unwrap_or(began)));
    }
    ensure!(last.len() == PARTITIONS, "only {} partitions were peeked at", last.len());
    let oldest = last.values().map(Instant::elapsed).fold(oldest, Duration::max).as_secs_f64();
    println!(
        "1000 busy partitions: no figure over {oldest:.0} s old; the broker used {watched:.2} of a core, against \
         {unwatched:.2} with no consumer; the controller {:.1} MiB at most",
        memory(pid, "VmHWM")?
    );

    client.close().await?;
    // Behind an offset that stands still, each backlog is counted chunk by chunk. Status then needs its last write.
    within(Duration::from_secs(600), "the counting to end", async || {
        ensure!(tap.next().await?.peeks.is_empty(), "the controller still peeks");
        Ok(())
    })
    .await?;
    sleep(FIGURES_DELAY).await;
    quiet_polls(&t, &tap).await?;
    remove(&t).await
}

/// After each of the controller's polls, a bare client sends the same frames through a relay of its own.
async fn quiet_polls(t: &Scene, tap: &Tap) -> Result<()> {
    let other = Tap::before(&t.lab.broker.host, t.lab.broker.stream_port).await?;
    tap.next().await?;
    tap.take();
    let (mut rounds, mut peeks, quiet_since) = (Rounds::default(), 0, jiff::Timestamp::now());
    for _ in 0..SPAN.as_secs() / POLL.as_secs() {
        let poll = tap.next().await?;
        ensure!(poll.requests.len() >= 2 * PARTITIONS, "a poll has only {} requests", poll.requests.len());
        let bare = tap.replay(&poll, other.address).await?;
        rounds.push(1000.0 * poll.took.as_secs_f64(), 1000.0 * bare.as_secs_f64());
        peeks += poll.peeks.len();
    }
    rounds.report("a quiet poll of 1000 partitions", "ms");
    println!("in those polls: {peeks} peeks, and {} writes", t.writes_since(quiet_since)?.len());
    Ok(())
}

/// Moves every stored offset between any two polls. Returns the share of a core that the broker used meanwhile.
async fn keep_busy(client: &Client, first_offset: u64) -> Result<f64> {
    let used = || running("beam.smp").into_iter().map(processor_time).sum::<Result<f64>>();
    let (began, used_before, mut ticks) = (Instant::now(), used()?, tokio::time::interval(POLL));
    for round in 0..SPAN.as_secs() / POLL.as_secs() {
        ticks.tick().await;
        for index in 0..PARTITIONS {
            client.store_offset("ours", &format!("orders-{index}"), first_offset + round).await?;
        }
    }
    ticks.tick().await;
    Ok((used()? - used_before) / began.elapsed().as_secs_f64())
}

/// Five consumers of each kind, whose messages come a second apart, so that they meet every phase of the poll.
pub(crate) async fn reaction(bench: &Bench) -> Result<()> {
    bench.restart_controller_with(&["--quiet-window=5s"]).await?;
    let rounds = try_join_all((0..5).map(|round| react(bench, round))).await?;
    let (stuck, woken): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
    for (work, times) in
        [("from a hang to Stuck, beyond stuckAfterSeconds", stuck), ("from a message to a pod", woken)]
    {
        println!("{work}: {:.1} s, at most {:.1}", percentile(&times, 50), percentile(&times, 100));
    }
    Ok(())
}

async fn react(bench: &Bench, round: u64) -> Result<(f64, f64)> {
    const STUCK_AFTER: f64 = 20.0;
    let t = Scene::new(&bench.lab, &format!("reaction-{round}")).await?;
    t.orders(json!({"partitions": 1})).await?;
    messages::publish(&t.broker, "orders", 0..2).await?;
    for name in ["hung", "asleep"] {
        t.store(name, "orders-0", [last_offset(2)]).await?;
    }
    let hung = json!({"consumerName": "hung", "progress": {"stuckAfterSeconds": STUCK_AFTER as u64}});
    t.running("hung", merged(t.example(&[("WORK_MILLISECONDS", "9999999")]), &hung)).await?;
    let scaled = json!({"targetLag": 1000, "minReplicas": 0});
    t.consumer("asleep", json!({"consumerName": "asleep", "assignment": "Balanced", "autoscaling": scaled}))
        .await?;
    t.says(CONSUMER, "hung", "Advancing=True/CaughtUp", "").await?;
    t.says(CONSUMER, "asleep", "Ready=True/Idle", "").await?;
    t.pods_when("asleep", |pods| pods.is_empty()).await?;

    let (mut consumers, mut pods) = (Progress::of(&t, CONSUMER), Progress::of(&t, POD));
    sleep(Duration::from_secs(round)).await;
    messages::publish(&t.broker, "orders", 2..3).await?;
    let (stuck, woken) = tokio::try_join!(
        timed(consumers.until(
            |it| text(it, "/metadata/name") == "hung" && condition(it, "Advancing")["reason"] == "Stuck"
        )),
        timed(pods.until(|it| text(it, "/metadata/name").starts_with("asleep"))),
    )?;
    remove(&t).await.map(|()| (stuck - STUCK_AFTER, woken))
}

/// In each round three of six Balanced pods are deleted at once, so that their successors also join at once.
pub(crate) async fn handovers(bench: &Bench) -> Result<()> {
    bench.restart_controller().await?;
    let t = Scene::new(&bench.lab, "handovers").await?;
    t.orders(json!({"partitions": 12})).await?;
    t.running("app", merged(t.example(&[]), &json!({"assignment": "Balanced", "replicas": 6}))).await?;
    let (mut rng, mut gaps) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..50 {
        let chosen = rng.choose_multiple(t.settled("app").await?.into_keys(), 3);
        let mut unread = Unread::default();
        let old = try_join_all(chosen.iter().map(|pod| t.delete_pod(pod))).await?;
        let old = HashSet::<_>::from_iter(old.iter().map(|pod| text(pod, "/status/podIP").to_owned()));
        eventually("every partition to be read", async || unread.look(&t, &old).await).await?;
        gaps.push(unread.longest.as_secs_f64());
    }
    println!(
        "50 rounds of Balanced pods: a partition was unread for {:.1} s, at most {:.1}; {} nudges",
        percentile(&gaps, 50),
        percentile(&gaps, 100),
        t.occurrences("app", "ReaderNudged").await?
    );
    remove(&t).await
}

/// How long the partitions have been without an active reader.
#[derive(Default)]
struct Unread {
    since: HashMap<String, Instant>,
    longest: Duration,
}

impl Unread {
    /// Succeeds once six pods, none at an `old` address, have subscribed to all, and each partition has an active one.
    async fn look(&mut self, t: &Scene, old: &HashSet<String>) -> Result<()> {
        let listed = t.broker.get(&["stream", "consumers", "%"]).await?;
        let rows =
            Vec::from_iter(items(&listed).iter().filter(|it| it["properties"]["weir.dev/probe"].is_null()));
        self.longest = self.since.values().map(Instant::elapsed).fold(self.longest, Duration::max);
        for partition in (0..12).map(|index| format!("orders-{index}")) {
            if rows.iter().any(|it| it["queue"]["name"] == *partition && it["active"] == true) {
                self.since.remove(&partition);
            } else {
                self.since.entry(partition).or_insert_with(Instant::now);
            }
        }
        let new = rows.iter().filter(|it| !old.contains(text(it, "/connection_details/peer_host")));
        (new.count() == 6 * 12 && self.since.is_empty()).then_some(()).context("it has not settled")
    }
}
