//! `cargo package-release`.

use std::process::ExitCode;

use clap::Parser;
use weir_package::Options;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match weir_package::package(&Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
