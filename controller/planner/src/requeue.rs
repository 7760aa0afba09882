//! When a consumer must be planned again although nothing has happened to it.

use jiff::{SignedDuration, Timestamp};

/// Ordered by time, so that `min` gives the earlier of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requeue {
    At(Timestamp),
    #[default]
    Never,
}

impl Requeue {
    /// At `moment`, if that is still to come.
    pub(crate) fn if_ahead(moment: Timestamp, now: Timestamp) -> Self {
        if moment > now { Self::At(moment) } else { Self::Never }
    }

    pub(crate) fn earliest(requeues: impl IntoIterator<Item = Self>) -> Self {
        requeues.into_iter().min().unwrap_or_default()
    }
}

/// The moment `span` after `start`, or the end of time.
pub(crate) fn after(start: Timestamp, span: SignedDuration) -> Timestamp {
    start.checked_add(span).unwrap_or(Timestamp::MAX)
}
