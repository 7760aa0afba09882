//! `weir-webhook check`, with no cluster.

// In a test, a failed assumption is a failed test.
#![allow(clippy::unwrap_used)]

mod files;
mod renames;
mod table;
mod workflow;

const WEBHOOK: &str = env!("CARGO_BIN_EXE_weir-webhook");
