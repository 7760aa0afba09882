//! The fields that say how a change reaches the pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::Scalar;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StrategySpec {
    /// RollingRecreate, the default, stops an outdated pod and then starts its successor. OnDelete stops
    /// nothing, and ignores the other fields.
    pub r#type: Option<StrategyKind>,
    /// How many pods an update may have down, and how many of its new pods may be unproven: a count, or a
    /// percentage that rounds down to at least 1. Defaults to 1.
    pub max_unavailable: Option<Scalar>,
    /// How long a new pod must stay Ready to count as available. Unless it is set, the first pods of a release
    /// must stay Ready for ten seconds, without a container restart.
    pub min_ready_seconds: Option<i32>,
    /// How long a release may go without progress before it is reported as stalled. Defaults to 600.
    pub progress_deadline_seconds: Option<i32>,
    /// Whether a new pod counts as available only once the broker shows its subscription, a standby's included. For a
    /// program that stores no offsets; otherwise prefer waitForProgress. While the broker cannot tell, the release waits.
    /// Under Balanced, a subscription whose address is hidden counts after 150 seconds. Defaults to false.
    pub wait_for_reader: Option<bool>,
    /// Whether a new pod must have caught up, or have moved the stored offset, on each partition that it reads. Left
    /// unset, it is on once the program has stored an offset, and waits for nothing that Weir cannot measure. True
    /// implies waitForReader.
    pub wait_for_progress: Option<bool>,
    /// The pods that a release moves first. It then waits.
    pub canary: Option<CanarySpec>,
    /// Whether to stop no further pod for a release. Defaults to false.
    pub paused: Option<bool>,
    /// What happens when the deadline passes. Hold, the default, leaves the pods as they are. Rollback returns them to
    /// the last good spec, until the pod spec changes.
    pub on_failure: Option<OnFailure>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CanarySpec {
    /// The partitions whose pods go first, by their keys. PerPartition only. Excludes pods.
    pub routing_keys: Option<Vec<String>>,
    /// How many pods go first. Excludes routingKeys.
    pub pods: Option<i32>,
    /// How long they must stay available before the release goes on. Without it, the release waits until the
    /// annotation weir.dev/promote holds status.updateProgress.release.
    pub hold_seconds: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum OnFailure {
    #[default]
    Hold,
    Rollback,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum StrategyKind {
    #[default]
    RollingRecreate,
    OnDelete,
}
