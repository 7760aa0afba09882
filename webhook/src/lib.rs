//! Weir's admission webhook, and the same judgement on files.

mod body;
pub mod certificate;
pub mod check;
pub mod cli;
#[cfg(test)]
mod fuzz;
pub mod limits;
mod metrics;
#[cfg(test)]
mod properties;
pub mod review;
mod routes;
pub mod server;
mod service;

use std::process::ExitCode;

use cli::{Cli, Command};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Serve(#[from] service::Error),
    #[error(transparent)]
    Check(#[from] check::Error),
}

pub fn run(cli: Cli) -> Result<ExitCode, Error> {
    match cli.command {
        Some(Command::Check(options)) => Ok(check::run(&options)?),
        None => Ok(service::run(cli.serve).map(|()| ExitCode::SUCCESS)?),
    }
}
