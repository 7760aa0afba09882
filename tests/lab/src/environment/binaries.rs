//! Building what the lab runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::process::Command;

use crate::{
    checkout,
    command::{Run, command},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binaries {
    pub webhook: PathBuf,
    pub controller: PathBuf,
    pub sidecar: PathBuf,
    pub producer: PathBuf,
    pub consumer: PathBuf,
    pub handler: PathBuf,
    pub plugin: PathBuf,
    pub completion: PathBuf,
    pub lab: PathBuf,
}

impl Binaries {
    pub async fn build(release: bool) -> Result<Self> {
        let metadata: Value =
            serde_json::from_str(&cargo(["metadata", "--no-deps", "--format-version=1"]).run().await?)?;
        let target =
            PathBuf::from(metadata["target_directory"].as_str().context("cargo names no target folder")?);
        cargo(["build", "--workspace", "--bins"]).show().await?;
        if release {
            cargo([
                "build",
                "--release",
                "--workspace",
                "--bin=weir-webhook",
                "--bin=weir-controller",
                "--bin=weir-sidecar",
            ])
            .show()
            .await?;
        }
        let (debug, weir) = (target.join("debug"), target.join(if release { "release" } else { "debug" }));
        Ok(Self {
            webhook: weir.join("weir-webhook"),
            controller: weir.join("weir-controller"),
            sidecar: weir.join("weir-sidecar"),
            producer: debug.join("example-producer"),
            consumer: debug.join("example-consumer"),
            handler: debug.join("example-handler"),
            plugin: debug.join("kubectl-weir"),
            completion: debug.join("kubectl_complete-weir"),
            lab: debug.join("lab"),
        })
    }

    /// What Weir's image holds.
    pub fn of_weir(&self) -> [&Path; 3] {
        [&self.webhook, &self.controller, &self.sidecar]
    }
}

/// Cargo, without the variables that it set for us: build scripts watch some, and would run again.
pub fn cargo<const N: usize>(arguments: [&str; N]) -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()), arguments);
    let is_about_us = |name: &str| {
        ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_", "OUT_DIR"].iter().any(|it| name.starts_with(it))
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_about_us(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    cargo.current_dir(checkout());
    cargo
}
