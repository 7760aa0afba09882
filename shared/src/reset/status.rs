use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::condition::{
    self, Condition,
    ConditionType::{Complete, Failed},
};

/// How far the reset has come, and what it stores.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct OffsetResetStatus {
    /// The generation of the spec that this status describes; -1 until the controller has seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Its resourceVersion when the controller first saw it, which orders the resets that were created in one second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_version: Option<String>,
    /// The UID of the consumer for which the target was checked. Once it is set, the consumer stops its pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumer_uid: Option<String>,
    /// When the offsets to store were recorded. From then on neither expiry nor deletion stops the reset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storing_since: Option<Time>,
    /// The stored offsets before and after. They are recorded before any is stored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<Move>,
    /// Reconciling, and in the end Complete or Failed. Stalled goes with Failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Move {
    /// The partition's key.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub routing_key: String,
    /// The stored offset before the reset. Absent if there was none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<i64>,
    /// The offset to store, which is the one before the next message to handle. Absent if there is none to store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<i64>,
    /// How many messages the move skips or repeats, where that is known exactly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<i64>,
    /// Whether the broker was last seen to have it. Absent until the reset ends, and if that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<bool>,
}

impl OffsetResetStatus {
    /// The condition Complete or Failed, once there is one.
    pub fn ending(&self) -> Option<&Condition> {
        [Complete, Failed].into_iter().find_map(|type_| condition::find(&self.conditions, type_))
    }
}
