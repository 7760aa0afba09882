//! Each of a plan's writes, as a call to the API server.

use kube::{
    api::{Patch, PatchParams, Preconditions},
    core::ObjectMeta,
};
use serde_json::json;
use weir_planner::consumer::{
    execute::Outcome,
    input::Snapshot,
    writes::{Stop, Write},
};
use weir_shared::object::ObjectKey;

use super::resources::{
    claim,
    consumer::WatchedConsumer,
    owned,
    pod::{self, WatchedPod},
    queue,
    revision::{self, StoredRevision},
};
use crate::runtime::{api::ApiClient, errors::refusal};

pub(crate) async fn make(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    write: Write<'_>,
) -> kube::Result<Outcome> {
    let ObjectKey { namespace, name } = &snapshot.key;
    match write {
        Write::Start(start) => {
            if let Some(refusal) = claim::ensure(api_client, snapshot, start, false).await? {
                return Ok(Outcome::Refused(refusal));
            }
            return or_refused(pod::create(api_client, snapshot, start).await.map(Outcome::Started));
        }
        Write::RestoreClaims(start) => {
            return Ok(claim::ensure(api_client, snapshot, start, false)
                .await?
                .map_or(Outcome::Done, Outcome::Refused));
        }
        Write::Owned(update) => {
            return or_refused(
                owned::write(api_client, snapshot, update)
                    .await
                    .map(|stored| stored.map_or(Outcome::Done, Outcome::Stored)),
            );
        }
        Write::Adopt(orphan) => pod::adopt(api_client, snapshot, orphan).await?,
        Write::Queue(queue) => queue::write(api_client, namespace, queue).await?,
        Write::SaveRevision(good) => revision::create(api_client, snapshot, good).await?,
        Write::DeleteRevision(revision) => {
            api_client.delete::<StoredRevision>(namespace, revision, Preconditions::default()).await?;
        }
        Write::Status(update) => {
            let metadata = ObjectMeta {
                name: Some(name.clone()),
                namespace: Some(namespace.clone()),
                resource_version: Some(snapshot.version.clone()),
                ..ObjectMeta::default()
            };
            api_client.write_status::<WatchedConsumer>(&metadata, &update.status).await?;
        }
        Write::Scale(scale) => {
            let patch = json!({"metadata": {"resourceVersion": snapshot.version}, "spec": {"replicas": scale.replicas}});
            let api = api_client.api::<WatchedConsumer>(namespace);
            api.patch_scale(name, &PatchParams::default(), &Patch::Merge(patch)).await?;
        }
        Write::Stop(Stop { pod, .. }) => {
            let only = Preconditions { uid: Some(pod.uid.clone()), resource_version: None };
            api_client.delete::<WatchedPod>(namespace, &pod.name, only).await?;
        }
    }
    Ok(Outcome::Done)
}

fn or_refused(written: kube::Result<Outcome>) -> kube::Result<Outcome> {
    written.or_else(|error| refusal(&error).map(Outcome::Refused).ok_or(error))
}
