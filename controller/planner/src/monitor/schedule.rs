//! The monitor's jobs, and when one that recurs is due.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::target::Subject;
use crate::driver::after;

const MIN_PAUSE: SignedDuration = SignedDuration::from_millis(250);
/// So a broker that is slow to answer spends at most a fifth of its time on the questions between the polls.
const PAUSE_FOR_EACH_SECOND_OF_WORK: i32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    List,
    Poll(Scope),
    Chore(Chore, Arc<Subject>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    All,
    /// Between two polls: the partitions that are new, or whose readers a rollout waits for.
    Urgent,
}

/// A job for one consumer, on connections of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    ListNames,
    Start,
    CheckBeginning,
    Nudge,
    Recheck,
    Tally,
}

impl Chore {
    pub(super) const ALL: [Self; 6] =
        [Self::ListNames, Self::Start, Self::CheckBeginning, Self::Nudge, Self::Recheck, Self::Tally];
}

/// A job that runs at each interval, and sooner while something is urgent. It never runs twice at once.
#[derive(Default)]
pub(super) struct Timer {
    running_since: Option<Timestamp>,
    ticked_at: Option<Timestamp>,
    /// When the last run ended, and for how long the broker is left alone after it.
    pause: Option<(Timestamp, SignedDuration)>,
}

impl Timer {
    /// Nothing, while the job runs.
    pub(super) fn due_at(
        &self,
        interval: SignedDuration,
        is_urgent: bool,
        now: Timestamp,
    ) -> Option<Timestamp> {
        if self.running_since.is_some() {
            return None;
        }
        let tick = self.ticked_at.map_or(now, |at| end_of_wait(at, interval, now));
        let rested = self.pause.map_or(now, |(at, pause)| end_of_wait(at, pause, now));
        Some(if is_urgent { tick.min(rested) } else { tick })
    }

    /// Begins a run if one is due.
    pub(super) fn start(
        &mut self,
        interval: SignedDuration,
        is_urgent: bool,
        now: Timestamp,
    ) -> Option<Scope> {
        if self.due_at(interval, is_urgent, now)? > now {
            return None;
        }
        let is_tick = self.due_at(interval, false, now)? <= now;
        self.running_since = Some(now);
        if is_tick {
            self.ticked_at = Some(now);
        }
        Some(if is_tick { Scope::All } else { Scope::Urgent })
    }

    pub(super) fn stop(&mut self, now: Timestamp) {
        let took = self.running_since.take().map_or(SignedDuration::ZERO, |since| now.duration_since(since));
        self.pause = Some((now, took.saturating_mul(PAUSE_FOR_EACH_SECOND_OF_WORK).max(MIN_PAUSE)));
    }
}

/// A wait that seems to begin in the future is over, as the clock has been set back.
pub(super) fn end_of_wait(began: Timestamp, span: SignedDuration, now: Timestamp) -> Timestamp {
    if now < began { now } else { after(began, span) }
}
