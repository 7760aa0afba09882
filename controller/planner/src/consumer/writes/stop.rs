//! A pod that is to be stopped, and why.

use std::fmt;

use weir_shared::fault::word;

use crate::consumer::input::Pod;

#[derive(Clone, Debug, PartialEq)]
pub struct Stop<'a> {
    pub pod: &'a Pod,
    pub cause: StopCause,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopCause {
    Outdated(Change),
    /// It comes back on the last good spec, as the rollout waits.
    Renewal(Change),
    Finished,
    Surplus,
    WrongPartition,
    Suspended,
    KeySuspended,
    Reset,
    Restart(RestartReason),
}

impl fmt::Display for StopCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outdated(change) => write!(f, "it is outdated: {change}"),
            Self::Renewal(change) => write!(f, "it cannot wait for the release: {change}"),
            Self::Finished => f.write_str("it has exited"),
            Self::Surplus => f.write_str("there are more pods than there should be"),
            Self::WrongPartition => f.write_str("its partition has another position now"),
            Self::Suspended => f.write_str("the consumer is suspended"),
            Self::KeySuspended => f.write_str("its routing key is suspended"),
            Self::Reset => f.write_str("an OffsetReset moves the stored offsets"),
            Self::Restart(reason) => reason.fmt(f),
        }
    }
}

/// Why a pod is outdated. None of these holds a value from a pod spec, as it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Partitions,
    /// With the path of the first field that differs.
    PodSpec(String),
    Labels,
    Annotations,
    Claims,
    Contents,
    RolledBack,
    /// The pod runs a spec that was not kept, so there is nothing to compare.
    Unrecorded,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partitions => f.write_str("the stream's partitions have changed"),
            Self::PodSpec(path) => write!(f, "{path} has changed"),
            Self::Labels => f.write_str("podMetadata.labels has changed"),
            Self::Annotations => f.write_str("podMetadata.annotations has changed"),
            Self::Claims => f.write_str("volumeClaimTemplates has changed"),
            Self::Contents => f.write_str("what restartOn lists has changed"),
            Self::RolledBack => f.write_str("the release is rolled back"),
            Self::Unrecorded => f.write_str("its revision is neither the newest nor the last good one"),
        }
    }
}

/// Why a pod is restarted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RestartReason {
    pub partition: String,
    /// Otherwise it is unread.
    pub is_stuck: bool,
}

impl fmt::Display for RestartReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trouble = if self.is_stuck { "is stuck" } else { "has had no reader for stuckAfterSeconds" };
        write!(f, "{} {trouble}", word(&self.partition))
    }
}
