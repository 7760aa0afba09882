//! One partition, as one consumer reads it.

use jiff::Timestamp;
use weir_shared::consumer::{AwaitedParent, Remedy};

use crate::monitor::view::{Cause, Measure};

/// What the broker's list of subscriptions says of it.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionState {
    pub name: String,
    /// The pod that reads it, or should.
    pub pod: Option<String>,
    pub active_readers: usize,
    /// Unknown without a reader, and for one that speaks AMQP.
    pub lag: Option<u64>,
}

/// Ordered from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    NoReader,
    SeveralReaders,
    Stuck,
    Unknown,
    NotMoving,
    FallingBehind,
    Advancing,
    Held,
    Suspended,
    CaughtUp,
}

/// All that is known of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub routing_key: String,
    pub name: String,
    pub pod: Option<String>,
    pub state: State,
    /// Absent if the broker cannot tell, or nobody should read.
    pub readers: Option<usize>,
    /// From the stored offset where that says anything of the program. Otherwise it is what the broker has yet to deliver.
    pub lag: Option<u64>,
    pub stored: Option<u64>,
    /// Absent unless it is measured, and the stored offsets say anything of the program.
    pub measure: Option<Measure>,
    /// It is yet to be measured, or the latest poll failed. Whatever depends on it stays as it is.
    pub is_unconfirmed: bool,
    /// Why it cannot be measured.
    pub obstacle: Option<Cause>,
    /// It answers, and has had no reader for `stuckAfterSeconds`. That takes no stored offset to tell.
    pub is_unread: bool,
    /// Absent unless it is measured.
    pub is_near_retention: Option<bool>,
    /// Within the last day.
    pub has_lost: bool,
    /// Whether another pod has moved its offset since this one stopped.
    pub others_moved: bool,
    pub remedy: Option<Remedy>,
    /// While it is held at a barrier that has been recorded.
    pub waits_for: Option<AwaitedParent>,
}

impl Partition {
    pub fn oldest_unhandled_at(&self) -> Option<Timestamp> {
        self.measure?.backlog.oldest()
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, State::Held | State::Suspended)
    }

    pub fn is_stuck(&self) -> bool {
        self.measure.is_some_and(|measure| measure.is_stuck())
    }
}
