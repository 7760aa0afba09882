//! A real pod's containers, as its node sees them.

use anyhow::Result;
use serde_json::Value;

use crate::{
    api::text,
    command::{Run, command},
};

#[derive(Clone, Copy)]
pub enum Container {
    Program,
    Sidecar,
}

impl Container {
    /// It changes with each restart.
    pub fn id(self, pod: &Value) -> &str {
        let place = match self {
            Self::Program => "/status/containerStatuses/0/containerID",
            Self::Sidecar => "/status/initContainerStatuses/0/containerID",
        };
        text(pod, place).trim_start_matches("containerd://")
    }

    /// Sends its first process a signal, such as `KILL`.
    pub async fn signal(self, pod: &Value, signal: &str) -> Result<()> {
        command("ctr", ["--namespace=k8s.io", "tasks", "kill", "--signal", signal, self.id(pod)])
            .run()
            .await
            .map(drop)
    }
}
