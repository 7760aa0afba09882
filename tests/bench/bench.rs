//! What every part of the benchmark runs against.

use std::time::Duration;

use anyhow::Result;
use weir_lab::{
    command::command,
    environment::{Lab, processes::Processes},
};

/// A consumer's figures may reach its status a poll and half a minute after they have changed.
pub(crate) const FIGURES_DELAY: Duration = Duration::from_secs(35);

/// The offset of the last of `count` messages on a new partition, whose first two offsets Weir reserves.
pub(crate) fn last_offset(count: u64) -> u64 {
    count + 1
}

/// The lab, with a controller of our own in place of the installed one: it has the default flags, and can be
/// restarted and measured.
pub(crate) struct Bench {
    pub lab: Lab,
    pub processes: Processes,
}

impl Bench {
    pub(crate) async fn restart_controller(&self) -> Result<u32> {
        self.restart_controller_with(&[]).await
    }

    pub(crate) async fn restart_controller_with(&self, flags: &[&str]) -> Result<u32> {
        let mut controller = command(&self.lab.binaries.controller, flags);
        controller.arg("--metrics-listen=127.0.0.1:0").env("KUBECONFIG", self.lab.controller_kubeconfig());
        if self.processes.is_running("controller") {
            self.processes.terminate("controller").await?;
        }
        self.processes.spawn("controller", controller)?;
        Ok(self.processes.pid("controller").unwrap())
    }
}
