//! `cargo lab soak`: messages flow to consumers of both assignments while everything around them fails.

mod faults;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use faults::{CONSUMERS, Chaos, Fault};
use serde_json::json;

use crate::{
    api::{CONSUMER, merged},
    consumed::{Consumed, Line},
    flow::Flow,
    lab::{Lab, Nodes},
    process_facts::{memory, running},
    scene::Scene,
    wait::eventually,
};

#[derive(clap::Args)]
pub struct Options {
    /// Run for at least this long
    #[arg(long, default_value_t = 15)]
    minutes: u64,
    /// And until this many faults have been dealt
    #[arg(long, default_value_t = 100)]
    faults: usize,
    /// Decides the order of the faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Weir's processes are left alive from this share of the run on, so that a leak has time to show.
const UNDISTURBED_FROM: f64 = 0.6;

pub async fn run(lab: Lab, options: &Options) -> Result<()> {
    ensure!(lab.nodes == Nodes::Real, "the soak needs real nodes");
    let t = Scene::new(&lab, "soak").await?;
    let logs = CONSUMERS.map(|name| Consumed::follow(&lab, t.namespace(), name));
    t.orders(json!({"partitions": 2})).await?;
    for (name, assignment) in CONSUMERS.into_iter().zip(["PerPartition", "Balanced"]) {
        t.running(name, merged(t.example(&[]), &json!({"assignment": assignment}))).await?;
        t.annotate(CONSUMER, name, "update-sync-group", Some("soak")).await?;
    }
    let (flow, began) = (Flow::default(), Instant::now());
    let footprints = tokio::select! {
        dealt = deal(&t, &flow, options) => dealt?,
        stopped = flow.run(&t.broker, "orders", 50, Duration::from_millis(400)) => return Err(stopped),
    };

    let confirmed = flow.confirmed();
    println!(
        "{} messages were confirmed in {:.1} minutes",
        confirmed.len(),
        began.elapsed().as_secs_f64() / 60.0
    );
    for (name, log) in CONSUMERS.into_iter().zip(logs) {
        let lines = eventually("every confirmed message to be consumed", async || {
            let lines = log.lines()?;
            let seen: BTreeSet<u64> = lines.iter().filter_map(|line| line.body.parse().ok()).collect();
            ensure!(
                confirmed.is_subset(&seen),
                "{name} lacks {} messages",
                confirmed.difference(&seen).count()
            );
            Ok(lines)
        });
        println!("{name} consumed them all, in order, with {} replays", replays(&lines.await?)?);
    }
    for (program, sizes) in footprints {
        let (first, last) = (sizes.first().unwrap_or(&0.0), sizes.last().unwrap_or(&0.0));
        println!("{program} went from {first:.1} to {last:.1} MiB over the last {} faults", sizes.len());
        ensure!(*last <= first * 1.2, "its memory is not flat");
    }
    Ok(())
}

/// Deals the faults, and returns the size of each program after each of those that left it alive.
async fn deal(t: &Scene, flow: &Flow, options: &Options) -> Result<BTreeMap<&'static str, Vec<f64>>> {
    let (began, mut chaos) = (Instant::now(), Chaos::new(t, options.seed));
    let (mut dealt, mut footprints) = (BTreeMap::<Fault, usize>::new(), BTreeMap::<_, Vec<f64>>::new());
    loop {
        let count: usize = dealt.values().sum();
        let share = (began.elapsed().as_secs_f64() / (60 * options.minutes) as f64)
            .min(count as f64 / options.faults as f64);
        if share >= 1.0 {
            println!("{count} faults: {dealt:?}");
            return Ok(footprints);
        }
        let (fault, sent) = (chaos.draw(share < UNDISTURBED_FROM), flow.count());
        println!("{:>4.0} s  {fault:?}", began.elapsed().as_secs_f64());
        // Every fault starts from a whole consumer, so each has a watch of its own.
        tokio::select! {
            biased;
            broken = t.promises.watch(&t.api), if fault != Fault::RestartApiServer => return Err(broken),
            dealt = chaos.deal(fault) => dealt?,
        }
        eventually("messages to flow", async || {
            (flow.count() >= sent + 100).then_some(()).ok_or(anyhow::anyhow!("they do not"))
        })
        .await?;
        *dealt.entry(fault).or_default() += 1;
        for program in
            ["weir-controller", "weir-webhook"].into_iter().filter(|_| share > UNDISTURBED_FROM + 0.1)
        {
            let sizes = running(program).into_iter().filter_map(|pid| memory(pid, "VmRSS").ok());
            footprints.entry(program).or_default().push(sizes.fold(0.0, f64::max));
        }
    }
}

/// How many messages were handled again. Each first handling must come after that of every earlier offset.
fn replays(lines: &[Line]) -> Result<usize> {
    let (mut seen, mut replays) = (HashMap::<&str, BTreeSet<u64>>::new(), 0);
    for line in lines {
        let offsets = seen.entry(&line.partition).or_default();
        let is_first = offsets.insert(line.offset);
        ensure!(!is_first || offsets.last() == Some(&line.offset), "out of order: {line:?}");
        replays += usize::from(!is_first);
    }
    Ok(replays)
}
