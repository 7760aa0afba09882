//! `cargo lab` and `cargo demo`.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::Parser;
use weir_lab::{
    demo,
    environment::{self, Lab, Nodes, Purpose, Setup, binaries::Binaries, image},
    flow, upgrade,
};

/// A real Kubernetes cluster and a real RabbitMQ on this machine, with Weir installed.
#[derive(Parser)]
#[command(name = "cargo lab", bin_name = "cargo lab")]
enum Cli {
    /// Start a lab, and return when Weir is ready
    Up(Setup),
    /// Run a command where it reaches the lab, with KUBECONFIG, kubectl and WEIR_LAB_BROKER
    Exec {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Do something to a part of the lab
    Order {
        #[arg(value_parser = ["kill", "terminate", "start", "pause", "resume", "cut-off", "reconnect"])]
        verb: String,
        /// Such as apiserver, broker or, in a cluster, broker-0
        part: String,
    },
    /// End the lab, and leave nothing running
    Down,
    /// Show what Weir does, in a lab of its own
    Demo(Setup),
    /// Record what this version stores, for the upgrade test of every later one
    Record {
        /// Such as tests/upgrade/v3.yaml
        file: PathBuf,
    },
    /// Write the image localhost/weir:dev as an archive, without Docker
    Image {
        file: PathBuf,
        /// Build with optimisations
        #[arg(long)]
        release: bool,
    },
    #[command(hide = true)]
    Supervise { folder: PathBuf },
    #[command(hide = true)]
    Publish(flow::Batch),
}

/// Another name lets a second lab stand beside the first.
fn standing() -> String {
    std::env::var("WEIR_LAB_NAME")
        .ok()
        .filter(|name| weir_shared::naming::is_dns_label(name))
        .unwrap_or_else(|| "lab".to_owned())
}

async fn running() -> Result<Lab> {
    Lab::find(&standing()).await.context("no lab is running: start one with `cargo lab up`")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    weir_lab::choose_crypto();
    run(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(cli: Cli) -> Result<ExitCode> {
    match cli {
        Cli::Up(setup) => {
            environment::start(&setup.request(&standing(), Purpose::Standing)).await?;
            eprintln!("Try `cargo lab exec -- kubectl get pods -A`, and end it with `cargo lab down`.");
        }
        Cli::Exec { command } => return running().await?.exec(&command).await,
        Cli::Order { verb, part } => running().await?.order(&verb, &part).await?,
        Cli::Down => environment::stop(&standing()).await?,
        Cli::Demo(setup) => {
            return environment::inside(&setup.request("demo", Purpose::Demo), demo::tell).await;
        }
        Cli::Record { file } => {
            let setup = Setup { nodes: Some(Nodes::Simulated), broker_nodes: 1, release: false };
            let record = async |lab| upgrade::story::record(lab, &file).await;
            return environment::inside(&setup.request("record", Purpose::Tests), record).await;
        }
        Cli::Image { file, release } => {
            let binaries = Binaries::build(release).await?;
            image::write_weir(&binaries.of_weir(), "dev", &file).await?;
        }
        Cli::Supervise { folder } => environment::supervisor::run(&folder).await?,
        Cli::Publish(batch) => batch.publish().await?,
    }
    Ok(ExitCode::SUCCESS)
}
