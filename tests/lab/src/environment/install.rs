//! Installing Weir from `manifests/`, with a certificate from `certs/issue.sh`.

use std::fs;

use anyhow::{Context, Result, ensure};
use axum::http::Method;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

pub use super::control_plane::{api_server_ready, write_kubeconfig};
use super::{
    broker::{Broker, PASSWORD, USER},
    control_plane,
    handle::Lab,
    nodes::Nodes,
    ports::free_ports,
    processes::Processes,
};
use crate::{
    api::{Api, DEPLOYMENT, LEASE, POD, SECRET, STREAM, name, text},
    checkout,
    command::{Run, command, kubectl},
    wait::eventually,
};

pub const NAMESPACE: &str = "weir-system";

/// The objects in a text of YAML documents.
pub fn objects(yaml: &str) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple::<Value>(yaml)?.into_iter().filter(Value::is_object).collect())
}

/// Applies the manifests, and issues the certificate. Nothing runs yet.
pub async fn apply(lab: &Lab) -> Result<()> {
    let manifests = checkout().join("manifests/without-cert-manager");
    let mut objects = objects(&kubectl(["kustomize"]).arg(manifests).run().await?)?;
    match lab.nodes {
        Nodes::Real => {
            let is_controller = |it: &&mut Value| it["kind"] == DEPLOYMENT.1 && name(it) == "weir-controller";
            let controller =
                objects.iter_mut().find(is_controller).context("the manifests lack the controller")?;
            controller["spec"]["template"]["spec"]["containers"][0]["args"] =
                json!(lab.purpose.controller_flags());
        }
        Nodes::Simulated => {
            objects.retain(|object| object["kind"] != DEPLOYMENT.1);
            let hooks = objects.iter_mut().filter_map(|it| it.pointer_mut("/webhooks/0"));
            for (hook, step) in hooks.zip(["mutate", "validate"]) {
                hook["clientConfig"] =
                    json!({"url": format!("https://127.0.0.1:{}/{step}", lab.webhook_port)});
            }
        }
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    kubectl(["apply", "--filename=-"]).feed(list.to_string()).await?;
    issue_certificate(&[]).await?;
    create_free_lease("weir-controller")?;
    write_controller_kubeconfig(lab).await
}

/// Spares a controller the wait for a Lease that is absent, and might just have been deleted under a leader.
pub fn create_free_lease(name: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    serde_json::to_writer(&mut file, &LEASE.named(name, json!({"metadata": {"namespace": NAMESPACE}})))?;
    let mut create = kubectl(["create", "--validate=false", "--filename"]).into_std();
    let output = create.arg(file.path()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub async fn issue_certificate(arguments: &[&str]) -> Result<()> {
    command(checkout().join("certs/issue.sh"), ["--also", "IP:127.0.0.1"])
        .args(arguments)
        .run()
        .await
        .map(drop)
}

async fn write_controller_kubeconfig(lab: &Lab) -> Result<()> {
    let token = kubectl(["--namespace", NAMESPACE, "create", "token", "weir-controller", "--duration=8760h"])
        .run()
        .await?;
    let server = format!("https://{}:{}", lab.host(), lab.api_port);
    control_plane::write_kubeconfig(lab, &lab.controller_kubeconfig(), &server, token.trim())
}

/// A connection Secret's fields.
pub fn connection_secret(uri: &str, username: &str, password: &str) -> Value {
    json!({"stringData": {"uri": uri, "username": username, "password": password}})
}

pub async fn create_broker_secret(api: &Api, broker: &Broker) -> Result<()> {
    let mut secret = connection_secret(&broker.url(), USER, PASSWORD);
    secret["metadata"] = json!({"annotations": {"rabbitmq.com/topology-allowed-namespaces": "*"}});
    eventually("the default namespace", async || {
        api.within("default").create(SECRET, "broker", secret.clone()).await
    })
    .await
    .map(drop)
}

/// Writes the webhook's certificate and key from its Secret to files, and returns their paths.
pub async fn export_certificate(lab: &Lab, api: &Api) -> Result<[std::path::PathBuf; 2]> {
    let secret = api.within(NAMESPACE).get(SECRET, "weir-webhook-tls").await?;
    let files = ["tls.crt", "tls.key"].map(|name| (name, lab.folder.join("pki").join(name)));
    for (name, file) in &files {
        fs::write(
            file,
            BASE64_STANDARD.decode(secret["data"][name].as_str().context("the Secret lacks a key")?)?,
        )?;
    }
    Ok(files.map(|(_, file)| file))
}

/// Without containers, Weir is two local processes.
pub async fn run_locally(lab: &Lab, api: &Api, processes: &Processes) -> Result<()> {
    let [chain, key] = export_certificate(lab, api).await?;
    let [webhook_metrics, controller_metrics] =
        free_ports()?.map(|port| format!("--metrics-listen=127.0.0.1:{port}"));
    let mut webhook =
        command(&lab.binaries.webhook, [format!("--listen=127.0.0.1:{}", lab.webhook_port), webhook_metrics]);
    webhook.arg("--tls-cert-file").arg(chain).arg("--tls-key-file").arg(key);
    processes.spawn("weir-webhook", webhook)?;
    let mut controller = command(&lab.binaries.controller, lab.purpose.controller_flags());
    controller.arg(controller_metrics).env("KUBECONFIG", lab.controller_kubeconfig());
    processes.spawn("weir-controller", controller)
}

/// Returns once admission answers and a controller leads.
pub async fn ready(lab: &Lab, api: &Api) -> Result<()> {
    let system = api.within(NAMESPACE);
    eventually("Weir", async || {
        for name in ["weir-webhook", "weir-controller"].iter().filter(|_| lab.nodes == Nodes::Real) {
            let deployment = system.get(DEPLOYMENT, name).await?;
            let counts = ["replicas", "updatedReplicas", "availableReplicas"]
                .map(|count| &deployment["status"][count]);
            let is_seen = deployment["status"]["observedGeneration"] == deployment["metadata"]["generation"];
            ensure!(
                is_seen && counts.iter().all(|count| **count == deployment["spec"]["replicas"]),
                "{name}: {}",
                deployment["status"]
            );
        }
        ensure!(
            !text(&system.get(LEASE, "weir-controller").await?, "/spec/holderIdentity").is_empty(),
            "nobody leads"
        );
        ensure!(is_admitting(api).await?, "the webhook is not called yet");
        Ok(())
    })
    .await
}

/// Whether the API server has the webhook default a SuperStream.
pub async fn is_admitting(api: &Api) -> Result<bool> {
    let probe = STREAM.named("probe", json!({"spec": {"rabbitmqClusterReference": {"name": "none"}}}));
    let path = format!("{}?dryRun=All", api.within("default").path(STREAM));
    Ok(api.call(Method::POST, &path, &probe).await?.contains("deletionPolicy\":\"retain"))
}

/// Stops the installed controller, or starts it again, so that a test can run one of its own.
pub async fn set_controller_running(lab: &Lab, api: &Api, is_running: bool) -> Result<()> {
    let system = api.within(NAMESPACE);
    match lab.nodes {
        Nodes::Simulated => {
            lab.order(if is_running { "start" } else { "terminate" }, "weir-controller").await?
        }
        Nodes::Real => drop(
            system
                .patch(
                    DEPLOYMENT,
                    "weir-controller",
                    json!({"spec": {"replicas": if is_running { 2 } else { 0 }}}),
                )
                .await?,
        ),
    }
    if is_running {
        return ready(lab, api).await;
    }
    eventually("the controller to stop", async || {
        ensure!(
            system.list(POD, "app.kubernetes.io/name=weir-controller").await?.is_empty(),
            "its pods remain"
        );
        Ok(())
    })
    .await
}
