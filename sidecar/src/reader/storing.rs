//! When to store the offset. The broker does not answer a store, so each is read back.

use std::time::{Duration, Instant};

use weir_broker::stream::Command;

use super::action::Step;
use crate::note::Note;

pub(super) const INTERVAL: Duration = Duration::from_secs(1);
/// Between the tries of the last store before a partition is let go.
pub(super) const LAST_INTERVAL: Duration = Duration::from_millis(50);
/// At rest the offset is only read, as a member that has gone may have moved it back, or the leader may be out of reach.
const CHECK_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Storing {
    /// What the broker last said it has.
    stored: Option<u64>,
    began_at: Instant,
    asked_at: Option<Instant>,
    is_asking: bool,
    /// The last offset sent, and since when none has been read back as it was sent.
    unconfirmed: Option<(u64, Instant)>,
}

impl Storing {
    pub(super) fn new(now: Instant, stored: Option<u64>) -> Self {
        Self { stored, began_at: now, asked_at: None, is_asking: false, unconfirmed: None }
    }

    pub(super) fn stored(&self) -> Option<u64> {
        self.stored
    }

    /// Whether the broker has this offset, if there is one, and owes no answer.
    pub(super) fn has(&self, handled: Option<u64>) -> bool {
        !self.is_asking && (handled.is_none() || handled == self.stored)
    }

    /// Whether the last store is still unconfirmed when the next is due. Nothing more is sent then, or a kill would
    /// repeat ever more.
    pub(super) fn is_overdue(&self, now: Instant) -> bool {
        self.unconfirmed.is_some_and(|(_, since)| now >= since + INTERVAL)
    }

    /// Stores `handled` if that has moved, at most once in `interval`. A letter that it passes is told of first.
    pub(super) fn advance(
        &mut self,
        step: &mut Step,
        handled: Option<u64>,
        last_letter: Option<u64>,
        interval: Duration,
    ) {
        let moved = handled.filter(|offset| self.stored != Some(*offset));
        let due_at = match moved {
            Some(_) => self.asked_at.map_or(step.now, |at| at + interval),
            None => self.asked_at.unwrap_or(self.began_at) + CHECK_INTERVAL,
        };
        if self.is_asking || !step.has_reached(due_at) {
            return;
        }
        self.unconfirmed =
            moved.map(|offset| (offset, self.unconfirmed.map_or(step.now, |(_, since)| since)));
        last_letter
            .filter(|it| Some(*it) > self.stored)
            .into_iter()
            .for_each(|it| step.send(Command::StoreLastLetter(it)));
        moved.into_iter().for_each(|offset| step.send(Command::Store(offset)));
        step.send(Command::ReadBack);
        (self.asked_at, self.is_asking) = (Some(step.now), true);
    }

    pub(super) fn note_answer(
        &mut self,
        now: Instant,
        stored: Option<u64>,
        handled: Option<u64>,
    ) -> Option<Note> {
        (self.stored, self.is_asking) = (stored, false);
        self.unconfirmed.take_if(|(sent, _)| stored == Some(*sent) || stored == handled);
        let (offset, _) = self.unconfirmed?;
        self.is_overdue(now).then_some(Note::NotStored { offset })
    }
}
