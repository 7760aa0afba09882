//! The sidecar of `delivery`: it reads partitions, posts each message to the program, and stores an offset once the
//! program has answered.
//!
//! `decode` makes requests of chunks, `schedule` orders them, and `reader` decides all else about a partition. None of
//! the three does I/O. `shell` does, and decides nothing. `commands` are what the plugin runs beside it.

mod cli;
mod commands;
mod decode;
mod note;
mod outcome;
mod reader;
mod schedule;
mod shell;
#[cfg(test)]
mod simulation;

pub use cli::Cli;
pub use shell::{Error, run};
