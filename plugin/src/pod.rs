//! What several commands read from a pod.

use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;
use weir_shared::object::Stored;

pub(crate) fn is_ready(pod: &Stored<Pod>) -> bool {
    items(&pod.status["conditions"]).any(|it| it["type"] == "Ready" && it["status"] == "True")
        && pod.metadata.deletion_timestamp.is_none()
}

/// A list that is absent has none.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
