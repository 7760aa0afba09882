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
pub struct Fence(Arc<Mutex<Option<Deadline>>>);

/// By both clocks, as the monotonic one stands still while a machine is suspended.
#[derive(Clone, Copy)]
pub struct Deadline(Instant, SystemTime);

impl Deadline {
    pub fn after(span: Duration) -> Self {
        Self(Instant::now() + span, SystemTime::now() + span)
    }

    pub fn instant(self) -> Instant {
        self.0
    }
}

impl Fence {
    pub fn set(&self, deadline: Option<Deadline>) {
        *self.0.lock() = deadline;
    }

    pub fn deadline(&self) -> Option<Deadline> {
        *self.0.lock()
    }

    pub fn is_open(&self) -> bool {
        self.deadline()
            .is_some_and(|Deadline(monotonic, wall)| Instant::now() < monotonic && SystemTime::now() < wall)
    }
}
