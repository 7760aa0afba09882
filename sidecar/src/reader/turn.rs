//! A turn at a partition: from finding the stored offset to letting go, or losing the connection.

use std::time::{Duration, Instant};

use weir_broker::stream::Command;
use weir_shared::sidecar::dialogue::Reply;

use super::{
    action::{Action, Asker, Step},
    guest::Guest,
    inbox::Inbox,
    storing::{self, Storing},
};
use crate::{
    decode::{chunk::Message, request::Post},
    note::Note,
    outcome::Outcome,
    schedule::Scheduler,
};

/// How long the last store may take, after the last request.
const LAST_STORE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Turn {
    began_from: u64,
    /// The next message to take from the inbox lies here, or later.
    next: u64,
    /// Where the name has no offset, the one before the first message. It is stored at once, so that a program with its
    /// own client that takes over skips no backlog, and so that the controller sees it vanish if retention passes it.
    start: Option<u64>,
    storing: Storing,
    /// When it met what it cannot read.
    blocked_at: Option<Instant>,
    guest: Option<Guest>,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Delivering,
    /// It sends nothing new. Without a deadline, each request in flight has its full time.
    Draining {
        deadline: Option<Instant>,
    },
    Storing {
        deadline: Instant,
    },
}

impl Turn {
    pub(super) fn new(now: Instant, from: u64, stored: Option<u64>) -> Self {
        let storing = Storing::new(now, stored);
        Self {
            began_from: from,
            next: from,
            start: None,
            storing,
            blocked_at: None,
            guest: None,
            phase: Phase::Delivering,
        }
    }

    pub(super) fn is_delivering(&self) -> bool {
        self.phase == Phase::Delivering
    }

    pub(super) fn blocked_at(&self) -> Option<Instant> {
        self.blocked_at
    }

    /// Whether the message at this offset has been taken from the inbox, or lies before the turn.
    pub(super) fn has_read(&self, offset: u64) -> bool {
        offset < self.next
    }

    pub(super) fn stored(&self) -> Option<u64> {
        self.storing.stored()
    }

    pub(super) fn redrive(&mut self, step: &mut Step, scheduler: &Scheduler, asker: Asker, message: Message) {
        if self.guest.is_some() {
            return step
                .act(Action::Reply(asker, Reply::Pending("another letter to be answered".to_owned())));
        }
        self.guest = Some(Guest::new(asker, Post { key: scheduler.key_of(&message), message, attempt: 1 }));
    }

    pub(super) fn finish_redrive(&mut self, step: &mut Step, outcome: Option<Outcome>) {
        if let Some(guest) = self.guest.take() {
            guest.finish(step, outcome);
        }
    }

    /// No unhandled message lies before this.
    pub(super) fn resume_at(&self, scheduler: &Scheduler) -> u64 {
        scheduler.handled_through().map_or(self.began_from, |offset| offset + 1)
    }

    fn to_store(&self, scheduler: &Scheduler) -> Option<u64> {
        scheduler.handled_through().or(self.start)
    }

    /// The first deadline stays.
    pub(super) fn end(&mut self, deadline: Option<Instant>) {
        if matches!(self.phase, Phase::Delivering | Phase::Draining { deadline: None }) {
            self.phase = Phase::Draining { deadline };
        }
    }

    pub(super) fn note_stored(
        &mut self,
        now: Instant,
        stored: Option<u64>,
        scheduler: &mut Scheduler,
    ) -> Option<Note> {
        let handled = self.to_store(scheduler);
        if let Some(offset) = stored.min(handled) {
            scheduler.note_resume_at(offset + 1);
        }
        self.storing.note_answer(now, stored, handled)
    }

    /// Tells whether the turn is over. There is no inbox once the connection has gone.
    pub(super) fn advance(
        &mut self,
        step: &mut Step,
        scheduler: &mut Scheduler,
        inbox: Option<&mut Inbox>,
    ) -> bool {
        let is_connected = inbox.is_some();
        if let (Phase::Delivering, Some(inbox)) = (self.phase, inbox) {
            self.read(step, scheduler, inbox);
            self.send(step, scheduler);
        }
        if let Phase::Draining { deadline } = self.phase {
            self.drain(step, scheduler, deadline);
        }
        let handled = self.to_store(scheduler);
        let interval = match self.phase {
            Phase::Storing { deadline }
                if !is_connected || self.storing.has(handled) || step.has_reached(deadline) =>
            {
                if is_connected {
                    step.log(Note::Ended { stored: self.storing.stored() });
                }
                return true;
            }
            Phase::Storing { .. } => storing::LAST_INTERVAL,
            Phase::Delivering | Phase::Draining { .. } => storing::INTERVAL,
        };
        if is_connected {
            self.storing.advance(step, handled, scheduler.last_letter(), interval);
        }
        false
    }

    fn read(&mut self, step: &mut Step, scheduler: &mut Scheduler, inbox: &mut Inbox) {
        while self.blocked_at.is_none() && scheduler.has_room() {
            match inbox.next(self.next) {
                Ok(Some(message)) => {
                    if self.next == 0 && self.storing.stored().is_none() {
                        // The Java client takes a stored 0 for none.
                        self.start = message.offset.checked_sub(1).filter(|offset| *offset > 0);
                    }
                    self.next = message.offset + 1;
                    step.log(scheduler.push(message));
                }
                Ok(None) => break,
                Err(unreadable) => {
                    self.blocked_at = Some(step.now);
                    step.log(Note::Unreadable(unreadable));
                }
            }
        }
        if self.blocked_at.is_none()
            && let Some(chunks) = inbox.grant()
        {
            step.send(Command::Credit(chunks));
        }
    }

    fn send(&mut self, step: &mut Step, scheduler: &mut Scheduler) {
        while scheduler.next_letter_at(step.now).is_some_and(|at| step.has_reached(at))
            && let Some(letter) = scheduler.next_letter()
        {
            step.act(Action::Write(letter));
        }
        if let Some(guest) = self.guest.as_mut().filter(|_| scheduler.in_flight() == 0) {
            guest.send(step);
        }
        if self.guest.is_some() || self.storing.is_overdue(step.now) {
            return;
        }
        while scheduler.next_at(step.now).is_some_and(|at| step.has_reached(at))
            && let Some(post) = scheduler.next(step.now)
        {
            step.act(Action::Post(post));
        }
    }

    fn drain(&mut self, step: &mut Step, scheduler: &Scheduler, deadline: Option<Instant>) {
        if self.guest.as_ref().is_some_and(|guest| !guest.is_sent()) {
            self.finish_redrive(step, None);
        }
        let count = scheduler.in_flight() + scheduler.letters_in_flight() + usize::from(self.guest.is_some());
        if count > 0 {
            if !deadline.is_some_and(|deadline| step.has_reached(deadline)) {
                return;
            }
            step.act(Action::Abandon);
            step.log(Note::Abandoned { count });
            self.finish_redrive(step, None);
        }
        self.phase = Phase::Storing { deadline: step.now + LAST_STORE_TIMEOUT };
    }
}
