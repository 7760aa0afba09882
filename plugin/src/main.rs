//! `kubectl weir`. It needs only a kubeconfig, and never reaches a broker.

mod adopt;
mod cli;
mod cluster;
mod consent;
mod growth;
mod reset;
mod rollout;
mod status;
mod suspend;
mod text;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser};
use cli::{Command, Options};
use cluster::Cluster;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        // As when the output goes to `head`. The command may not have done its work, so this is no success.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {}", text::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

async fn run(Options { target, command }: Options) -> Result<()> {
    let cluster = Cluster::connect(&target);
    match command {
        Command::Status(options) => status::run(&cluster.await?, &options).await,
        Command::Suspend(options) => suspend::run(&cluster.await?, &options, true).await,
        Command::Resume(options) => suspend::run(&cluster.await?, &options, false).await,
        Command::ResetOffsets(options) => reset::run(&cluster.await?, &options).await,
        Command::Rollout(command) => rollout::run(&cluster.await?, &command).await,
        Command::FinishGrowth(options) => growth::run(&cluster.await?, &options).await,
        Command::Adopt(options) => adopt::run(&cluster.await?, &options).await,
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Options::command(), "kubectl-weir", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
