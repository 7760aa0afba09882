use std::process::ExitCode;

use clap::Parser;
use weir_controller::cli::Options;

fn main() -> ExitCode {
    let (complaint, code) = match Options::try_parse().map(weir_controller::run) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => (format!("error: {error}"), 1),
        Err(mistake) if mistake.use_stderr() => (weir_shared::usage::one_line(&mistake.to_string()), 2),
        Err(help) => help.exit(),
    };
    eprintln!("{complaint}");
    ExitCode::from(code)
}
