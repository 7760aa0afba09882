//! A webhook of a test's own, as a local process.

use std::{fs, os::unix::fs::symlink, time::Duration};

use tempfile::TempDir;
use weir_lab::{
    environment::{free_ports, processes::Processes},
    pki::{KeyFormat, Leaf, Pki},
};

use crate::support::{
    controller::{fetch, sum},
    prelude::*,
};

pub(crate) struct Webhook {
    pub pki: Pki,
    pub port: u16,
    /// Makes a new connection for each request.
    pub http: reqwest::Client,
    pub processes: Processes,
    /// Laid out as the kubelet lays out a Secret.
    pub folder: TempDir,
    probe_port: u16,
}

pub(crate) fn review(kind: Kind, spec: Value) -> Value {
    let kind_of = json!({"group": "weir.dev", "version": "v1alpha1", "kind": kind.1});
    let request = json!({"uid": "u-1", "kind": kind_of, "operation": "CREATE", "namespace": "ns", "object": kind.named("a", json!({"spec": spec}))});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

pub(crate) fn good_review() -> Value {
    review(
        CONSUMER,
        json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": simulated("app:1")}}),
    )
}

impl Webhook {
    pub(crate) async fn start(t: &Scene, flags: &[&str]) -> Result<Self> {
        let webhook = Self::without_certificate(&t.lab.binaries.webhook, flags).await?;
        webhook.mount(&webhook.pki.issue(KeyFormat::Sec1, 30, "DNS:localhost").await?)?;
        eventually("the webhook", async || webhook.probe("/readyz").await).await?;
        Ok(webhook)
    }

    pub(crate) async fn without_certificate(program: &std::path::Path, flags: &[&str]) -> Result<Self> {
        let (pki, folder, [port, probe_port]) = (Pki::new().await?, tempfile::tempdir()?, free_ports()?);
        for name in ["tls.crt", "tls.key"] {
            symlink(format!("..data/{name}"), folder.path().join(name))?;
        }
        let mut webhook = command(program, ["--tls-cert-file=tls.crt", "--tls-key-file=tls.key"]);
        webhook
            .arg(format!("--listen=127.0.0.1:{port}"))
            .arg(format!("--metrics-listen=127.0.0.1:{probe_port}"));
        webhook.args(flags).current_dir(&folder);
        let processes = Processes::new(folder.path().to_owned());
        processes.spawn("webhook", webhook)?;
        let http = pki.client()?.pool_max_idle_per_host(0).timeout(Duration::from_secs(60)).build()?;
        let webhook = Self { pki, port, http, processes, folder, probe_port };
        eventually("the webhook", async || webhook.probe("/healthz").await).await?;
        Ok(webhook)
    }

    /// Swaps in a new pair as the kubelet does.
    pub(crate) fn mount(&self, leaf: &Leaf) -> Result<()> {
        let (version, link) = (
            self.folder.path().join(format!("..{}", fastrand::u32(..))),
            self.folder.path().join("..data_tmp"),
        );
        fs::create_dir(&version)?;
        fs::copy(&leaf.chain, version.join("tls.crt"))?;
        fs::copy(&leaf.key, version.join("tls.key"))?;
        symlink(version, &link)?;
        Ok(fs::rename(link, self.folder.path().join("..data"))?)
    }

    pub(crate) fn post(&self, path: &str) -> reqwest::RequestBuilder {
        self.http.post(format!("https://127.0.0.1:{}{path}", self.port))
    }

    /// The `response` of its answer.
    pub(crate) async fn ask(&self, path: &str, review: &Value) -> Result<Value> {
        Ok(self.post(path).json(review).send().await?.error_for_status()?.json::<Value>().await?["response"]
            .take())
    }

    pub(crate) async fn probe(&self, path: &str) -> Result<String> {
        fetch(&format!("http://127.0.0.1:{}{path}", self.probe_port)).await
    }

    pub(crate) async fn metric(&self, words: &[&str]) -> Result<Option<f64>> {
        Ok(sum(&self.probe("/metrics").await?, words))
    }

    pub(crate) fn log(&self) -> String {
        self.processes.log("webhook")
    }

    pub(crate) fn memory(&self, figure: &str) -> Result<f64> {
        weir_lab::process_facts::memory(self.processes.pid("webhook").unwrap(), figure)
    }
}
