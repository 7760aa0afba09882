//! `progressDeadlineSeconds`: how long a rollout has gone without gaining an available pod.

use jiff::{SignedDuration, Timestamp};
use weir_shared::condition::whole_seconds;

use crate::driver::after;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Deadline {
    /// The most slots that had proved the rollout at one time. Absent before it has begun to count.
    pub most_available: Option<i32>,
    pub timer: Timer,
}

impl Deadline {
    /// Once the pods are back, each counts as progress again.
    pub(crate) fn suspended(self) -> Self {
        Self { most_available: self.most_available.and(Some(0)), timer: Timer::Stopped }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Timer {
    /// It starts anew when it next runs.
    #[default]
    Stopped,
    Running {
        since: Timestamp,
    },
    Paused {
        used_seconds: i64,
    },
}

impl Timer {
    pub(crate) fn running(self, now: Timestamp) -> Self {
        let used = match self {
            Self::Running { .. } => return self,
            Self::Stopped => SignedDuration::ZERO,
            Self::Paused { used_seconds } => SignedDuration::from_secs(used_seconds),
        };
        Self::Running { since: whole_seconds(now.checked_sub(used).unwrap_or(now)) }
    }

    pub(crate) fn paused(self, now: Timestamp) -> Self {
        match self {
            Self::Running { since } => Self::Paused { used_seconds: now.duration_since(since).as_secs() },
            Self::Stopped | Self::Paused { .. } => self,
        }
    }

    /// Nothing, unless it runs.
    pub(crate) fn ends_at(self, length: SignedDuration) -> Option<Timestamp> {
        match self {
            Self::Running { since } => Some(after(since, length)),
            Self::Stopped | Self::Paused { .. } => None,
        }
    }

    /// The same, or when it would end if a paused one ran from `now`.
    pub(crate) fn ends_at_if_resumed(self, length: SignedDuration, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Paused { used_seconds } => {
                Some(after(now, length.saturating_sub(SignedDuration::from_secs(used_seconds))))
            }
            Self::Stopped | Self::Running { .. } => self.ends_at(length),
        }
    }

    pub(crate) fn has_run_out(self, length: SignedDuration, now: Timestamp) -> bool {
        self.ends_at_if_resumed(length, now).is_some_and(|end| end <= now)
    }
}
