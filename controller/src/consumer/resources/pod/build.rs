//! A pod, from the user's JSON and what Weir adds to it.

use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use weir_planner::{plan::Start, snapshot::Snapshot};
use weir_shared::{
    consumer::unpack_pod_spec,
    naming::{
        CONSUMER_LABEL, CONTENTS_ANNOTATION, PARTITION_LABEL, READER_ANNOTATION, READS_ANNOTATION,
        REVISION_LABEL, SUPER_STREAM_LABEL, claim_name, is_label_value, pod_name, reader_digest,
    },
    object::Stored,
};

use crate::consumer::resources::ownership::owned_metadata;

pub(crate) const PARTITION_VARIABLE: &str = "SUPER_STREAM_PARTITION";
/// Without it, the cluster autoscaler keeps every node that runs a pod of a controller that it does not know.
const SAFE_TO_EVICT_ANNOTATION: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

pub(crate) fn build(snapshot: &Snapshot, Start { number, template, .. }: &Start) -> Stored<Pod> {
    let consumer = &snapshot.address.name;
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

    let mut spec = unpack_pod_spec(template.spec).into_owned();
    // The annotation would also waive the autoscaler's own care for local storage.
    if !has_local_storage(&spec) {
        annotations.entry(SAFE_TO_EVICT_ANNOTATION.to_owned()).or_insert_with(|| "true".to_owned());
    }
    add_variables(
        &mut spec,
        &[
            ("SUPER_STREAM", super_stream),
            ("SUPER_STREAM_VHOST", topology.map(|topology| topology.vhost.as_str())),
            ("SUPER_STREAM_CONSUMER_NAME", snapshot.spec.as_ref().ok().map(|it| it.consumer_name.as_str())),
            (PARTITION_VARIABLE, partition),
            ("SUPER_STREAM_ROUTING_KEY", template.routing_key),
        ],
    );
    let claims = template.claims.keys().map(|name| (name, claim_name(name, consumer, *number)));
    add_volumes(
        &mut spec,
        claims
            .map(|(name, claim)| json!({"name": name, "persistentVolumeClaim": {"claimName": claim}}))
            .collect(),
    );
    spread(&mut spec, consumer);
    Stored::new(metadata, spec)
}

/// As the cluster autoscaler counts it.
fn has_local_storage(spec: &Value) -> bool {
    spec["volumes"].as_array().into_iter().flatten().any(|volume| {
        let is_on_disk = volume["emptyDir"].is_object() && volume["emptyDir"]["medium"] != "Memory";
        is_on_disk || volume["hostPath"].is_object()
    })
}

/// Ours come first, so that the container's own can refer to them; one that it sets itself is left to it.
fn add_variables(spec: &mut Value, variables: &[(&str, Option<&str>)]) {
    for list in ["initContainers", "containers"] {
        let containers = spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter_map(Value::as_object_mut) {
            let own = container.get("env").and_then(Value::as_array).cloned().unwrap_or_default();
            let unset =
                variables.iter().filter(|(name, _)| own.iter().all(|variable| variable["name"] != *name));
            // The kubelet would expand `$(NAME)`, and halve `$$`.
            let ours: Vec<Value> = unset
                .filter_map(|(name, value)| {
                    Some(json!({"name": name, "value": (*value)?.replace('$', "$$")}))
                })
                .collect();
            container.insert("env".to_owned(), ours.into_iter().chain(own).collect());
        }
    }
}

fn add_volumes(spec: &mut Value, ours: Vec<Value>) {
    if let Some(spec) = spec.as_object_mut().filter(|_| !ours.is_empty()) {
        let own = spec.get("volumes").and_then(Value::as_array).cloned().unwrap_or_default();
        spec.insert("volumes".to_owned(), own.into_iter().chain(ours).collect());
    }
}

fn spread(spec: &mut Value, consumer: &str) {
    let apart = |weight: u8, key: &str| json!({"weight": weight, "podAffinityTerm": {"topologyKey": key, "labelSelector": {"matchLabels": {CONSUMER_LABEL: consumer}}}});
    let can_hold = |value: &Value| value.is_object() || value.is_null();
    if can_hold(spec) && can_hold(&spec["affinity"]) && spec["affinity"]["podAntiAffinity"].is_null() {
        let preferences = [apart(100, "kubernetes.io/hostname"), apart(99, "topology.kubernetes.io/zone")];
        spec["affinity"]["podAntiAffinity"] =
            json!({"preferredDuringSchedulingIgnoredDuringExecution": preferences});
    }
}
