//! Simulated nodes: the lab stands in for their kubelets, and for nothing else.
//!
//! A pod on one turns Ready at once, unless a word in its first image or in its [`STATE`] annotation says
//! otherwise: `unpullable`, `crashing`, `unready`, `failed` or `succeeded`. A node with the taint [`LOST`]
//! falls silent, so its pods neither start nor finish terminating.

use std::{collections::HashMap, time::Duration};

use anyhow::{Result, ensure};
use axum::http::Method;
use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{Api, BUDGET, LEASE, NODE, POD, condition, is_terminating, items, name, text},
    wait::eventually,
};

pub const STATE: &str = "lab.weir.dev/state";
pub const LOST: &str = "lab.weir.dev/lost";
/// The label, and for a test's own nodes also the taint, that names a set of simulated nodes.
pub const POOL: &str = "lab.weir.dev/pool";
const PREFIX: &str = "sim-";
const HEARTBEAT: Duration = Duration::from_secs(10);

pub async fn add_default_nodes(api: &Api) -> Result<()> {
    for zone in ["a", "b", "c"] {
        add_node(api, "default", zone, 1, false).await?;
    }
    Ok(())
}

/// Adds a node, and returns its name. Only pods that ask for a reserved pool land on it.
pub async fn add_node(api: &Api, pool: &str, zone: &str, number: usize, is_reserved: bool) -> Result<String> {
    let name = format!("{PREFIX}{pool}-{zone}{number}");
    let room = json!({"cpu": "1000", "memory": "1000Gi", "pods": "5000"});
    let now = Timestamp::now();
    let ready =
        json!({"type": "Ready", "status": "True", "lastHeartbeatTime": now, "lastTransitionTime": now});
    let labels = json!({POOL: pool, "kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone});
    let node = json!({"metadata": {"labels": labels}, "status": {"capacity": room, "allocatable": room, "conditions": [ready]}});
    let api = api.cluster();
    api.create(NODE, &name, node).await?;
    // This also replaces the not-ready taint that every new node is given.
    let taints =
        Vec::from_iter(is_reserved.then(|| json!({"key": POOL, "value": pool, "effect": "NoSchedule"})));
    api.patch(NODE, &name, json!({"spec": {"taints": taints}})).await?;
    Ok(name)
}

/// The fields of a pod spec that put it on a reserved pool.
pub fn placement(pool: &str) -> Value {
    json!({"nodeSelector": {POOL: pool}, "tolerations": [{"key": POOL, "value": pool}]})
}

pub async fn run(api: Api) {
    let (mut nodes, mut pods) = (api.watch(NODE).boxed(), api.watch(POD).boxed());
    let mut heartbeats = tokio::time::interval(HEARTBEAT);
    let (mut is_lost, mut addresses) =
        (HashMap::<String, bool>::new(), (0_u32..).map(|n| std::net::Ipv4Addr::from(0x0A80_0001 + n)));
    let mut writes = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some((node, is_gone)) = nodes.next() => {
                if is_gone {
                    is_lost.remove(name(&node));
                } else if name(&node).starts_with(PREFIX) {
                    is_lost.insert(name(&node).to_owned(), items(&node["spec"]["taints"]).iter().any(|taint| taint["key"] == LOST));
                }
            }
            Some((pod, is_gone)) = pods.next() => {
                let node = text(&pod, "/spec/nodeName");
                if !is_gone && node.starts_with(PREFIX) && is_lost.get(node) != Some(&true) {
                    writes.extend(tend(&api, &pod, &mut addresses).map(|write| write.send(api.clone(), pod)));
                }
            }
            _ = heartbeats.tick() => {
                let alive = is_lost.iter().filter(|(_, is_lost)| !**is_lost);
                alive.for_each(|(node, _)| drop(tokio::spawn(beat(api.within("kube-node-lease"), node.clone()))));
            }
            Some(()) = writes.next() => {}
        }
    }
}

async fn beat(leases: Api, node: String) -> Result<Value> {
    let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    let lease = json!({"spec": {"holderIdentity": node, "leaseDurationSeconds": 40, "renewTime": now}});
    match leases.patch(LEASE, &node, lease.clone()).await {
        Err(_) => leases.create(LEASE, &node, lease).await,
        renewed => renewed,
    }
}

struct Write(Method, String, Value);

impl Write {
    /// A refusal means that the pod has changed, and its change will bring us back to it.
    async fn send(self, api: Api, pod: Value) {
        if self.0 == Method::DELETE && !condition(&pod, "DisruptionTarget").is_null() {
            // Past the timeout the budget has forgotten the eviction anyway.
            drop(budgets_have_seen_it_go(&api, &pod).await);
        }
        for _ in 0..100 {
            match api.call(self.0.clone(), &self.1, &self.2).await {
                Ok(_) => return,
                Err(kube::Error::Api(status)) if status.code < 429 => return,
                Err(_) => tokio::time::sleep(Duration::from_millis(500)).await,
            }
        }
    }
}

/// A budget counts an evicted pod by its name, until it sees that pod terminate or two minutes have passed. A real pod
/// takes long enough to stop for that. A simulated one could be back under its name before the budget has looked.
async fn budgets_have_seen_it_go(api: &Api, pod: &Value) -> Result<()> {
    let api = api.within(text(pod, "/metadata/namespace"));
    let pod = name(pod).to_owned();
    eventually("its budget", async move || {
        let budgets = api.list(BUDGET, "").await?;
        ensure!(budgets.iter().all(|budget| budget["status"]["disruptedPods"][&pod].is_null()));
        Ok(())
    })
    .await
}

fn tend(api: &Api, pod: &Value, addresses: &mut impl Iterator<Item = std::net::Ipv4Addr>) -> Option<Write> {
    let path = format!("{}/{}", api.within(text(pod, "/metadata/namespace")).path(POD), name(pod));
    let metadata = &pod["metadata"];
    if is_terminating(pod) {
        let at_once = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}});
        return (metadata["deletionGracePeriodSeconds"] != 0).then_some(Write(Method::DELETE, path, at_once));
    }
    let told = metadata["annotations"][STATE].as_str().unwrap_or(text(pod, "/spec/containers/0/image"));
    let state = ["unpullable", "crashing", "unready", "failed", "succeeded"]
        .into_iter()
        .find(|state| told.contains(state));
    let mut status = status(pod, state);
    let is_final = ["Failed", "Succeeded"].contains(&text(pod, "/status/phase"));
    if is_final || status["message"] == pod["status"]["message"] {
        return None;
    }
    if pod["status"]["podIP"].is_null() {
        let address = addresses.next()?;
        (status["podIP"], status["podIPs"]) = (json!(address), json!([{"ip": address}]));
    }
    let patch = json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status});
    Some(Write(Method::PATCH, format!("{path}/status"), patch))
}

fn status(pod: &Value, state: Option<&str>) -> Value {
    let now = Timestamp::now();
    let (phase, container_state) = match state {
        Some("unpullable") => ("Pending", json!({"waiting": {"reason": "ImagePullBackOff"}})),
        Some("crashing") => ("Running", json!({"waiting": {"reason": "CrashLoopBackOff"}})),
        Some("failed") => ("Failed", json!({"terminated": {"exitCode": 1, "reason": "Error"}})),
        Some("succeeded") => ("Succeeded", json!({"terminated": {"exitCode": 0, "reason": "Completed"}})),
        _ => ("Running", json!({"running": {"startedAt": now}})),
    };
    let container = |it: &Value| json!({"name": it["name"], "image": it["image"], "imageID": "", "ready": state.is_none(), "restartCount": 0, "state": container_state});
    let condition = |type_, holds| json!({"type": type_, "status": if holds { "True" } else { "False" }, "lastTransitionTime": now});
    json!({
        "phase": phase,
        "message": format!("simulated as {}", state.unwrap_or("ready")),
        "startTime": pod["metadata"]["creationTimestamp"],
        "conditions": [condition("PodScheduled", true), condition("Ready", state.is_none())],
        "containerStatuses": Value::from_iter(items(&pod["spec"]["containers"]).iter().map(container)),
    })
}
