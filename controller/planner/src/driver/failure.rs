//! When a failing call to the API server becomes news in status.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use weir_shared::{condition::Why, reason::Reason};

use super::clock::after;

/// Stalled fails a deploy, so a fault that may pass by itself must last this long first.
const TRANSIENT_TIMEOUT: SignedDuration = SignedDuration::from_secs(30);

/// A failed call to the API server, with the step that made it.
#[derive(Debug, thiserror::Error)]
#[error("cannot {step}")]
pub struct CallError<E> {
    pub step: Step,
    pub source: E,
}

impl<E> CallError<E> {
    pub fn new(step: impl Into<Step>, source: E) -> Self {
        Self { step: step.into(), source }
    }
}

/// What a call was for, in words that can follow "cannot".
#[derive(Clone, Debug)]
pub struct Step {
    /// Two steps are the same if this is, whichever pod each was tried on.
    action: String,
    words: String,
}

impl Step {
    /// `action` has `{}` in the place of its object, as in "stop pod {}".
    pub(crate) fn on(action: &str, object: &str) -> Self {
        Self { action: action.to_owned(), words: action.replacen("{}", object, 1) }
    }
}

impl<T: Into<String>> From<T> for Step {
    fn from(words: T) -> Self {
        let words = words.into();
        Self { action: words.clone(), words }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

/// What status must say of the passes that have failed.
#[derive(Debug)]
pub struct Obstacle {
    pub(crate) why: Why,
    /// When the first of them did.
    pub(crate) since: Timestamp,
}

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
pub(super) struct FailureStreak(Option<Streak>);

#[derive(Debug)]
struct Streak {
    since: Timestamp,
    step: Step,
    failure: Failure,
    is_news: bool,
}

impl FailureStreak {
    pub(super) fn note(&mut self, step: &Step, failure: Failure, now: Timestamp) {
        match &self.0 {
            // Keep the first error message. Changing it would write status and trigger another pass.
            Some(streak) if streak.step.action == step.action && streak.failure.kind == failure.kind => {}
            previous => {
                let since = previous.as_ref().map_or(now, |streak| streak.since);
                self.0 = Some(Streak { since, step: step.clone(), failure, is_news: true });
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
    pub(super) fn end(&mut self) -> bool {
        self.0.take().is_some()
    }

    /// Nothing, while the failure may still pass by itself.
    pub(super) fn obstacle(&self, now: Timestamp) -> Option<Obstacle> {
        let Streak { since, step, failure: Failure { kind, message }, .. } = self.0.as_ref()?;
        let why = match kind {
            FailureKind::Transient if now < after(*since, TRANSIENT_TIMEOUT) => return None,
            FailureKind::Forbidden => Why::new(
                Reason::Forbidden,
                format!("the controller may not {step}; restore its role from Weir's manifests: {message}"),
            ),
            FailureKind::Transient | FailureKind::Rejected => {
                Why::new(Reason::CallFailed, format!("Weir cannot {step}, and keeps trying: {message}"))
            }
        };
        Some(Obstacle { why, since: *since })
    }
}
