//! `cargo bench [-- PART...]`: Weir beside its peers, in turns, in one lab. docs/performance.md has the method.

// A measurement that cannot be taken ends the run.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod admission;
mod bench;
mod broker;
mod delivery;
mod figures;
mod fleet;
mod pods;
mod polling;
mod progress;
mod releases;
mod reset;
mod steady;
mod tap;
mod yes;

use std::process::ExitCode;

use anyhow::Result;
use bench::Bench;
use weir_lab::{
    environment::{self, Nodes, Purpose, Setup, install, processes::Processes, simulator},
    scene::SHARED_POOL,
};

/// The peers that run in this program get the allocator that the webhook and the sidecar have.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PARTS: [&str; 18] = [
    "admission",
    "broker",
    "thousand",
    "hundred",
    "specs",
    "real",
    "balanced",
    "polling",
    "offsets",
    "reaction",
    "handovers",
    "reset",
    "resets",
    "rest",
    "partitions",
    "fleet",
    "delivery",
    "sidecar-memory",
];

fn main() -> Result<ExitCode> {
    weir_lab::choose_crypto();
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if let [mode, arguments @ ..] = words.as_slice()
        && mode == "yes"
    {
        return yes::serve(arguments);
    }
    anyhow::ensure!(words.iter().all(|word| PARTS.contains(&word.as_str())), "the parts are {PARTS:?}");
    let request = Setup { nodes: Some(Nodes::Real), broker_nodes: 1, release: true }
        .request("bench", Purpose::Measuring);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let is_chosen = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_chosen("delivery") {
        runtime.block_on(delivery::build_peers())?;
    }
    runtime.block_on(environment::inside(&request, async |lab| {
        let api = lab.api().await?;
        for zone in ["a", "b", "c"] {
            simulator::add_node(&api, SHARED_POOL, zone, 1, true).await?;
        }
        install::set_controller_running(&lab, &api, false).await?;
        let bench = Bench { processes: Processes::new(lab.log("")), lab };
        for part in PARTS.into_iter().filter(|part| is_chosen(part)) {
            match part {
                "admission" => admission::run(&bench).await?,
                "broker" => broker::run(&bench).await?,
                "thousand" => pods::thousand(&bench).await?,
                "hundred" => pods::hundred(&bench).await?,
                "real" => releases::real(&bench).await?,
                "specs" => releases::own_specs(&bench).await?,
                "balanced" => releases::delivered(&bench).await?,
                "polling" => polling::run(&bench).await?,
                "offsets" => progress::offsets(&bench).await?,
                "reaction" => progress::reaction(&bench).await?,
                "handovers" => progress::handovers(&bench).await?,
                "reset" => reset::run(&bench).await?,
                "resets" => reset::in_line(&bench).await?,
                "partitions" => fleet::partitions(&bench).await?,
                "rest" => fleet::at_rest(&bench).await?,
                "delivery" => delivery::speed(&bench).await?,
                "sidecar-memory" => delivery::memory(&bench).await?,
                _ => fleet::run(&bench).await?,
            }
        }
        Ok(())
    }))
}
