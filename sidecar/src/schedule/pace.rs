//! How hard the handler may be pressed, going by its last answers.

use std::time::{Duration, Instant};

use crate::outcome::Absence;

const FIRST_DELAY: Duration = Duration::from_millis(100);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);
/// Asking a handler that is away costs it little, and its return should be noticed soon.
const MAX_AWAY_DELAY: Duration = Duration::from_secs(1);
const FAILURES_BEFORE_SLOWING: u32 = 10;
const SLOW_INTERVAL: Duration = Duration::from_secs(1);

/// The time between two successes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Streak(u64);

#[derive(Default)]
pub(super) struct Pace {
    streak: Streak,
    /// The failures of this streak.
    failures: u32,
    /// Those of messages that first failed in it. Any other has been failing while others succeeded, and so tells of no
    /// outage.
    new_failures: u32,
    /// How many answers in a row have said that the handler is away.
    absences: u32,
    refused_since: Option<Instant>,
    paused_until: Option<Instant>,
    last_request_at: Option<Instant>,
    /// Until then, messages that have not been tried go before retries.
    fresh_first_until: Option<Instant>,
}

pub(super) fn retry_delay(failed_attempts: u32) -> Duration {
    doubled(failed_attempts).min(MAX_RETRY_DELAY)
}

fn doubled(count: u32) -> Duration {
    FIRST_DELAY.saturating_mul(2_u32.saturating_pow(count.saturating_sub(1)))
}

impl Pace {
    pub(super) fn streak(&self) -> Streak {
        self.streak
    }

    pub(super) fn is_away(&self) -> bool {
        self.absences > 0
    }

    pub(super) fn is_slowed(&self) -> bool {
        self.failures >= FAILURES_BEFORE_SLOWING
    }

    /// While nothing succeeds, a message that has not been tried is the better test of the handler.
    pub(super) fn prefers_fresh(&self, now: Instant) -> bool {
        self.is_away() || self.is_slowed() || self.fresh_first_until.is_some_and(|until| now < until)
    }

    /// The others get as much time as it has taken. With a single place, messages that keep hanging would have it all.
    pub(super) fn note_failed_retry(&mut self, began: Instant, now: Instant) {
        self.fresh_first_until = self.fresh_first_until.max(Some(now + (now - began)));
    }

    pub(super) fn refused_since(&self) -> Option<Instant> {
        self.refused_since
    }

    /// Not before then may a message be sent for the first time.
    pub(super) fn fresh_at(&self, now: Instant) -> Instant {
        self.earliest(now, self.new_failures)
    }

    /// Not before then may one be sent again.
    pub(super) fn retry_at(&self, now: Instant) -> Instant {
        self.earliest(now, self.failures)
    }

    fn earliest(&self, now: Instant, failures: u32) -> Instant {
        let mut earliest = self.paused_until.unwrap_or(now).max(now);
        if let (Some(last), FAILURES_BEFORE_SLOWING..) = (self.last_request_at, failures) {
            earliest = earliest.max(last + SLOW_INTERVAL);
        }
        earliest
    }

    pub(super) fn note_request(&mut self, now: Instant) {
        self.last_request_at = Some(now);
    }

    /// A pause stays. The request may have begun before the one that was told to wait.
    pub(super) fn note_success(&mut self) {
        self.streak.0 += 1;
        (self.failures, self.new_failures) = (0, 0);
        self.forget_absence();
    }

    pub(super) fn note_failure(&mut self, first_failed_in: Streak) {
        self.failures = self.failures.saturating_add(1);
        self.new_failures = self.new_failures.saturating_add((first_failed_in == self.streak).into());
        self.forget_absence();
    }

    pub(super) fn note_absence(&mut self, now: Instant, absence: &Absence) {
        self.absences = self.absences.saturating_add(1);
        let mut pause = doubled(self.absences).min(MAX_AWAY_DELAY);
        match absence {
            Absence::Refused(_) => _ = self.refused_since.get_or_insert(now),
            Absence::Busy { retry_after, .. } => {
                (pause, self.refused_since) = (pause.max(*retry_after), None)
            }
        }
        self.paused_until = Some(self.paused_until.unwrap_or(now).max(now + pause));
    }

    pub(super) fn forget_absence(&mut self) {
        (self.absences, self.refused_since) = (0, None);
    }
}
