use std::process::ExitCode;

use clap::Parser;
use weir_webhook::cli::Cli;

/// With the C library's, allocating takes a fifth of each review's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match Cli::try_parse().map(weir_webhook::run) {
        Ok(Ok(code)) => return code,
        Ok(Err(error)) => eprintln!("error: {error}"),
        Err(mistake) if mistake.use_stderr() => {
            eprintln!("{}", weir_shared::usage::one_line(&mistake.to_string()))
        }
        Err(help) => help.exit(),
    }
    ExitCode::from(2)
}
