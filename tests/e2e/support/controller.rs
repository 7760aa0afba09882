//! A controller of a test's own: a local process, under the shipped roles, that serves one namespace.

use std::{cell::Cell, path::Path};

use tempfile::NamedTempFile;
use tokio::process::Command;
use weir_lab::environment::{
    free_ports,
    install::{create_free_lease, write_kubeconfig},
    processes::Processes,
};

use super::{prelude::*, proxy::Proxy};

pub(crate) struct Controller {
    processes: Processes,
    name: String,
    metrics_port: u16,
}

impl Controller {
    pub(crate) fn start(t: &Scene, flags: &[&str]) -> Result<Self> {
        Self::start_with(t, |command| command.args(flags))
    }

    /// Each has a Lease of its own, unless `adjust` names one.
    pub(crate) fn start_with(t: &Scene, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Result<Self> {
        Self::start_program(t, &t.lab.binaries.controller, adjust)
    }

    pub(crate) fn start_program(
        t: &Scene,
        program: &Path,
        adjust: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let ([metrics_port], name) = (free_ports()?, format!("{}-{:08x}", t.namespace(), fastrand::u32(..)));
        let mut command = Command::new(program);
        command.current_dir("/").env("KUBECONFIG", t.lab.controller_kubeconfig()).envs([
            ("WEIR_WATCH_NAMESPACES", t.namespace()),
            ("WEIR_LEASE_NAME", &name),
            ("WEIR_METRICS_LISTEN", &format!("127.0.0.1:{metrics_port}")),
            ("WEIR_RESYNC", "2s"),
            ("WEIR_CONSUMER_RESYNC", "1h"),
            ("WEIR_POLL_INTERVAL", "1s"),
        ]);
        adjust(&mut command);
        create_free_lease(&name)?;
        let processes = Processes::new(t.lab.log(""));
        processes.spawn(&name, command)?;
        Ok(Self { processes, name, metrics_port })
    }

    pub(crate) async fn kill(&self) -> Result<()> {
        self.processes.kill(&self.name).await
    }

    pub(crate) async fn terminate(&self) -> Result<()> {
        self.processes.terminate(&self.name).await
    }

    pub(crate) fn set_frozen(&self, is_frozen: bool) {
        self.processes.set_frozen(&self.name, is_frozen).unwrap();
    }

    /// The most memory that it has had, in MiB.
    pub(crate) fn peak_memory(&self) -> Result<f64> {
        weir_lab::process_facts::memory(self.processes.pid(&self.name).context("it has ended")?, "VmHWM")
    }

    pub(crate) async fn is_ready(&self) -> bool {
        fetch(&format!("http://127.0.0.1:{}/readyz", self.metrics_port)).await.is_ok()
    }

    pub(crate) fn is_running(&self) -> bool {
        self.processes.is_running(&self.name)
    }

    pub(crate) fn log(&self) -> String {
        self.processes.log(&self.name)
    }

    pub(crate) async fn logs(&self, words: &str) -> Result<()> {
        eventually(&format!("the controller to log {words:?}"), async || {
            ensure!(self.log().contains(words), "its log is:\n{}", self.log());
            Ok(())
        })
        .await
    }

    pub(crate) async fn metrics(&self) -> Result<String> {
        fetch(&format!("http://127.0.0.1:{}/metrics", self.metrics_port)).await
    }

    /// The sum of the series whose lines hold all of `words`, if there are any.
    pub(crate) async fn metric(&self, words: &[&str]) -> Result<Option<f64>> {
        Ok(sum(&self.metrics().await?, words))
    }

    /// Waits until that sum is as expected.
    pub(crate) async fn has_metric(&self, words: &[&str], expected: Option<f64>) -> Result<()> {
        eventually(&words.join(" "), async || {
            let found = self.metric(words).await?;
            ensure!(found == expected, "it is {found:?}");
            Ok(())
        })
        .await
    }
}

pub(crate) fn sum(metrics: &str, words: &[&str]) -> Option<f64> {
    let lines =
        metrics.lines().filter(|line| !line.starts_with('#') && words.iter().all(|word| line.contains(word)));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|a, b| a + b)
}

pub(crate) async fn fetch(url: &str) -> Result<String> {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    Ok(http.get(url).send().await?.error_for_status()?.text().await?)
}

/// A proxy to the API server, and a kubeconfig that takes the controller through it.
pub(crate) async fn through_proxy(t: &Scene, fuse: Option<Fuse>) -> Result<(Proxy, NamedTempFile)> {
    let direct: Value = serde_json::from_slice(&std::fs::read(t.lab.controller_kubeconfig())?)?;
    let proxy =
        Proxy::to(text(&direct, "/clusters/0/cluster/server"), &std::fs::read(t.lab.certificate().0)?, fuse)
            .await?;
    let kubeconfig = kubeconfig_for(t, &proxy.url)?;
    Ok((proxy, kubeconfig))
}

/// A kubeconfig that takes the controller to the API server by way of `url`.
pub(crate) fn kubeconfig_for(t: &Scene, url: &str) -> Result<NamedTempFile> {
    let direct: Value = serde_json::from_slice(&std::fs::read(t.lab.controller_kubeconfig())?)?;
    let kubeconfig = NamedTempFile::new()?;
    write_kubeconfig(&t.lab, kubeconfig.path(), url, text(&direct, "/users/0/user/token"))?;
    Ok(kubeconfig)
}

/// Runs `story` with a controller that is killed after every single write, before it hears the answer.
/// `deaths` counts them.
pub(crate) async fn dying_after_each_write(
    t: &Scene,
    fuse: &Fuse,
    deaths: &Cell<usize>,
    story: impl Future<Output = Result<()>>,
) -> Result<()> {
    let (_proxy, kubeconfig) = through_proxy(t, Some(fuse.clone())).await?;
    let lives = async {
        for _ in 0..500 {
            let controller =
                Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
            fuse.blown().await;
            controller.kill().await?;
            // A call that it sent before it died must reach the blown fuse, and not the next life's.
            tokio::task::yield_now().await;
            deaths.set(deaths.get() + 1);
            fuse.reset();
        }
        anyhow::bail!("the controller never stops writing")
    };
    tokio::select! {
        ended = story => ended,
        failed = lives => failed,
    }
}
