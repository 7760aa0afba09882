//! What a broker says of a consumer name's stored offsets, and what the planner wants to be told of them.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use weir_shared::{consumer::Progress, stream::Retention};

/// The latest word on one consumer.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Offsets {
    /// Nobody reads them.
    Off,
    #[default]
    Pending,
    /// With the cause and the remedy.
    Failed(String),
    /// For each partition in order, or why it cannot be asked. The newest partitions may be missing.
    Taken(Arc<Vec<Result<Measure, String>>>),
}

impl Offsets {
    /// Of the partition at `position`, if that could be asked.
    pub(crate) fn measure(&self, position: u32) -> Option<&Measure> {
        let Self::Taken(measures) = self else { return None };
        measures.get(position as usize)?.as_ref().ok()
    }
}

/// One partition. It holds no time of measuring, so it differs from the last only when there is news.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measure {
    pub stored: Option<u64>,
    pub has_had_offset: bool,
    /// Retention has dropped every offset before this one.
    pub first_kept: u64,
    pub backlog: Backlog,
    pub is_stuck: bool,
    /// It has had no reader for `stuckAfterSeconds`.
    pub is_unread: bool,
    pub is_near_retention: bool,
    /// Retention has dropped offsets that the name had not passed.
    pub is_lost: bool,
    /// Why the start position that the watch asks for was not stored.
    pub start_obstacle: Option<StartObstacle>,
    /// The watch's tenure, if the stored offset has moved in it, or nothing waits now.
    pub proven: Option<Tenure>,
}

/// One reader's spell on a partition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tenure {
    /// The number of its pod and when that was made, unless the broker hides the address.
    pub pod: Option<(u32, Timestamp)>,
    pub subscribed_at: Timestamp,
    /// Whether it may have taken over from a reader that still runs, and still stores.
    pub follows_handover: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StartObstacle {
    /// A message lies at offset 0 or 1, or a pod has begun to read. This alone is final.
    TooLate,
    Unavailable,
    HasReader,
    ReadersUnknown,
    NotStored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Backlog {
    #[default]
    Unknown,
    /// No message follows the stored offset.
    Empty,
    Waiting {
        /// The first unhandled offset.
        first: u64,
        /// Too high by the offsets that any name has stored since `first`, and too low by at most the last chunk.
        count: u64,
        written_at: Timestamp,
    },
    /// Clients silently drop every message up to the stored offset.
    BeyondTheEnd,
}

impl Backlog {
    pub fn count(self) -> Option<u64> {
        match self {
            Self::Empty => Some(0),
            Self::Waiting { count, .. } => Some(count),
            Self::Unknown | Self::BeyondTheEnd => None,
        }
    }

    pub fn is_within(self, tolerance: u64) -> bool {
        self.count().is_some_and(|count| count <= tolerance)
    }
}

/// What whoever polls the offsets must know of the consumer. Each plan renews it.
#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    pub progress: Progress,
    pub retention: Retention,
    /// For each partition in order.
    pub readers: Vec<Reader>,
    /// For each partition in order. Empty without `waitForProgress`, or if the broker cannot tell.
    pub tenures: Vec<Option<Tenure>>,
    /// From status, as the broker may have deleted these offsets while no controller ran.
    pub had_offsets: BTreeSet<u32>,
    /// The partitions on which to store the start position, if the name has no offset and no subscription there.
    pub starts: BTreeSet<u32>,
}

/// Who reads a partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reader {
    #[default]
    Unknown,
    /// Nobody should.
    Held,
    Absent,
    /// This many single active consumers wait, and none is active.
    Standbys(usize),
    /// Its pod is terminating.
    Stopping,
    /// A subscription that was first seen at this moment.
    Since(Timestamp),
}
