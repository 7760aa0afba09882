//! `cargo lab` and `cargo demo`.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{ArgAction, Args, Parser};
use weir_tests::{
    demo, flow,
    lab::{self, Lab, Nodes, Request, binaries::Binaries, image},
    soak, upgrade,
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
    /// Keep messages flowing while everything around them fails, and check that none is lost
    #[command(
        mut_arg("broker_nodes", |nodes| nodes.default_value("3")),
        mut_arg("release", |release| release.default_value("true")),
    )]
    Soak {
        #[command(flatten)]
        setup: Setup,
        #[command(flatten)]
        options: soak::Options,
    },
    /// Record what this version stores, for the upgrade test of every later one
    Record {
        /// Such as tests/upgrade/v2.yaml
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

#[derive(Args)]
struct Setup {
    /// Real nodes run containers, and need Linux and root [default: real where that can work]
    #[arg(long, env = "WEIR_LAB_NODES")]
    nodes: Option<Nodes>,
    /// With more than one, the broker is a cluster behind one round-robin address
    #[arg(long, env = "WEIR_LAB_BROKER_NODES", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=5))]
    broker_nodes: u8,
    /// Build Weir with optimisations
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true")]
    release: bool,
}

impl Setup {
    fn request<'a>(&self, purpose: &'a str, outlives_caller: bool) -> Request<'a> {
        Request {
            purpose,
            nodes: self.nodes,
            broker_nodes: self.broker_nodes,
            release: self.release,
            outlives_caller,
        }
    }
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
    weir_tests::choose_crypto();
    run(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(cli: Cli) -> Result<ExitCode> {
    match cli {
        Cli::Up(setup) => {
            lab::start(&setup.request(&standing(), true)).await?;
            eprintln!("Try `cargo lab exec -- kubectl get pods -A`, and end it with `cargo lab down`.");
        }
        Cli::Exec { command } => return running().await?.exec(&command).await,
        Cli::Order { verb, part } => running().await?.order(&verb, &part).await?,
        Cli::Down => lab::stop(&standing()).await?,
        Cli::Demo(setup) => return lab::inside(&setup.request("demo", false), demo::tell).await,
        Cli::Soak { setup, options } => {
            return lab::inside(&setup.request("soak", false), async |lab| soak::run(lab, &options).await)
                .await;
        }
        Cli::Record { file } => {
            let setup = Setup { nodes: Some(Nodes::Simulated), broker_nodes: 1, release: false };
            let record = async |lab| upgrade::story::record(lab, &file).await;
            return lab::inside(&setup.request("record", false), record).await;
        }
        Cli::Image { file, release } => image::write_weir(&Binaries::build(release).await?, &file).await?,
        Cli::Supervise { folder } => lab::supervisor::run(&folder).await?,
        Cli::Publish(batch) => batch.publish().await?,
    }
    Ok(ExitCode::SUCCESS)
}
