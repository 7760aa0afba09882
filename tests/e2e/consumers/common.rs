//! What the tests of this folder share.

use crate::support::prelude::*;

/// Starts a consumer, and has the watch hold it to its `maxUnavailable` from then on.
pub(crate) async fn watched(t: &Scene, name: &str, max_unavailable: usize, spec: Value) -> Result<Pods> {
    let written = spec["updateStrategy"].get("maxUnavailable").cloned().unwrap_or(json!(max_unavailable));
    let pods = t.running(name, merged(spec, &json!({"updateStrategy": {"maxUnavailable": written}}))).await?;
    t.promises.limit(name, Limits { slots: pods.len(), max_unavailable, is_grouped: false });
    Ok(pods)
}

pub(crate) fn images(pods: &Pods) -> Vec<&str> {
    pods.values().map(image).collect()
}

/// The names of the pods in `after` that are not the same pods as in `before`.
pub(crate) fn renewed<'a>(before: &Pods, after: &'a Pods) -> Vec<&'a str> {
    after
        .iter()
        .filter(|(name, pod)| before.get(*name).map(uid) != Some(uid(pod)))
        .map(|(name, _)| name.as_str())
        .collect()
}

/// Waits for these counts of Ready and updated pods. A stop is recorded in the same status that has them, so
/// its record shows whatever Weir decided on seeing them.
pub(crate) async fn counts(t: &Scene, name: &str, ready: usize, updated: usize) -> Result<Value> {
    let consumer = t.when(CONSUMER, name, |it| {
        it["status"]["readyReplicas"] == ready && it["status"]["updatedReplicas"] == updated
    });
    Ok(consumer.await?["status"]["updateProgress"].take())
}
