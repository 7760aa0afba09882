//! The time, as a plan sees it.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};

/// The moment that a plan is made for. It also collects the wake-ups: the later moments at which the plan would be
/// another, though nothing has happened.
#[derive(Debug)]
pub struct Clock {
    now: Timestamp,
    wake_up: Cell<WakeUp>,
}

impl Clock {
    pub(crate) fn at(now: Timestamp) -> Self {
        Self { now, wake_up: Cell::default() }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.now
    }

    /// Has the object planned again at `moment`, unless that has passed.
    pub(crate) fn wake_at(&self, moment: Timestamp) {
        if self.now < moment {
            self.wake_up.set(self.wake_up.get().min(WakeUp::At(moment)));
        }
    }

    /// Whether `moment` is still to come. If so, the object is planned again then.
    pub(crate) fn is_before(&self, moment: Timestamp) -> bool {
        self.wake_at(moment);
        self.now < moment
    }

    pub(crate) fn wake_up(&self) -> WakeUp {
        self.wake_up.get()
    }
}

/// Ordered by time, so that `min` gives the earlier of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WakeUp {
    At(Timestamp),
    #[default]
    Never,
}

/// The moment `span` after `start`, or the end of time.
pub(crate) fn after(start: Timestamp, span: SignedDuration) -> Timestamp {
    start.checked_add(span).unwrap_or(Timestamp::MAX)
}
