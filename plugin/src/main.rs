//! `kubectl weir`. It needs only a kubeconfig, and never reaches a broker.

mod adopt;
mod cli;
mod cluster;
mod complete;
mod consent;
mod error;
mod growth;
mod messages;
mod moment;
mod pod;
mod reset;
mod rollout;
mod status;
mod suspend;
mod text;
mod tls;
mod version;
mod wait;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser};
use cli::{Command, Options};
use cluster::Cluster;
use weir_shared::text::printable;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let ended = match arguments.next_if_eq(complete::REQUEST) {
        Some(_) => complete::run(arguments).await,
        None => run(Options::parse()).await,
    };
    match ended {
        Ok(()) => ExitCode::SUCCESS,
        // As when the output goes to `head`. The command may not have done its work, so this is no success.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

async fn run(Options { target, command }: Options) -> Result<()> {
    let cluster = || Cluster::connect(&target);
    match command {
        Command::Status(options) => status::run(&cluster()?, &options).await,
        Command::Peek(options) => messages::peek::run(&cluster()?, &options).await,
        Command::SetAside(options) => messages::set_aside::run(&cluster()?, &options).await,
        Command::Redrive(options) => messages::redrive::run(&cluster()?, &options).await,
        Command::Suspend(options) => suspend::run(&cluster()?, &options, true).await,
        Command::Resume(options) => suspend::run(&cluster()?, &options, false).await,
        Command::ResetOffsets(options) => reset::run(&cluster()?, &options).await,
        Command::Rollout(command) => rollout::run(&cluster()?, &command).await,
        Command::FinishGrowth(options) => growth::run(&cluster()?, &options).await,
        Command::Adopt(options) => adopt::run(&cluster()?, &options).await,
        Command::Version { client } => {
            version::show_own()?;
            if client { Ok(()) } else { version::show_clusters(&cluster()?).await }
        }
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Options::command(), "kubectl-weir", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
