//! What every part of the benchmark runs against.

use anyhow::Result;
use weir_tests::lab::{Lab, processes::Processes};

/// The lab, with a controller of our own in place of the installed one: it has the default flags, and can be
/// restarted and measured.
pub struct Bench {
    pub lab: Lab,
    pub processes: Processes,
}

impl Bench {
    pub async fn restart_controller(&self) -> Result<u32> {
        self.processes.terminate("controller").await?;
        self.processes.start("controller")?;
        Ok(self.processes.pid("controller").unwrap())
    }
}
