//! The sidecar in the lab: what a consumer needs for it, and itself as a local process, where its pod would add nothing.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    api::{SECRET, merged},
    command::{Run, command},
    environment::{
        broker::{Broker, PASSWORD, USER},
        free_ports,
        processes::Processes,
    },
    scene::Scene,
    wait::eventually,
};

/// The Secret that [`create_login`] makes.
pub const LOGIN: &str = "stream-login";
const PROCESS: &str = "sidecar";

/// The data of a connection Secret for `delivery`.
pub fn login(broker: &Broker) -> Value {
    let uri = format!("rabbitmq-stream://{}:{}", broker.host, broker.stream_port);
    json!({"streamUri": uri, "username": USER, "password": PASSWORD})
}

/// The same over TLS.
pub fn tls_login(broker: &Broker) -> Result<Value> {
    let uri = format!("rabbitmq-stream+tls://{}:{}", broker.host, broker.stream_tls_port);
    Ok(merged(login(broker), &json!({"streamUri": uri, "ca.crt": fs::read_to_string(broker.authority())?})))
}

pub async fn create_login(t: &Scene) -> Result<Value> {
    t.api.create(SECRET, LOGIN, json!({"stringData": login(&t.lab.broker)})).await
}

pub fn delivery() -> Value {
    json!({"delivery": {"port": 8080, "connectionSecret": {"name": LOGIN}}})
}

/// The part of a consumer's spec that runs the example handler on the real node, with `spec` merged in.
pub fn handler(variables: &[(&str, &str)], spec: Value) -> Value {
    let env: Value = variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let container = json!({"name": "app", "image": "localhost/weir-example:dev", "command": ["example-handler"], "env": env});
    let mut fields = merged(delivery(), &spec);
    fields["consumerPodSpec"]["default"]["containers"] = json!([container]);
    // A null takes away what puts a pod on the simulated nodes.
    for name in ["nodeSelector", "tolerations"] {
        fields["consumerPodSpec"]["default"][name] = Value::Null;
    }
    fields
}

/// Dropping it kills it.
pub struct Sidecar {
    processes: Processes,
    program: PathBuf,
    metrics_port: u16,
    /// It holds the login, the socket and the log.
    folder: TempDir,
}

pub struct Setup<'a> {
    /// What is merged into `delivery`. It must have the port.
    pub delivery: Value,
    pub login: Value,
    pub vhost: &'a str,
    pub name: &'a str,
    /// Each is also its own routing key.
    pub partitions: Vec<String>,
    pub flags: &'a [&'a str],
}

impl<'a> Setup<'a> {
    /// It reads `orders-0` of the scene's vhost, as `ours`.
    pub fn of(t: &'a Scene, delivery: Value) -> Self {
        let (login, partitions) = (login(&t.lab.broker), vec!["orders-0".to_owned()]);
        Self { delivery, login, vhost: &t.broker.vhost, name: "ours", partitions, flags: &[] }
    }
}

impl Sidecar {
    pub fn start(t: &Scene, setup: Setup) -> Result<Self> {
        let (folder, [metrics_port]) = (tempfile::tempdir()?, free_ports()?);
        let processes = Processes::new(folder.path().to_owned());
        let sidecar = Self { processes, program: t.lab.binaries.sidecar.clone(), metrics_port, folder };
        sidecar.set_login(&setup.login)?;
        let delivery = merged(
            json!({"connectionSecret": {"name": "login"}, "metricsPort": metrics_port}),
            &setup.delivery,
        );
        let mut run = sidecar.command(&["run"]);
        run.args(["--login=.", "--vhost", setup.vhost, "--consumer-name", setup.name]).args(setup.flags);
        run.arg(format!("--delivery={delivery}"));
        run.args(setup.partitions.iter().map(|stream| format!("--partition={}", json!([stream, stream]))));
        // Nothing listens there, so a sidecar that used a proxy would deliver nothing.
        run.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, "http://127.0.0.1:1")));
        run.env_remove("NO_PROXY").env_remove("no_proxy");
        sidecar.processes.spawn(PROCESS, run)?;
        Ok(sidecar)
    }

    /// The same program, as `kubectl exec` would run it beside this one.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = command(&self.program, words);
        command.arg("--control=.").current_dir(self.folder.path());
        command
    }

    /// Writes these keys of its Secret.
    pub fn set_login(&self, keys: &Value) -> Result<()> {
        for (key, text) in keys.as_object().context("no keys")? {
            fs::write(self.folder.path().join(key), text.as_str().context("no text")?)?;
        }
        Ok(())
    }

    pub fn pid(&self) -> Option<u32> {
        self.processes.pid(PROCESS).filter(|_| self.processes.is_running(PROCESS))
    }

    pub fn log(&self) -> String {
        self.processes.log(PROCESS)
    }

    pub async fn says(&self, words: &str) -> Result<()> {
        eventually(&format!("the sidecar to say {words:?}"), async || {
            ensure!(self.log().contains(words), "its log is:\n{}", self.log());
            Ok(())
        })
        .await
    }

    pub async fn metrics(&self) -> Result<String> {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        Ok(client.get(format!("http://127.0.0.1:{}/metrics", self.metrics_port)).send().await?.text().await?)
    }

    /// As the kubelet does when the pod begins to stop.
    pub async fn run_hook(&self) -> Result<()> {
        self.command(&["stop"]).run().await.map(drop)
    }

    pub async fn kill(self) -> Result<()> {
        self.processes.kill(PROCESS).await
    }

    pub async fn terminate(&self) -> Result<()> {
        self.processes.terminate(PROCESS).await
    }
}
