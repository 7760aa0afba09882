//! Copies a namespace and its vhost to data, and back.

use std::collections::HashMap;

use anyhow::{Context, Result};
use axum::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::{AUTOSCALER, BUDGET, CONSUMER, Kind, LEASE, POD, REVISION, SERVICE, STREAM, merged, name, text},
    scene::{Scene, uid},
};

/// Each owner comes before what it owns.
const KINDS: [Kind; 8] = [STREAM, CONSUMER, REVISION, LEASE, BUDGET, AUTOSCALER, SERVICE, POD];

#[derive(Deserialize, Serialize)]
pub struct Recording {
    /// Also the name of the vhost. Hashes and marks depend on it, so a replay must use the same.
    pub namespace: String,
    /// The vhost's exchanges, streams, bindings and policies, as RabbitMQ exports them.
    pub broker: Value,
    pub objects: Vec<Value>,
}

impl Recording {
    pub async fn take(scene: &Scene) -> Result<Self> {
        let mut objects = Vec::new();
        for kind in KINDS {
            let listed = scene.api.list(kind, "").await?;
            objects.extend(listed.into_iter().map(|object| portable(kind, object)));
        }
        Ok(Self { namespace: scene.namespace().to_owned(), broker: definitions(scene).await?, objects })
    }

    /// Stores everything again. No controller may run meanwhile.
    ///
    /// The API server gives each object a new uid and starts its generation anew, so whatever refers to
    /// those is changed to match. Nothing else is.
    pub async fn restore(&self, scene: &Scene) -> Result<()> {
        scene.broker.call(Method::POST, &["definitions", "%"], self.broker.clone()).await?;
        let mut new_uids = HashMap::<&str, String>::new();
        for recorded in &self.objects {
            let kind =
                KINDS.into_iter().find(|kind| recorded["kind"] == kind.1).context("an unknown kind")?;
            let mut json = recorded.to_string();
            for (old, new) in &new_uids {
                json = json.replace(old, new);
            }
            let object = merged(serde_json::from_str(&json)?, &json!({"metadata": {"uid": null}}));
            let created = scene.api.create(kind, name(recorded), object).await?;
            new_uids.insert(uid(recorded), uid(&created).to_owned());

            let mut status = recorded["status"].clone();
            if !status.is_null() {
                set_generation(&mut status, &created["metadata"]["generation"]);
                scene
                    .api
                    .patch(kind, &format!("{}/status", name(recorded)), json!({"status": status}))
                    .await?;
            }
        }
        Ok(())
    }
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

/// The object without what the API server assigns, and without any status that is not Weir's.
fn portable(Kind(api_version, kind, _): Kind, object: Value) -> Value {
    let assigned = json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"managedFields": null, "resourceVersion": null, "creationTimestamp": null, "generation": null},
    });
    let mut object = merged(object, &assigned);
    if kind == SERVICE.1 {
        object = merged(object, &json!({"spec": {"clusterIP": null, "clusterIPs": null}}));
    }
    if !text(&object, "/apiVersion").starts_with("weir.dev/") {
        object = merged(object, &json!({"status": null}));
    }
    object
}

fn set_generation(status: &mut Value, generation: &Value) {
    status["observedGeneration"] = generation.clone();
    for condition in status["conditions"].as_array_mut().into_iter().flatten() {
        condition["observedGeneration"] = generation.clone();
    }
}
