//! etcd, the API server, the controller manager and the scheduler.

use std::{fs, path::Path};

use anyhow::Result;
use axum::http::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{handle::Lab, nodes::Nodes, ports::free_ports, processes::Processes};
use crate::{
    api::Api,
    command::{Run, command},
    wait::eventually,
};

/// A command whose words hold no spaces. The supervisor runs in the lab's folder, so paths are relative.
pub(super) fn words(line: &str) -> Command {
    let mut words = line.split_whitespace();
    command(words.next().unwrap_or_default(), words)
}

/// The lab is short of processor time, and Go can trade memory for it.
fn with_less_collection(mut program: Command) -> Command {
    program.envs([("GOGC", "400"), ("GOMEMLIMIT", "2GiB")]);
    program
}

pub(crate) async fn start_api_server(lab: &Lab, processes: &Processes) -> Result<Api> {
    let (host, port) = (lab.host(), lab.api_port);
    fs::create_dir("pki")?;
    words("openssl ecparam -name prime256v1 -genkey -noout -out pki/accounts.key").run().await?;
    let certificate = format!(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout pki/api.key -out pki/api.crt
         -subj /CN=lab -days 365 -addext basicConstraints=critical,CA:FALSE
         -addext subjectAltName=IP:127.0.0.1,IP:{host},IP:10.96.0.1,DNS:localhost"
    );
    words(&certificate).run().await?;
    let clients_authority =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=clients
                             -days 365 -keyout pki/clients.key -out pki/clients.crt";
    words(clients_authority).run().await?;
    let token = words("openssl rand -hex 16").run().await?;
    fs::write("pki/tokens.csv", format!("{},admin,admin,system:masters\n", token.trim()))?;
    write_kubeconfig(lab, &lab.kubeconfig(), &format!("https://{host}:{port}"), token.trim())?;
    fs::write("audit-policy.json", audit_policy().to_string())?;

    let [peer_port] = free_ports()?;
    let [clients, peers] = [lab.etcd_port, peer_port].map(|port| format!("http://127.0.0.1:{port}"));
    let etcd = format!(
        "etcd --data-dir etcd --unsafe-no-fsync --listen-client-urls {clients} --advertise-client-urls {clients}
         --listen-peer-urls {peers} --initial-advertise-peer-urls {peers} --initial-cluster default={peers}"
    );
    processes.spawn("etcd", with_less_collection(words(&etcd)))?;
    // A Service cannot point at loopback, and without containers nothing needs it to.
    let endpoints = if lab.nodes == Nodes::Real { "lease" } else { "none" };
    let api_server = format!(
        "kube-apiserver --etcd-servers={clients} --bind-address={host} --advertise-address={host} --secure-port={port}
         --endpoint-reconciler-type={endpoints} --service-cluster-ip-range=10.96.0.0/16
         --tls-cert-file=pki/api.crt --tls-private-key-file=pki/api.key --token-auth-file=pki/tokens.csv
         --client-ca-file=pki/clients.crt
         --service-account-key-file=pki/accounts.key --service-account-signing-key-file=pki/accounts.key
         --service-account-issuer=https://kubernetes.default.svc --authorization-mode=RBAC
         --enable-admission-plugins=OwnerReferencesPermissionEnforcement --kubelet-preferred-address-types=InternalIP
         --audit-policy-file=audit-policy.json --audit-log-path=log/audit --audit-log-maxsize=2000"
    );
    processes.spawn("apiserver", with_less_collection(words(&api_server)))?;
    let api = lab.api().await?;
    api_server_ready(&api).await?;
    Ok(api)
}

pub async fn api_server_ready(api: &Api) -> Result<()> {
    eventually("the API server", async || Ok(api.call(Method::GET, "/readyz", &Value::Null).await?))
        .await
        .map(drop)
}

/// The garbage collector looks for new kinds only twice a minute, so start this after installing the CRDs.
pub(crate) fn start_controllers(processes: &Processes) -> Result<()> {
    let common = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0";
    let unthrottled = "--kube-api-qps=5000 --kube-api-burst=5000";
    let manager = format!(
        "kube-controller-manager {common} --use-service-account-credentials --flex-volume-plugin-dir=flex
         --service-account-private-key-file=pki/accounts.key --root-ca-file=pki/api.crt
         --horizontal-pod-autoscaler-sync-period=2s --horizontal-pod-autoscaler-downscale-stabilization=4s
         --horizontal-pod-autoscaler-cpu-initialization-period=1s --horizontal-pod-autoscaler-initial-readiness-delay=1s"
    );
    processes.spawn("manager", words(&format!("{manager} {unthrottled}")))?;
    processes.define("throttled-manager", words(&manager));
    processes.spawn("scheduler", words(&format!("kube-scheduler {common} {unthrottled}")))
}

pub fn write_kubeconfig(lab: &Lab, file: &Path, server: &str, token: &str) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority": lab.certificate().0}}],
        "users": [{"name": "lab", "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    });
    Ok(fs::write(file, config.to_string())?)
}

fn audit_policy() -> Value {
    let users = [
        "system:serviceaccount:weir-system:weir-controller",
        "system:serviceaccount:kube-system:statefulset-controller",
    ];
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": users}],
    })
}
