//! `cargo lab` and `cargo demo`.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Args, Parser};
use weir_tests::{
    demo,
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
    /// End the lab, and leave nothing running
    Down,
    /// Show what Weir does, in a lab of its own
    Demo(Setup),
    /// Keep messages flowing while everything around them fails, and check that none is lost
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
}

#[derive(Args)]
struct Setup {
    /// Real nodes run containers, and need Linux and root [default: real where that can work]
    #[arg(long, env = "WEIR_LAB_NODES")]
    nodes: Option<Nodes>,
    /// Build Weir with optimisations
    #[arg(long)]
    release: bool,
}

impl Setup {
    fn request<'a>(&self, purpose: &'a str, outlives_caller: bool) -> Request<'a> {
        Request { purpose, nodes: self.nodes, release: self.release, outlives_caller }
    }
}

/// Another name lets a second lab stand beside the first.
fn standing() -> String {
    std::env::var("WEIR_LAB_NAME")
        .ok()
        .filter(|name| weir_shared::naming::is_dns_label(name))
        .unwrap_or_else(|| "lab".to_owned())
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
        Cli::Exec { command } => {
            let lab =
                Lab::find(&standing()).await.context("no lab is running: start one with `cargo lab up`")?;
            return lab.exec(&command).await;
        }
        Cli::Down => lab::stop(&standing()).await?,
        Cli::Demo(setup) => return lab::inside(&setup.request("demo", false), demo::tell).await,
        Cli::Soak { setup, options } => {
            return lab::inside(&setup.request("soak", false), async |lab| soak::run(lab, &options).await)
                .await;
        }
        Cli::Record { file } => {
            let setup = Setup { nodes: Some(Nodes::Simulated), release: false };
            let record = async |lab| upgrade::story::record(lab, &file).await;
            return lab::inside(&setup.request("record", false), record).await;
        }
        Cli::Image { file, release } => image::write_weir(&Binaries::build(release).await?, &file).await?,
        Cli::Supervise { folder } => lab::supervisor::run(&folder).await?,
    }
    Ok(ExitCode::SUCCESS)
}
