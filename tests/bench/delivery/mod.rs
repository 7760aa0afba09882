//! The sidecar beside the Java and Go clients and a load generator, with one handler for all.

mod handler;
mod latency;
mod memory;
mod readers;
mod throughput;

use anyhow::Result;
use weir_lab::programs::Program;

use crate::bench::Bench;

/// They download, which cannot be done from inside the lab.
pub(crate) async fn build_peers() -> Result<()> {
    Program::JavaClient.build().await?;
    Program::GoClient.build().await
}

pub(crate) async fn speed(bench: &Bench) -> Result<()> {
    throughput::run(bench).await?;
    latency::run(bench).await
}

pub(crate) use memory::run as memory;
