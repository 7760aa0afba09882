//! One connection: subscribing, finding the stored offset, and answering the broker's handovers.
//!
//! The broker begins to send from the offset of *any* answer that it reads while the subscription is active, even one that
//! was meant for an earlier standby. So no answer names an offset after an unhandled message, and chunks are dropped only
//! when a standby begins. What is in the inbox thus never begins after the first unhandled message.

use std::time::{Duration, Instant};

use weir_broker::stream::{Command, Position};

use super::{
    action::Step,
    inbox::{ChunkLimits, Inbox},
    lookout::Lookout,
};

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(100);
/// A node that is behind for this many looks is left for another.
const MAX_LOOKS: u32 = 10;

pub(super) struct Session {
    pub opened_at: Instant,
    pub inbox: Inbox,
    pub lookout: Lookout,
    is_subscribed: bool,
    is_active: bool,
    /// The broker's updates that are yet to be answered.
    unanswered: Vec<u32>,
    /// No unhandled message lies before this.
    resume_at: u64,
    search: Search,
    looks: u32,
}

/// For the stored offset.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    Due(Instant),
    Asked,
    /// A handover has come since the question, so another member may have stored after the answer.
    Outdated,
    Found(Position),
}

impl Session {
    /// It is active from the start, as a plain subscription is made only once the stored offset is known.
    pub(super) fn plain(now: Instant, chunks: ChunkLimits) -> Self {
        Self {
            opened_at: now,
            inbox: Inbox::new(chunks),
            lookout: Lookout::new(now),
            is_subscribed: false,
            is_active: true,
            unanswered: Vec::new(),
            resume_at: 0,
            search: Search::Due(now),
            looks: 0,
        }
    }

    /// It joins at once, and the broker says when it is active.
    pub(super) fn single_active(step: &mut Step, chunks: ChunkLimits) -> Self {
        step.send(Command::Subscribe { from: 0 });
        Self { is_subscribed: true, is_active: false, ..Self::plain(step.now, chunks) }
    }

    pub(super) fn note_update(&mut self, now: Instant, id: u32, is_active: bool) {
        self.unanswered.push(id);
        if !is_active {
            self.inbox.clear();
        }
        let is_asking = matches!(self.search, Search::Asked | Search::Outdated);
        self.search = if is_asking { Search::Outdated } else { Search::Due(now) };
        (self.is_active, self.looks) = (is_active, 0);
    }

    pub(super) fn note_position(&mut self, now: Instant, position: Position) {
        self.search = if self.search == Search::Asked { Search::Found(position) } else { Search::Due(now) };
    }

    pub(super) fn note_turn_over(&mut self, resume_at: u64) {
        self.resume_at = resume_at;
    }

    /// While there is no turn. Once the subscription is active, it gives what the broker says of the stored offset.
    pub(super) fn advance(&mut self, step: &mut Step) -> Option<Position> {
        if !self.is_active {
            self.answer(step);
            return None;
        }
        match self.search {
            Search::Found(position) => {
                (self.search, self.looks) = (Search::Due(step.now + ASK_AGAIN_AFTER), self.looks + 1);
                return Some(position);
            }
            Search::Due(at) if step.has_reached(at) => {
                step.send(Command::Locate);
                self.search = Search::Asked;
            }
            Search::Due(_) | Search::Asked | Search::Outdated => {}
        }
        None
    }

    pub(super) fn is_node_behind(&self) -> bool {
        self.looks >= MAX_LOOKS
    }

    pub(super) fn begin(&mut self, step: &mut Step, from: u64) {
        self.resume_at = from;
        self.answer(step);
        if !self.is_subscribed {
            step.send(Command::Subscribe { from });
            self.is_subscribed = true;
        }
    }

    fn answer(&mut self, step: &mut Step) {
        for id in self.unanswered.drain(..) {
            step.send(Command::Answer { id, from: self.resume_at });
        }
    }
}
