//! The leader's deadline, which is checked just before every write.
//!
//! A leader that was frozen wakes with all its tasks at once, and the one that would stop it is only one of them.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use parking_lot::Mutex;

/// Closed until it is first extended.
#[derive(Clone, Default)]
pub(crate) struct Fence(Arc<Mutex<Option<Deadline>>>);

/// By both clocks, as the monotonic one stands still while a machine is suspended.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Instant, SystemTime);

impl Deadline {
    pub(crate) fn after(span: Duration) -> Self {
        Self(Instant::now() + span, SystemTime::now() + span)
    }

    pub(crate) fn instant(self) -> Instant {
        self.0
    }
}

impl Fence {
    pub(crate) fn set(&self, deadline: Option<Deadline>) {
        *self.0.lock() = deadline;
    }

    pub(crate) fn deadline(&self) -> Option<Deadline> {
        *self.0.lock()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.deadline()
            .is_some_and(|Deadline(monotonic, wall)| Instant::now() < monotonic && SystemTime::now() < wall)
    }
}
