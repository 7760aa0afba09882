//! Asks the API server whether it would take a pod, before its predecessor is stopped.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use weir_planner::consumer::{
    input::{Refusal, Snapshot},
    writes::Start,
};
use weir_shared::{
    naming::{REVISION_LABEL, pod_name},
    object::Stored,
};

use super::{
    quota::asks_no_more,
    resources::{claim, pod},
};
use crate::runtime::{api::ApiClient, errors::refusal};

pub(crate) async fn refusal_of(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    alike: &[&Start<'_>],
) -> kube::Result<Option<Refusal>> {
    let of_claims =
        try_join_all(alike.iter().map(|start| claim::ensure(api_client, snapshot, start, true))).await?;
    match of_claims.into_iter().flatten().next() {
        Some(refusal) => Ok(Some(refusal)),
        None => Ok(rejection(api_client, snapshot, alike).await?.map(Refusal::Rejected)),
    }
}

/// The pods of `alike` have one spec, so one dry run serves for all.
async fn rejection(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    alike: &[&Start<'_>],
) -> kube::Result<Option<String>> {
    let Some(first) = alike.first() else { return Ok(None) };
    let is_replaced = |number| alike.iter().any(|start| start.number == number);
    if snapshot.pods.iter().any(|pod| pod.revision.is_empty() && is_replaced(pod.number)) {
        return lost_label(api_client, snapshot, first).await;
    }
    let Err(error) = pod::dry_run(api_client, snapshot, first).await else { return Ok(None) };
    match refusal(&error).ok_or(error)? {
        // The name is checked last, after the spec and every admission rule.
        Refusal::NameTaken | Refusal::ClaimTaken(_) => Ok(None),
        // The pod that each will replace still counts against the quota.
        Refusal::Rejected(message) if message.contains("exceeded quota") => {
            let api = api_client.api::<Stored<Pod>>(&snapshot.key.namespace);
            for start in alike {
                let old = api.get_opt(&pod_name(&snapshot.key.name, start.number)).await?;
                let successor = pod::known_fields_as_built(snapshot, start)?;
                if !old.is_some_and(|old| asks_no_more(&successor, &old.spec, &message)) {
                    return Ok(Some(message));
                }
            }
            Ok(None)
        }
        Refusal::Rejected(message) => Ok(Some(message)),
    }
}

/// A pod without its revision label looks outdated. If its successor lost the label too, it would be replaced for
/// ever, so this dry run must show that the label stays.
async fn lost_label(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    start: &Start<'_>,
) -> kube::Result<Option<String>> {
    match pod::labels_as_admitted(api_client, snapshot, start).await {
        Ok(labels) if labels.get(REVISION_LABEL) == Some(&start.template.revision) => Ok(None),
        Ok(_) => Ok(Some("a mutating policy takes it from new pods; exempt them".to_owned())),
        Err(error) => match refusal(&error) {
            Some(Refusal::Rejected(message)) => {
                Ok(Some(format!("one more pod must be admitted to show that the label stays: {message}")))
            }
            _ => Err(error),
        },
    }
}
