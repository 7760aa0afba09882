//! Copies a namespace and its vhost to data, and back.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use axum::http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::partition_log::PartitionLog;
use crate::{
    api::{
        AUTOSCALER, BUDGET, CLAIM, CONFIG_MAP, CONSUMER, Kind, LEASE, POD, RESET, REVISION, SECRET, SERVICE,
        STREAM, items, merged, name, text,
    },
    command::{Run, command},
    scene::Scene,
};

/// Each owner comes before what it owns, or the garbage collector would take that.
const KINDS: [Kind; 12] =
    [SECRET, CONFIG_MAP, STREAM, CONSUMER, RESET, REVISION, LEASE, BUDGET, AUTOSCALER, SERVICE, CLAIM, POD];
/// Every scene has these, and they differ from lab to lab.
const OF_THE_LAB: [&str; 2] = ["broker", "kube-root-ca.crt"];

#[derive(Deserialize, Serialize)]
pub struct Recording {
    /// Also the name of the vhost. Hashes and marks depend on it, so a replay must use the same.
    pub namespace: String,
    /// The vhost's exchanges, streams, bindings and policies, as RabbitMQ exports them.
    pub broker: Value,
    /// What each partition holds, unless it is empty.
    #[serde(default)]
    pub logs: BTreeMap<String, PartitionLog>,
    pub objects: Vec<Value>,
}

impl Recording {
    /// Everything but the logs.
    pub async fn take(scene: &Scene) -> Result<Self> {
        let mut objects = Vec::new();
        for kind in KINDS {
            let mut listed = scene.api.list(kind, "").await?;
            listed.retain(|object| !OF_THE_LAB.contains(&name(object)));
            objects.extend(listed.into_iter().map(|object| portable(kind, object)));
        }
        let broker = definitions(scene).await?;
        Ok(Self { namespace: scene.namespace().to_owned(), broker, logs: BTreeMap::new(), objects })
    }

    /// Adds the logs. That appends a message to each partition, so it ends a story.
    pub async fn with_logs(mut self, scene: &Scene) -> Result<Self> {
        for queue in items(&self.broker["queues"]) {
            let partition = text(queue, "/name");
            let log = PartitionLog::take(scene, partition).await?;
            if log != PartitionLog::default() {
                self.logs.insert(partition.to_owned(), log);
            }
        }
        Ok(self)
    }

    /// Stores everything again. No controller may run meanwhile.
    pub async fn restore(&self, scene: &Scene) -> Result<()> {
        scene.broker.call(Method::POST, &["definitions", "%"], self.broker.clone()).await?;
        for (partition, log) in &self.logs {
            log.restore(scene, partition).await?;
        }
        for object in &self.objects {
            put_into_etcd(scene, object).await?;
        }
        Ok(())
    }
}

/// An upgrade finds its objects in etcd, and so must the test. The API server would give each a new uid, which keys
/// the digests of `restartOn`, and would have today's webhook store today's defaults.
async fn put_into_etcd(scene: &Scene, recorded: &Value) -> Result<()> {
    let Kind(api_version, _, plural) =
        KINDS.into_iter().find(|kind| recorded["kind"] == kind.1).context("an unknown kind")?;
    let folder = match api_version.split_once('/') {
        Some((group @ "weir.dev", _)) => format!("{group}/{plural}"),
        _ if plural == SERVICE.2 => format!("{plural}/specs"),
        _ => plural.to_owned(),
    };
    // The first recording lacks these two.
    let generation = recorded["status"]["observedGeneration"].as_i64().unwrap_or(1);
    let assigned = json!({"creationTimestamp": format!("{:.0}", Timestamp::now()), "generation": generation});
    let mut object = recorded.clone();
    object["metadata"] = merged(assigned, &recorded["metadata"]);
    let mut json = object.to_string();
    // No reply shows which characters a revision's data was stored with escaped. This annotation does.
    if recorded["metadata"]["annotations"]["weir.dev/escaped"] == "true" {
        json = json.replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    }

    let key = format!("/registry/{folder}/{}/{}", scene.namespace(), name(recorded));
    let endpoint = format!("--endpoints=127.0.0.1:{}", scene.lab.etcd_port);
    command("etcdctl", [&endpoint, "put", &key]).feed(json).await.map(drop)
}

async fn definitions(scene: &Scene) -> Result<Value> {
    let mut exported = scene.broker.get(&["definitions", "%"]).await?;
    let sorted = |list: &str| {
        let mut entries: Vec<Value> = serde_json::from_value(exported[list].take())?;
        entries.sort_by_key(Value::to_string);
        Ok((list.to_owned(), Value::from(entries)))
    };
    ["exchanges", "queues", "bindings", "policies"].into_iter().map(sorted).collect()
}

/// The object without what holds only in one cluster, and without the statuses that Kubernetes works out anew.
fn portable(Kind(api_version, kind, _): Kind, object: Value) -> Value {
    let assigned = json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"managedFields": null, "resourceVersion": null},
    });
    let mut object = merged(object, &assigned);
    if kind == SERVICE.1 {
        object = merged(object, &json!({"spec": {"clusterIP": null, "clusterIPs": null}}));
    }
    if kind != POD.1 && !api_version.starts_with("weir.dev/") {
        object = merged(object, &json!({"status": null}));
    }
    object
}
