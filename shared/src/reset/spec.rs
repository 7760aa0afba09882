//! An OffsetReset's spec as users write it. The doc comments become `kubectl explain` and the reference.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::OffsetResetStatus;

/// Which stored offsets to move, and where to. Immutable.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "weir.dev",
    version = "v1alpha1",
    kind = "OffsetReset",
    namespaced,
    status = "OffsetResetStatus",
    category = "weir",
    doc = "One move of a consumer's stored offsets. Weir stops the pods, stores the offsets, and starts the pods again.",
    printcolumn = r#"{"name":"Consumer","type":"string","jsonPath":".spec.consumerReference.name"}"#,
    printcolumn = r#"{"name":"State","type":"string","jsonPath":".status.conditions[0].type"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[0].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Message","type":"string","priority":1,"jsonPath":".status.conditions[0].message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct OffsetResetSpec {
    /// The SuperStreamConsumer, in the same namespace. Required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumer_reference: Option<ConsumerReferenceSpec>,
    /// The partitions. Defaults to all. With to.offset, to.skip or expectedFrom, it must list exactly one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routing_keys: Option<Vec<String>>,
    /// The next message to handle, given by exactly one of these fields. Required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<TargetSpec>,
    /// The stored offset that you saw. If it is another by the time that the pod has stopped, nothing is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_from: Option<i64>,
    /// Whether only to report what would be stored, and stop nothing. Defaults to false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<bool>,
    /// An RFC 3339 time, at most 24 hours ahead. A reset that has not begun to store by then fails. Required
    /// unless dryRun is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ConsumerReferenceSpec {
    /// The name of the SuperStreamConsumer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct TargetSpec {
    /// The message at this offset. To pass a message by, give its offset plus one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
    /// The message after this many, counted from the stored offset; at most 10000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<i32>,
    /// The first message that was written at or after this RFC 3339 time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// First, the oldest message that is kept; or End, the next one to be published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Position {
    First,
    End,
}
