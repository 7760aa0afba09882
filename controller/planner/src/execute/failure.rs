//! When a failing call to the API server becomes news in status.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{condition::Why, reason::Reason};

use crate::requeue::after;

/// Stalled fails a deploy, so a fault that may pass by itself must last this long first.
const TRANSIENT_TIMEOUT: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FailureKind {
    /// The controller's role lacks the right.
    Forbidden,
    /// The API server has judged the call, as a full quota does.
    Rejected,
    /// There was no answer, or the fault lay with a server.
    Transient,
}

/// Passes that have failed one after another.
#[derive(Debug, Default)]
pub struct FailureStreak(Option<Streak>);

#[derive(Debug)]
struct Streak {
    since: Timestamp,
    step: String,
    failure: Failure,
    is_news: bool,
}

impl FailureStreak {
    pub fn note(&mut self, step: &str, failure: Failure, now: Timestamp) {
        match &self.0 {
            // The first words stay. New ones would be written to status, which would wake the next pass at once.
            Some(streak)
                if without_number(&streak.step) == without_number(step)
                    && streak.failure.kind == failure.kind => {}
            previous => {
                let since = previous.as_ref().map_or(now, |streak| streak.since);
                self.0 = Some(Streak { since, step: step.to_owned(), failure, is_news: true });
            }
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// True once for each failure.
    pub(super) fn take_news(&mut self) -> bool {
        self.0.as_mut().is_some_and(|streak| std::mem::take(&mut streak.is_news))
    }

    /// Ends the streak, and tells whether status may have shown it.
    pub fn end(&mut self) -> bool {
        self.0.take().is_some()
    }

    /// What status must say, if anything yet.
    pub fn obstacle(&self, now: Timestamp) -> Option<Why> {
        let Streak { since, step, failure: Failure { kind, message }, .. } = self.0.as_ref()?;
        match kind {
            FailureKind::Transient if now < after(*since, TRANSIENT_TIMEOUT) => None,
            FailureKind::Forbidden => Some(Why::new(
                Reason::Forbidden,
                format!("the controller may not {step}; restore its role from Weir's manifests: {message}"),
            )),
            _ => {
                Some(Why::new(Reason::CallFailed, format!("Weir cannot {step}, and keeps trying: {message}")))
            }
        }
    }
}

/// A step is the same whichever of the pods it was tried on.
fn without_number(step: &str) -> String {
    step.replace(char::is_numeric, "")
}
