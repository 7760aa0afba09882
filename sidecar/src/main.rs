use std::process::ExitCode;

use clap::Parser;
use weir_shared::usage;
use weir_sidecar::Cli;

/// With the C library's, allocating takes about 7% of each request's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match Cli::try_parse().map(weir_sidecar::run) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            eprintln!("{}", usage::one_line(&mistake.to_string()));
            ExitCode::from(2)
        }
    }
}
