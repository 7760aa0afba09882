//! A conversation with one of the sidecar's commands.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{AttachParams, AttachedProcess},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    time::timeout,
};
use weir_shared::sidecar::{CONTAINER, PROGRAM, dialogue::Line};

use crate::{cluster::Cluster, error::explain};

const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Dialogue {
    pod: String,
    /// How long a line may take to come.
    patience: Duration,
    stdin: Box<dyn AsyncWrite + Unpin>,
    stdout: BufReader<Box<dyn AsyncRead + Unpin>>,
    process: AttachedProcess,
}

impl Dialogue {
    pub(super) async fn open(
        cluster: &Cluster,
        pod: &str,
        command: &str,
        patience: Duration,
    ) -> Result<Self> {
        let params = AttachParams::default().container(CONTAINER).stdin(true);
        let params = params
            .max_stdin_buf_size(BUFFER_BYTES)
            .max_stdout_buf_size(BUFFER_BYTES)
            .max_stderr_buf_size(BUFFER_BYTES);
        let api = Api::<Pod>::namespaced(cluster.patient_client()?, &cluster.namespace);
        let mut process = api.exec(pod, [PROGRAM, command], &params).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 403 => {
                anyhow!("{}; this needs get and create on pods/exec, which the role edit has", status.message)
            }
            error => explain(error).context(format!("cannot exec into pod {pod}")),
        })?;
        let (stdin, stdout) = process.stdin().zip(process.stdout()).context("the exec has no pipes")?;
        Ok(Self {
            pod: pod.to_owned(),
            patience,
            stdin: Box::new(stdin),
            stdout: BufReader::new(Box::new(stdout)),
            process,
        })
    }

    /// If the command has ended, the next [`Self::hear`] tells why.
    pub(super) async fn say(&mut self, words: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(words)? + "\n";
        drop(timeout(self.patience, self.stdin.write_all(line.as_bytes())).await);
        Ok(())
    }

    /// Nothing, once the command has said that it has no more.
    pub(super) async fn hear<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let (pod, mut line) = (&self.pod, String::new());
        let read = timeout(self.patience, self.stdout.read_line(&mut line)).await;
        read.with_context(|| format!("pod {pod} has not answered within {} s", self.patience.as_secs()))??;
        if !line.ends_with('\n') {
            let mut complaint = String::new();
            if let Some(mut stderr) = self.process.stderr() {
                drop(timeout(Duration::from_secs(1), stderr.read_to_string(&mut complaint)).await);
            }
            let cause = Some(complaint.trim()).filter(|it| !it.is_empty()).unwrap_or("it may have stopped");
            bail!("the connection to pod {pod} has ended: {cause}");
        }
        // The parser's own words could repeat a message.
        let unknown =
            || anyhow!("pod {pod} runs a sidecar of another version: use the plugin of that version");
        match serde_json::from_str(&line).map_err(|_| unknown())? {
            Line::Item(item) => Ok(Some(item)),
            Line::End => Ok(None),
            Line::Error(cause) => bail!("{cause}"),
        }
    }
}
