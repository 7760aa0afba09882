//! The calls that make and adopt pods.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use kube::{
    Resource, ResourceExt,
    api::{Patch, PatchParams, PostParams},
    core::{ObjectMeta, Status},
};
use serde::Deserialize;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use weir_planner::consumer::{
    input::{Pod, Snapshot},
    writes::Start,
};
use weir_shared::{naming::DROPPED_FIELDS_ANNOTATION, object::lean_metadata, pod_spec::PodSpec};

use super::{
    build::{NewPod, build},
    dropped,
    read::WatchedPod,
};
use crate::{consumer::resources::ownership::controlled_by, runtime::api::ApiClient};

/// A pod as the API server has admitted it.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = core::Pod)]
struct Admitted {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    spec: Box<RawValue>,
}

/// Returns the new pod's uid.
pub(crate) async fn create(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> kube::Result<String> {
    let created = post(api_client, snapshot, new_pod(snapshot, start)?, false).await?;
    let stored = PodSpec::read(&created.spec).unwrap_or_else(|_| start.template.spec.clone());
    let dropped = dropped::fields(&start.template.spec.known_fields(), &stored.known_fields());
    let (name, uid) = (created.name_any(), created.uid().unwrap_or_default());
    if !dropped.is_empty() {
        let fields = dropped.join(", ");
        tracing::warn!(pod = name, fields, "the API server has dropped fields");
        // On the pod, this lasts just as long as it is true, whichever controller leads.
        let patch = json!({"metadata": {"uid": uid, "annotations": {DROPPED_FIELDS_ANNOTATION: fields}}});
        let api = api_client.api::<WatchedPod>(&snapshot.key.namespace);
        // The pod has started, so a policy that refuses the annotation must not fail the start.
        drop(api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await);
    }
    Ok(uid)
}

pub(crate) async fn dry_run(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> kube::Result<()> {
    post(api_client, snapshot, new_pod(snapshot, start)?, true).await.map(drop)
}

/// The labels that the pod would have. The API server shows them only in a dry run under a free name.
pub(crate) async fn labels_as_admitted(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> kube::Result<BTreeMap<String, String>> {
    let mut pod = new_pod(snapshot, start)?;
    pod.metadata.generate_name = pod.metadata.name.take();
    Ok(post(api_client, snapshot, pod, true).await?.metadata.labels.unwrap_or_default())
}

/// The pod's spec with what Weir adds, to look into.
pub(crate) fn known_fields_as_built(snapshot: &Snapshot, start: &Start<'_>) -> kube::Result<Value> {
    let spec = to_raw_value(&new_pod(snapshot, start)?.spec).and_then(|spec| PodSpec::read(&spec));
    Ok(spec.map_err(kube::Error::SerdeError)?.known_fields())
}

/// A spec of the wrong shape is refused as the API server would refuse it, so that a rollout can move the slot on.
fn new_pod(snapshot: &Snapshot, start: &Start<'_>) -> kube::Result<NewPod> {
    let refusal = Status::failure("the pod spec has a value of the wrong type", "BadRequest").with_code(400);
    build(snapshot, start).map_err(|_| kube::Error::Api(refusal.boxed()))
}

async fn post(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    pod: NewPod,
    dry_run: bool,
) -> kube::Result<Admitted> {
    let pod = serde_json::to_string(&pod).map_err(kube::Error::SerdeError)?;
    let params = PostParams { dry_run, ..PostParams::default() };
    api_client.create(&snapshot.key.namespace, &params, pod).await
}

/// The uid in the patch keeps it from reaching a later pod of that name.
pub(crate) async fn adopt(api_client: &ApiClient, snapshot: &Snapshot, pod: &Pod) -> kube::Result<()> {
    let patch = json!({"metadata": {"uid": pod.uid, "ownerReferences": [controlled_by(snapshot)]}});
    let api = api_client.api::<WatchedPod>(&snapshot.key.namespace);
    match api.patch(&pod.name, &PatchParams::default(), &Patch::Strategic(patch)).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        patched => patched.map(drop),
    }
}
