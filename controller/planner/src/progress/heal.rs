//! Why `progress.restart` replaces a pod, and how long it waits before it does so again.

use std::{collections::HashMap, fmt};

use jiff::{SignedDuration, Timestamp};
use weir_shared::fault::word;

use crate::requeue::after;

const MAX_BACKOFF: SignedDuration = SignedDuration::from_hours(1);

/// Why a pod is restarted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ailment {
    pub partition: String,
    /// Otherwise it is unread.
    pub is_stuck: bool,
}

impl fmt::Display for Ailment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trouble = if self.is_stuck { "is stuck" } else { "has had no reader for stuckAfterSeconds" };
        write!(f, "{} {trouble}", word(&self.partition))
    }
}

/// For each partition, when a pod was last restarted for it, and how often in a row.
#[derive(Clone, Debug, Default)]
pub struct Restarts(HashMap<String, (Timestamp, u32)>);

impl Restarts {
    pub fn note(&mut self, partition: &str, stuck_after: SignedDuration, now: Timestamp) {
        let recent = self
            .0
            .get(partition)
            .filter(|(at, count)| now.duration_since(*at) < backoff(stuck_after, *count) * 2);
        self.0.insert(partition.to_owned(), (now, recent.map_or(1, |(_, count)| count.saturating_add(1))));
    }

    pub(crate) fn due_at(&self, partition: &str, stuck_after: SignedDuration) -> Option<Timestamp> {
        self.0.get(partition).map(|(at, count)| after(*at, backoff(stuck_after, *count)))
    }
}

fn backoff(stuck_after: SignedDuration, restarts: u32) -> SignedDuration {
    (stuck_after * (1 << restarts.min(12))).min(MAX_BACKOFF.max(stuck_after))
}
