//! `cargo soak`: messages flow to consumers of both assignments while everything around them fails.

mod chaos;
mod faults;
mod offsets;
mod outages;
mod releases;
mod stage;
mod verdict;

use std::{
    collections::BTreeMap,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fastrand::Rng;
use faults::{Deck, Fault, UNDISTURBED_FROM};
use jiff::{SignedDuration, Timestamp};
use stage::{CONSUMERS, Stage};

use weir_lab::{
    environment::{self, Lab, Nodes, Purpose, Setup},
    process_facts::{memory, running},
};

/// Keep messages flowing while everything around them fails, and check that none is lost
#[derive(Parser)]
#[command(name = "cargo soak", bin_name = "cargo soak")]
#[command(
    mut_arg("broker_nodes", |nodes| nodes.default_value("3")),
    mut_arg("release", |release| release.default_value("true")),
)]
struct Options {
    #[command(flatten)]
    setup: Setup,
    /// Run for at least this long
    #[arg(long, default_value_t = 15)]
    minutes: u64,
    /// And until this many faults have been dealt
    #[arg(long, default_value_t = 300)]
    faults: usize,
    /// Decides the order of the faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Deal only these faults
    #[arg(long, value_delimiter = ',')]
    only: Vec<Fault>,
}

#[derive(Default)]
struct Record {
    /// By when each began.
    faults: BTreeMap<Timestamp, Fault>,
    /// The size of each program, after each fault of the last part of the run.
    footprints: BTreeMap<&'static str, Vec<f64>>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    weir_lab::choose_crypto();
    let options = Options::parse();
    let request = options.setup.request("soak", Purpose::Measuring);
    environment::inside(&request, async |lab| run(lab, &options).await).await
}

async fn run(lab: Lab, options: &Options) -> Result<()> {
    ensure!(lab.nodes == Nodes::Real, "the soak needs real nodes");
    let (stage, began) = (Stage::set_up(&lab).await?, Instant::now());
    let record = tokio::select! {
        dealt = deal_all(&stage, options) => dealt?,
        stopped = stage.flow.run(&stage.t, "orders", 50, Duration::from_millis(400)) => return Err(stopped),
    };
    let (confirmed, minutes) = (stage.flow.confirmations(), began.elapsed().as_secs_f64() / 60.0);
    println!(
        "{} messages were confirmed in {minutes:.1} minutes, and {} faults",
        confirmed.len(),
        record.faults.len()
    );

    let mut longest = BTreeMap::<Fault, SignedDuration>::new();
    for (name, log) in CONSUMERS.into_iter().zip(&stage.logs) {
        let lines = log.each_of(&stage.flow.confirmed()).await.context(name)?;
        let verdict = verdict::judge(&lines, &confirmed).context(name)?;
        println!("{name} handled them all, in order for each key, with {} replays", verdict.replays);
        for spell in verdict.unread {
            let Some((_, fault)) = record.faults.range(..=spell.from).next_back() else { continue };
            let known = longest.entry(*fault).or_default();
            *known = spell.length.max(*known);
        }
    }
    record.report(&longest)
}

async fn deal_all(stage: &Stage, options: &Options) -> Result<Record> {
    let (t, began, mut record) = (&stage.t, Instant::now(), Record::default());
    let mut deck = Deck::new(options.seed, &options.only, !t.lab.broker.nodes.is_empty());
    let mut rng = Rng::with_seed(options.seed).fork();
    stage.recovered().await?;
    loop {
        let share = (began.elapsed().as_secs_f64() / (60 * options.minutes) as f64)
            .min(record.faults.len() as f64 / options.faults as f64);
        if share >= 1.0 {
            return Ok(record);
        }
        let fault = deck.draw(share);
        record.faults.insert(Timestamp::now(), fault);
        println!("{:>3}  {:>4.0} s  {fault:?}", record.faults.len(), began.elapsed().as_secs_f64());
        stage.set_limits(!fault.may_stop_pods_outside_a_release());
        // Every fault starts from a whole consumer, so each has a watch of its own.
        tokio::select! {
            biased;
            broken = t.promises.watch(&t.api), if fault != Fault::RestartApiServer => return Err(broken),
            dealt = chaos::deal(stage, fault, &mut rng) => dealt?,
        }
        for program in
            ["weir-controller", "weir-webhook"].into_iter().filter(|_| share > UNDISTURBED_FROM + 0.1)
        {
            let sizes = running(program).into_iter().filter_map(|pid| memory(pid, "VmRSS").ok());
            record.footprints.entry(program).or_default().push(sizes.fold(0.0, f64::max));
        }
    }
}

impl Record {
    /// `longest` has the longest time for which a partition went unread, by the fault in which that began.
    fn report(&self, longest: &BTreeMap<Fault, SignedDuration>) -> Result<()> {
        let mut counts = BTreeMap::<Fault, usize>::new();
        self.faults.values().for_each(|fault| *counts.entry(*fault).or_default() += 1);
        for (fault, count) in counts {
            let unread = longest.get(&fault).unwrap_or(&verdict::USUAL_WAIT).as_secs_f64();
            println!("{count:>3} of {fault:?}: a partition went unread for at most {unread:.1} s");
        }
        for (program, sizes) in &self.footprints {
            let (first, last) = (sizes.first().unwrap_or(&0.0), sizes.last().unwrap_or(&0.0));
            println!("{program} went from {first:.1} to {last:.1} MiB over the last {} faults", sizes.len());
            ensure!(*last <= first * 1.2, "its memory is not flat");
        }
        Ok(())
    }
}
