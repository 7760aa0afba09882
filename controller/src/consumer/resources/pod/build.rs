//! A pod, from the user's JSON and what Weir adds to it.

use std::collections::BTreeMap;

use kube::core::ObjectMeta;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, Error},
};
use serde_json::{
    Result, Value, json,
    value::{RawValue, to_raw_value},
};
use weir_planner::consumer::{input::Snapshot, writes::Start};
use weir_shared::naming::{
    CONSUMER_LABEL, CONTENTS_ANNOTATION, PARTITION_LABEL, READER_ANNOTATION, READS_ANNOTATION,
    REVISION_LABEL, SUPER_STREAM_LABEL, claim_name, is_label_value, pod_name, reader_digest,
};

use super::sidecar::{Sidecar, unexpanded};
use crate::consumer::resources::ownership::owned_metadata;

pub(crate) const PARTITION_VARIABLE: &str = "SUPER_STREAM_PARTITION";
/// Without it, the cluster autoscaler keeps every node that runs a pod of a controller that it does not know.
const SAFE_TO_EVICT_ANNOTATION: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NewPod {
    api_version: &'static str,
    kind: &'static str,
    pub metadata: ObjectMeta,
    pub(super) spec: Block,
}

/// One block of a pod spec. Its fields stay text, so those that Weir does not edit are never parsed.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Block(BTreeMap<String, Box<RawValue>>);

impl Block {
    /// Nothing, if the field is absent or null.
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.0.get(name).map_or(Ok(None), |field| serde_json::from_str(field.get()))
    }

    fn set(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.0.insert(name.to_owned(), to_raw_value(value)?);
        Ok(())
    }
}

/// It fails only on a spec of the wrong shape, which someone else has written into a ControllerRevision.
pub(crate) fn build(snapshot: &Snapshot, Start { number, template, .. }: &Start) -> Result<NewPod> {
    let consumer = &snapshot.key.name;
    let topology = snapshot.topology.as_ref().ok();
    let super_stream = topology.map(|topology| topology.name.as_str());
    let partition = template.routing_key.map(|_| template.reads.as_str());

    let mut metadata = owned_metadata(snapshot, pod_name(consumer, *number));
    let labels = metadata.labels.get_or_insert_default();
    labels.extend(template.labels.clone());
    // A name cut short could equal another's, so one that does not fit is left out.
    for (key, value) in [
        (REVISION_LABEL, Some(&*template.revision)),
        (SUPER_STREAM_LABEL, super_stream),
        (PARTITION_LABEL, partition),
    ] {
        labels.extend(
            value.filter(|value| is_label_value(value)).map(|value| (key.to_owned(), value.to_owned())),
        );
    }
    let annotations = metadata.annotations.insert(template.annotations.clone());
    annotations.insert(READS_ANNOTATION.to_owned(), template.reads.clone());
    if let Ok(spec) = &snapshot.spec {
        annotations.insert(READER_ANNOTATION.to_owned(), reader_digest(&spec.stream, &spec.consumer_name));
    }
    if !template.contents.is_empty() {
        annotations.insert(CONTENTS_ANNOTATION.to_owned(), template.contents.clone());
    }

    let variables = [
        ("SUPER_STREAM", super_stream),
        ("SUPER_STREAM_VHOST", topology.map(|topology| topology.vhost.as_str())),
        ("SUPER_STREAM_CONSUMER_NAME", snapshot.spec.as_ref().ok().map(|spec| spec.consumer_name.as_str())),
        (PARTITION_VARIABLE, partition),
        ("SUPER_STREAM_ROUTING_KEY", template.routing_key),
    ];
    let volume = |name: &String| json!({"name": name, "persistentVolumeClaim": {"claimName": claim_name(name, consumer, *number)}});

    let mut spec: Block = serde_json::from_str(template.spec.json().get())?;
    // The annotation would also waive the autoscaler's own care for local storage.
    if !has_local_storage(&spec)? {
        annotations.entry(SAFE_TO_EVICT_ANNOTATION.to_owned()).or_insert_with(|| "true".to_owned());
    }
    add_variables(&mut spec, &variables)?;
    append(&mut spec, "volumes", template.claims.keys().map(volume).collect())?;
    if let Some(delivery) = template.delivery {
        let user = spec.get::<Block>("securityContext")?.unwrap_or_default().get::<i64>("runAsUser")?;
        let sidecar = Sidecar::of(snapshot, template, delivery, user == Some(0));
        let Sidecar { container, volumes } = sidecar.ok_or_else(|| Error::custom("delivery is not valid"))?;
        // As the last, it starts after a mesh's native proxy, and stops before it.
        append(&mut spec, "initContainers", vec![container])?;
        append(&mut spec, "volumes", volumes.into())?;
    }
    spread(&mut spec, consumer)?;
    Ok(NewPod { api_version: "v1", kind: "Pod", metadata, spec })
}

/// As the cluster autoscaler counts it.
fn has_local_storage(spec: &Block) -> Result<bool> {
    for volume in spec.get::<Vec<Block>>("volumes")?.unwrap_or_default() {
        let is_on_disk = match volume.get::<Block>("emptyDir")? {
            Some(empty_dir) => empty_dir.get::<String>("medium")?.as_deref() != Some("Memory"),
            None => false,
        };
        if is_on_disk || volume.get::<Block>("hostPath")?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Ours come first, so that the container's own can refer to them; one that it sets itself is left to it.
fn add_variables(spec: &mut Block, variables: &[(&str, Option<&str>)]) -> Result<()> {
    #[derive(Deserialize)]
    struct Named {
        name: Option<String>,
    }
    for list in ["initContainers", "containers"] {
        let Some(mut containers) = spec.get::<Vec<Block>>(list)? else { continue };
        for container in &mut containers {
            let own: Vec<Named> = container.get("env")?.unwrap_or_default();
            let mut env = Vec::new();
            for (name, value) in variables {
                let is_unset = own.iter().all(|variable| variable.name.as_deref() != Some(name));
                if let (true, Some(value)) = (is_unset, value) {
                    env.push(to_raw_value(&json!({"name": name, "value": unexpanded(value)}))?);
                }
            }
            env.extend(container.get::<Vec<Box<RawValue>>>("env")?.unwrap_or_default());
            container.set("env", &env)?;
        }
        spec.set(list, &containers)?;
    }
    Ok(())
}

fn append(spec: &mut Block, list: &str, ours: Vec<Value>) -> Result<()> {
    if ours.is_empty() {
        return Ok(());
    }
    let mut items: Vec<Box<RawValue>> = spec.get(list)?.unwrap_or_default();
    for item in ours {
        items.push(to_raw_value(&item)?);
    }
    spec.set(list, &items)
}

fn spread(spec: &mut Block, consumer: &str) -> Result<()> {
    let mut affinity: Block = spec.get("affinity")?.unwrap_or_default();
    if affinity.get::<Block>("podAntiAffinity")?.is_some() {
        return Ok(());
    }
    let apart = |weight: u8, key: &str| {
        let selector = json!({"matchLabels": {CONSUMER_LABEL: consumer}});
        json!({"weight": weight, "podAffinityTerm": {"topologyKey": key, "labelSelector": selector}})
    };
    let preferences = [apart(100, "kubernetes.io/hostname"), apart(99, "topology.kubernetes.io/zone")];
    affinity
        .set("podAntiAffinity", &json!({"preferredDuringSchedulingIgnoredDuringExecution": preferences}))?;
    spec.set("affinity", &affinity)
}
