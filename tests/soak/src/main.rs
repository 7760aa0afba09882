//! `cargo soak`: messages flow to consumers of every kind while everything around them fails.

mod chaos;
mod consumer;
mod faults;
mod growth;
mod letters;
mod logs;
mod offsets;
mod outages;
mod record;
mod releases;
mod stage;
mod verdict;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fastrand::Rng;
use faults::{Deck, Fault, UNDISTURBED_FROM};
use jiff::Timestamp;
use record::Record;
use stage::Stage;
use verdict::Evidence;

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

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    weir_lab::choose_crypto();
    let options = Options::parse();
    let request = options.setup.request("soak", Purpose::Measuring);
    environment::inside(&request, async |lab| run(lab, &options).await).await
}

async fn run(lab: Lab, options: &Options) -> Result<()> {
    ensure!(lab.nodes == Nodes::Real, "the soak needs real nodes");
    logs::keep(&lab)?;
    let (stage, began, mut record) = (Stage::set_up(&lab).await?, Instant::now(), Record::default());
    let dealt = tokio::select! {
        dealt = deal_all(&stage, options, &mut record) => dealt,
        stopped = stage.flow.run(&stage.t, "orders", 50, Duration::from_millis(400)) => Err(stopped),
    };
    let (confirmed, minutes) = (stage.flow.count(), began.elapsed().as_secs_f64() / 60.0);
    println!(
        "{confirmed} messages were confirmed in {minutes:.1} minutes, and {} faults",
        record.faults.len()
    );
    if let Err(error) = &dealt {
        println!("The last fault failed, and the run is judged as far as it came: {error:#}");
    }
    judge_all(&stage, &mut record).await?;
    record.report().and(dealt)
}

async fn deal_all(stage: &Stage, options: &Options, record: &mut Record) -> Result<()> {
    let (t, began) = (&stage.t, Instant::now());
    let mut deck = Deck::new(options.seed, &options.only, !t.lab.broker.nodes.is_empty());
    let mut rng = Rng::with_seed(options.seed).fork();
    stage.recovered().await?;
    loop {
        let share = (began.elapsed().as_secs_f64() / (60 * options.minutes) as f64)
            .min(record.faults.len() as f64 / options.faults as f64);
        if share >= 1.0 {
            return Ok(());
        }
        let (fault, now) = (deck.draw(share), Timestamp::now());
        let victim = rng.choice(stage.those(|role| fault.can_strike(role))).context("there is no victim")?;
        record.faults.insert(now, fault);
        println!("{:>3}  {now:.1}  {fault:?}, {}", record.faults.len(), victim.name());
        stage.set_limits(!fault.may_stop_pods_outside_a_release());
        // Every fault starts from whole consumers, so each has a watch of its own.
        tokio::select! {
            biased;
            broken = t.promises.watch(&t.api), if fault != Fault::RestartApiServer => return Err(broken),
            dealt = chaos::deal(stage, fault, victim, &mut rng) => dealt?,
        }
        for program in
            ["weir-controller", "weir-webhook"].into_iter().filter(|_| share > UNDISTURBED_FROM + 0.1)
        {
            let sizes = running(program).into_iter().filter_map(|pid| memory(pid, "VmRSS").ok());
            record.footprints.entry(program).or_default().push(sizes.fold(0.0, f64::max));
        }
    }
}

async fn judge_all(stage: &Stage, record: &mut Record) -> Result<()> {
    stage.caught_up(|_| true).await?;
    let confirmed = stage.flow.confirmations();
    for consumer in &stage.consumers {
        let (name, letters) = (consumer.role.name, letters::gather(stage, consumer).await?);
        let evidence = Evidence {
            lines: &consumer.log.lines()?,
            letters: &letters,
            partitions_out_of_order: &consumer.partitions_out_of_order.borrow(),
        };
        let verdict = verdict::judge(&evidence, &confirmed).context(name)?;
        println!(
            "{name} lost none, and kept each key's order, with {} repeats and {} letters, of which {} wait",
            verdict.repeats,
            letters.written.len(),
            letters.waiting.len()
        );
        verdict.unread.into_iter().for_each(|spell| record.note_spell(name, spell));
    }
    Ok(())
}
