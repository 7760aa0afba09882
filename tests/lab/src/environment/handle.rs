//! A lab, as those who use it see it.

use std::{
    ffi::{OsStr, OsString},
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use super::{binaries::Binaries, broker::Broker, nodes::Nodes, request::Purpose, tools::Tools};
use crate::{api::Api, checkout, command::command};

/// Names the lab's folder to a program that runs inside it.
pub(super) const FOLDER_VARIABLE: &str = "WEIR_LAB";
/// Where in that folder RabbitMQ's commands are, set up for the lab's broker.
pub(super) const COMMANDS: &str = "bin";

/// Everything about a lab that is decided before it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lab {
    pub folder: PathBuf,
    pub nodes: Nodes,
    pub tools: Tools,
    pub binaries: Binaries,
    pub broker: Broker,
    pub api_port: u16,
    /// On loopback.
    pub etcd_port: u16,
    /// Where the webhook listens when it is a local process.
    pub webhook_port: u16,
    pub(super) purpose: Purpose,
}

impl Lab {
    /// The lab that this process runs in, if any.
    pub fn current() -> Option<Self> {
        Self::load(Path::new(&std::env::var_os(FOLDER_VARIABLE)?)).ok()
    }

    /// This checkout's running lab of that name.
    pub async fn find(name: &str) -> Result<Self> {
        let lab = Self::load(&folder(name))?;
        UnixStream::connect(lab.socket()).await?;
        Ok(lab)
    }

    pub(super) fn load(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(folder.join("lab.json"))?)?)
    }

    /// The address at which the API server, the broker and tests' own servers are reached, by pods too.
    pub fn host(&self) -> &str {
        &self.broker.host
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// The same cluster, as the controller's service account.
    pub fn controller_kubeconfig(&self) -> PathBuf {
        self.folder.join("controller.kubeconfig")
    }

    /// Every request of Weir's controller and of the StatefulSet controller, a line of JSON each.
    pub fn audit_log(&self) -> PathBuf {
        self.log("audit")
    }

    pub fn log(&self, name: &str) -> PathBuf {
        self.folder.join("log").join(name)
    }

    /// A certificate for the lab's address that signs itself, and its key.
    pub fn certificate(&self) -> (PathBuf, PathBuf) {
        (self.folder.join("pki/api.crt"), self.folder.join("pki/api.key"))
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.join("control")
    }

    pub async fn api(&self) -> Result<Api> {
        Api::connect(&self.kubeconfig()).await
    }

    pub(super) fn variables(&self) -> Result<Vec<(&'static str, OsString)>> {
        let mut path = self.folder.join(COMMANDS).into_os_string();
        path.extend([":".into(), self.tools.path()?]);
        Ok(vec![
            (FOLDER_VARIABLE, self.folder.clone().into()),
            ("PATH", path),
            ("KUBECONFIG", self.kubeconfig().into()),
            ("KUBECACHEDIR", self.folder.join("kubectl-cache").into()),
            ("WEIR_LAB_HOST", self.host().into()),
            ("WEIR_LAB_BROKER", self.broker.url_with_credentials().into()),
            ("WEIR_LAB_STREAM_PORT", self.broker.stream_port.to_string().into()),
            ("WEIR_LAB_BROKER_TLS", self.broker.tls_url().into()),
            ("WEIR_LAB_STREAM_TLS_PORT", self.broker.stream_tls_port.to_string().into()),
            ("WEIR_LAB_BROKER_CA", self.broker.authority().into()),
            // Nothing in the lab is reached through a proxy.
            ("NO_PROXY", "*".into()),
            ("no_proxy", "*".into()),
        ])
    }

    /// Runs a command where it reaches the lab, in the current folder, and returns its exit status.
    pub async fn exec(&self, words: &[impl AsRef<OsStr>]) -> Result<ExitCode> {
        let (program, arguments) = words.split_first().context("no command")?;
        let mut command = match self.nodes {
            Nodes::Simulated => command(program, arguments),
            Nodes::Real => {
                let pid = std::fs::read_to_string(self.folder.join("pid"))?;
                let mut enter = command("nsenter", ["--target", &pid, "--mount", "--net", "--uts"]);
                enter.arg(format!("--pid=/proc/{pid}/ns/pid_for_children"));
                enter.args(["--", "env", "-C"]).arg(std::env::current_dir()?).args(words);
                enter
            }
        };
        let status = command.envs(self.variables()?).status().await;
        let status = status.with_context(|| format!("cannot run {}", program.as_ref().display()))?;
        Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
    }

    /// Has the supervisor `start`, `kill`, `terminate`, `pause` or `resume` one of its parts, such as `apiserver`
    /// or `broker`. A cluster's nodes are `broker-0` and so on, which it can also `cut-off` and `reconnect`.
    pub async fn order(&self, verb: &str, part: &str) -> Result<()> {
        let mut socket = UnixStream::connect(self.socket()).await?;
        socket.write_all(format!("{verb} {part}\n").as_bytes()).await?;
        let mut complaint = String::new();
        socket.read_to_string(&mut complaint).await?;
        ensure!(complaint.is_empty(), "cannot {verb} {part}: {complaint}");
        Ok(())
    }
}

/// Short, because it holds sockets.
pub(super) fn folder(name: &str) -> PathBuf {
    let owner = rustix::process::geteuid().as_raw().to_string();
    let checkout = weir_shared::digest::of_texts([&owner, &*checkout().to_string_lossy()]);
    PathBuf::from(format!("/tmp/weir-{name}-{checkout:.8}"))
}
