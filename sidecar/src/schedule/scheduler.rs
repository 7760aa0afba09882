//! The window, the pace and the ledger, together.

use std::{collections::HashMap, time::Instant};

use weir_shared::consumer::{Key, Ordering};

use super::{
    ledger::{Ledger, Record},
    pace::{Pace, retry_delay},
    window::{Unhandled, Window},
};
use crate::{
    decode::{chunk::Message, key, request::Post},
    note::Note,
    outcome::Outcome,
};

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub ordering: Ordering,
    pub key: Option<Key>,
    pub concurrency: usize,
    /// No message is taken while those that wait have this many bytes.
    pub window_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fresh,
    Retry,
}

pub(crate) struct Scheduler {
    limits: Limits,
    window: Window,
    pace: Pace,
    ledger: Ledger,
    /// Each with when it began.
    in_flight: HashMap<u64, (Kind, Instant)>,
    retries_in_flight: usize,
}

impl Scheduler {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            window: Window::new(limits.ordering, limits.window_bytes),
            limits,
            pace: Pace::default(),
            ledger: Ledger::default(),
            in_flight: HashMap::new(),
            retries_in_flight: 0,
        }
    }

    /// Drops the messages in hand, and gives up on those in flight. They will be read again.
    pub(crate) fn clear(&mut self) {
        self.window = Window::new(self.limits.ordering, self.limits.window_bytes);
        (self.in_flight, self.retries_in_flight) = (HashMap::new(), 0);
        self.pace.forget_absence();
    }

    /// The broker says that reading would now begin at this offset.
    pub(crate) fn note_resume_at(&mut self, offset: u64) {
        self.ledger.begin_at(offset);
    }

    /// Another pod may have had a turn, and repeated some of what this one has handled.
    pub(crate) fn note_other_readers(&mut self) {
        self.ledger.forget_successes();
    }

    /// The offset that may be stored.
    pub(crate) fn handled_through(&self) -> Option<u64> {
        self.window.handled_through()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.window.has_room()
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// Since when the handler's port has refused every connection.
    pub(crate) fn refused_since(&self) -> Option<Instant> {
        self.pace.refused_since()
    }

    /// Takes the next message of the partition.
    pub(crate) fn push(&mut self, message: Message) -> Option<Note> {
        let offset = message.offset;
        let failed_attempts = match self.ledger.get(&message) {
            Some(Record::Handled) => {
                self.window.push_handled(offset);
                return None;
            }
            Some(Record::Failed { attempts }) => attempts,
            None => 0,
        };
        let key = self.limits.key.as_ref().and_then(|place| key::of(&message.bytes, place));
        let lacks_key = key.is_none() && self.limits.key.is_some();
        self.window.push(Unhandled { message, key, failed_attempts, first_failed_in: None });
        lacks_key.then_some(Note::NoKey { offset })
    }

    /// The next request to begin, if one is due.
    pub(crate) fn next(&mut self, now: Instant) -> Option<Post> {
        let kinds = if self.pace.prefers_fresh(now) {
            [Kind::Fresh, Kind::Retry]
        } else {
            [Kind::Retry, Kind::Fresh]
        };
        let kind = kinds.into_iter().find(|kind| self.due_at(*kind, now) == Some(now))?;
        let offset = match kind {
            Kind::Fresh => self.window.take_fresh()?,
            Kind::Retry => self.window.take_retry()?,
        };
        let Unhandled { message, key, failed_attempts, .. } = self.window.get(offset)?;
        let post =
            Post { message: message.clone(), key: key.clone(), attempt: failed_attempts.saturating_add(1) };
        self.in_flight.insert(offset, (kind, now));
        self.retries_in_flight += usize::from(kind == Kind::Retry);
        self.pace.note_request(now);
        Some(post)
    }

    /// When the next request is due, unless an answer or a message must come first.
    pub(crate) fn next_at(&self, now: Instant) -> Option<Instant> {
        [Kind::Fresh, Kind::Retry].into_iter().filter_map(|kind| self.due_at(kind, now)).min()
    }

    fn due_at(&self, kind: Kind, now: Instant) -> Option<Instant> {
        let places = if self.pace.is_away() { 1 } else { self.limits.concurrency };
        if self.in_flight.len() >= places {
            return None;
        }
        match kind {
            Kind::Fresh => self.window.has_fresh().then(|| self.pace.fresh_at(now)),
            // Messages that keep hanging would otherwise take every place from the others.
            Kind::Retry if self.retries_in_flight >= places.div_ceil(2) => None,
            Kind::Retry => Some(self.window.next_retry_at()?.max(self.pace.retry_at(now))),
        }
    }

    /// Takes the outcome of a request.
    pub(crate) fn finish(&mut self, now: Instant, offset: u64, outcome: Outcome) -> Option<Note> {
        let (kind, began) = self.in_flight.remove(&offset)?;
        self.retries_in_flight -= usize::from(kind == Kind::Retry);
        let unhandled = self.window.get(offset)?;
        let attempt = unhandled.failed_attempts.saturating_add(1);
        match outcome {
            Outcome::Handled => {
                let was_troubled = attempt > 1 || self.pace.is_away() || self.pace.is_slowed();
                self.ledger.put(&unhandled.message, Record::Handled);
                self.window.finish(offset);
                self.pace.note_success();
                was_troubled.then_some(Note::Handled { offset, attempt })
            }
            Outcome::Away(absence) => {
                self.pace.note_absence(now, &absence);
                self.window.retry_at(now, offset);
                Some(Note::Away(absence))
            }
            Outcome::Failed(failure) => {
                if kind == Kind::Retry {
                    self.pace.note_failed_retry(began, now);
                }
                unhandled.failed_attempts = attempt;
                self.ledger.put(&unhandled.message, Record::Failed { attempts: attempt });
                self.pace.note_failure(*unhandled.first_failed_in.get_or_insert(self.pace.streak()));
                self.window.retry_at(now + retry_delay(attempt), offset);
                Some(Note::Failed { offset, attempt, failure, is_slowed: self.pace.is_slowed() })
            }
        }
    }
}
