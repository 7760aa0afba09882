//! The window, the pace and the ledger, together.

use std::{collections::HashMap, sync::Arc, time::Instant};

use bytes::Bytes;
use weir_shared::{
    consumer::{Key, Ordering},
    sidecar::dialogue::MessageId,
};

use super::{
    ledger::{Ledger, Record},
    pace::{Pace, retry_delay},
    rejections::Rejections,
    window::{Unhandled, Window},
};
use crate::{
    decode::{chunk::Message, key, request::Post},
    note::Note,
    outcome::{Failure, Outcome},
};

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub ordering: Ordering,
    pub key: Option<Key>,
    pub concurrency: usize,
    /// No message is taken while those that wait have this many bytes.
    pub window_bytes: usize,
    /// Absent without `deadLetter`.
    pub max_letters_in_a_row: Option<u32>,
}

/// A dead letter to write.
#[derive(Debug, PartialEq)]
pub(crate) struct Letter {
    pub message: Message,
    pub reason: Arc<str>,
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
    rejections: Rejections,
    letters_in_flight: usize,
}

impl Scheduler {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            window: Window::new(limits.ordering, limits.window_bytes),
            rejections: Rejections::new(limits.max_letters_in_a_row),
            letters_in_flight: 0,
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
        (self.in_flight, self.retries_in_flight, self.letters_in_flight) = (HashMap::new(), 0, 0);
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

    /// The last offset up to that one whose message was set aside in this turn.
    pub(crate) fn last_letter(&self) -> Option<u64> {
        self.window.last_letter()
    }

    pub(crate) fn first_unhandled(&self) -> Option<MessageId> {
        self.window.first().map(|unhandled| unhandled.message.id())
    }

    pub(crate) fn letters_in_flight(&self) -> usize {
        self.letters_in_flight
    }

    pub(crate) fn key_of(&self, message: &Message) -> Option<Bytes> {
        key::of(&message.bytes, self.limits.key.as_ref()?)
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
        let (failed_attempts, reason) = match self.ledger.get(&message) {
            Some(done @ (Record::Handled | Record::SetAside)) => {
                if done == Record::SetAside {
                    self.window.mark_set_aside(offset);
                }
                self.window.push_handled(offset);
                return None;
            }
            Some(Record::Condemned(reason)) => (0, Some(reason)),
            Some(Record::Failed { attempts }) => (attempts, None),
            None => (0, None),
        };
        let key = self.key_of(&message);
        let lacks_key = key.is_none() && self.limits.key.is_some();
        self.window.push(Unhandled {
            message,
            key,
            failed_attempts,
            first_failed_in: None,
            reason,
            failed_letters: 0,
        });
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
        let failure = match outcome {
            Outcome::Handled => {
                let was_troubled = attempt > 1 || self.pace.is_away() || self.pace.is_slowed();
                self.ledger.put(&unhandled.message, Record::Handled);
                self.window.finish(offset);
                self.pace.note_success();
                self.rejections.clear();
                return was_troubled.then_some(Note::Handled { offset, attempt });
            }
            // A person has set it aside while it was in flight.
            _ if unhandled.reason.is_some() => {
                self.window.letter_at(None, offset);
                return None;
            }
            Outcome::Away(absence) => {
                self.pace.note_absence(now, &absence);
                self.window.retry_at(now, offset);
                return Some(Note::Away(absence));
            }
            Outcome::Rejected(reason) => match self.rejections.admit() {
                Ok(()) => {
                    self.pace.forget_absence();
                    self.condemn(offset, reason);
                    return None;
                }
                Err(failure) => failure,
            },
            Outcome::Failed(failure) => failure,
        };
        if kind == Kind::Retry {
            self.pace.note_failed_retry(began, now);
        }
        self.fail(now, offset, failure)
    }

    fn fail(&mut self, now: Instant, offset: u64, failure: Failure) -> Option<Note> {
        let unhandled = self.window.get(offset)?;
        let attempt = unhandled.failed_attempts.saturating_add(1);
        unhandled.failed_attempts = attempt;
        self.ledger.put(&unhandled.message, Record::Failed { attempts: attempt });
        self.pace.note_failure(*unhandled.first_failed_in.get_or_insert(self.pace.streak()));
        self.window.retry_at(now + retry_delay(attempt), offset);
        Some(Note::Failed { offset, attempt, failure, is_slowed: self.pace.is_slowed() })
    }
}

/// Dead letters. They go at their own pace, as the handler has no part in writing them.
impl Scheduler {
    /// A person sets the first unhandled message aside. Tells whether there is a place for letters.
    pub(crate) fn set_first_aside(&mut self) -> bool {
        let first = self.window.first().filter(|first| first.reason.is_none());
        if let Some(offset) = first.map(|it| it.message.offset).filter(|_| self.rejections.have_a_place()) {
            self.rejections.clear();
            self.window.withdraw(offset);
            self.condemn(offset, "set aside with kubectl weir set-aside".into());
        }
        self.rejections.have_a_place()
    }

    /// A request that is in flight ends first, and may yet succeed.
    fn condemn(&mut self, offset: u64, reason: Arc<str>) {
        let Some(unhandled) = self.window.get(offset) else { return };
        self.ledger.put(&unhandled.message, Record::Condemned(reason.clone()));
        unhandled.reason = Some(reason);
        if !self.in_flight.contains_key(&offset) {
            self.window.letter_at(None, offset);
        }
    }

    pub(crate) fn is_in_flight(&self, offset: u64) -> bool {
        self.in_flight.contains_key(&offset)
    }

    pub(crate) fn next_letter_at(&self, now: Instant) -> Option<Instant> {
        self.window.next_letter_at(now)
    }

    pub(crate) fn next_letter(&mut self) -> Option<Letter> {
        let offset = self.window.take_letter()?;
        let Unhandled { message, reason, .. } = self.window.get(offset)?;
        let letter = Letter { message: message.clone(), reason: reason.clone()? };
        self.letters_in_flight += 1;
        Some(letter)
    }

    /// Takes the broker's confirmation of a letter, or the cause of its lack.
    pub(crate) fn finish_letter(
        &mut self,
        now: Instant,
        offset: u64,
        written: Result<(), String>,
    ) -> Option<Note> {
        self.letters_in_flight = self.letters_in_flight.checked_sub(1)?;
        let unhandled = self.window.get(offset)?;
        if let Err(cause) = written {
            unhandled.failed_letters = unhandled.failed_letters.saturating_add(1);
            let at = now + retry_delay(unhandled.failed_letters);
            self.window.letter_at(Some(at), offset);
            return Some(Note::NoLetter { offset, cause });
        }
        self.ledger.put(&unhandled.message, Record::SetAside);
        self.window.mark_set_aside(offset);
        self.window.finish(offset);
        Some(Note::SetAside { offset })
    }
}
