//! Why a partition that a growth has added waits, or need not.

use weir_shared::naming::SKIP_BARRIER_ANNOTATION;

/// Each position is that of the nearest ancestor which does not wait itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    Producers,
    Parent {
        position: u32,
        offset: u64,
        /// Absent while the stored offset is unknown.
        remaining: Option<u64>,
    },
    /// Under `Auto`.
    Backlog {
        position: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Passage {
    /// Status says so, or it has had a pod.
    Earlier,
    /// Its parent has passed the barrier.
    InOrder,
    /// No older messages wait.
    KeptUp,
    Skipped,
    /// A Balanced pod subscribes to every partition, and the broker cannot hold it back.
    Balanced,
    ProgressOff,
    NoMultiple,
    ParentStuck,
    ParentUnknown,
    ParentWithoutPod,
    NearRetention,
}

impl Passage {
    /// Why the order of its keys is not kept, unless it is.
    pub(crate) fn disorder(self) -> Option<String> {
        let cause = match self {
            Self::Earlier | Self::InOrder | Self::KeptUp => return None,
            Self::Skipped => return Some(format!("{SKIP_BARRIER_ANNOTATION} says so")),
            Self::Balanced => "a Balanced pod reads every partition",
            Self::ProgressOff => "progress.enabled is false",
            Self::NoMultiple => "the count was not multiplied, so keys have moved between the old partitions",
            Self::ParentStuck => "the partition that has their older messages is stuck",
            Self::ParentUnknown => "the progress of the partition that has their older messages is unknown",
            Self::ParentWithoutPod => "the partition that has their older messages is to have no pod",
            Self::NearRetention => "retention would soon drop the messages that wait there",
        };
        Some(cause.to_owned())
    }
}
