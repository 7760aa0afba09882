//! For how long a partition's stored offset has stood still while messages wait, and for how long nobody has read it.
//!
//! Time is judged only at a poll, and does not count while the broker cannot be asked.

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::Progress;

use super::{
    target::Reader,
    view::{BEHIND_AFTER, Backlog, Pace},
};
use crate::driver::after;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Move {
    pub from: Option<u64>,
    pub to: u64,
    /// An OffsetReset may have made it.
    pub may_be_reset: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Motion {
    reader: Reader,
    /// A move that counts only if its reader is still there at the next poll: when it was seen, and if it is an advance.
    unconfirmed: Option<(Timestamp, bool)>,
    waiting_since: Option<Timestamp>,
    waited: SignedDuration,
    unread_since: Option<Timestamp>,
    was_stuck: bool,
    pub advanced_at: Option<Timestamp>,
}

impl Motion {
    pub(super) fn still_since(since: Option<Timestamp>) -> Self {
        Self { waiting_since: since, ..Self::default() }
    }

    /// The partition is held, so its wait begins anew. A hold can be over before the next poll.
    pub(super) fn hold(&mut self) {
        (self.waiting_since, self.unread_since) = (None, None);
    }

    /// Leaves out a span in which the broker could not be asked.
    pub(super) fn skip(&mut self, span: SignedDuration) {
        self.waiting_since = self.waiting_since.map(|since| after(since, span));
        self.unread_since = self.unread_since.map(|since| after(since, span));
    }

    /// Takes in a poll, with the move since the last one. Gives that move if a stuck partition's reader made it as it
    /// stopped: some clients store the message in flight.
    pub(super) fn follow(
        &mut self,
        moved: Option<Move>,
        backlog: Backlog,
        reader: Reader,
        progress: Progress,
        now: Timestamp,
    ) -> Option<Move> {
        let is_steady = std::mem::replace(&mut self.reader, reader) == reader && reader != Reader::Stopping;
        if let Some((seen_at, is_advance)) = self.unconfirmed.take().filter(|_| is_steady) {
            self.wait_from(seen_at);
            if is_advance {
                self.advanced_at = Some(seen_at);
            }
        }
        if let Some(moved) = moved {
            // The moves around a change of reader do not count. Still, what is left after one has waited only since it
            // was written.
            if let Some(oldest) = backlog.oldest().filter(|_| !self.was_stuck) {
                self.wait_from(oldest);
            }
            let is_advance = moved.from < Some(moved.to) && !moved.may_be_reset;
            self.unconfirmed = is_steady.then_some((now, is_advance));
        }
        let at_stop = moved.filter(|moved| self.was_stuck && !is_steady && may_skip(*moved, reader));

        let is_waiting = backlog.exceeds(progress.tolerance) && reader != Reader::Held;
        let is_unread = matches!(reader, Reader::Absent | Reader::Standbys(_));
        self.waiting_since = is_waiting.then(|| self.waiting_since.unwrap_or(now));
        self.unread_since = is_unread.then(|| self.unread_since.unwrap_or(now));
        let waited = self.waiting_since.map_or(SignedDuration::ZERO, |since| now.duration_since(since));
        // While a move is unconfirmed, the wait neither ends nor grows.
        self.waited = if self.unconfirmed.is_some() { waited.min(self.waited) } else { waited };
        self.was_stuck = is_waiting && self.waited >= progress.stuck_after;
        at_stop
    }

    fn wait_from(&mut self, moment: Timestamp) {
        self.waiting_since = self.waiting_since.map(|since| since.max(moment));
    }

    /// Nothing, unless the offset has stood still for long enough to tell of.
    pub(super) fn standstill(&self, is_behind: bool) -> Option<Pace> {
        let since = self.waiting_since?;
        if self.was_stuck {
            Some(Pace::Stuck(since))
        } else {
            (is_behind && self.waited >= BEHIND_AFTER).then_some(Pace::NotMoving(since))
        }
    }

    pub(super) fn is_unread(&self, progress: Progress, now: Timestamp) -> bool {
        self.unread_since.is_some_and(|since| now.duration_since(since) >= progress.stuck_after)
    }
}

fn may_skip(Move { from, to, .. }: Move, reader: Reader) -> bool {
    // A successor that has already subscribed may have moved it, but hardly by just one message.
    let is_the_stops =
        !matches!(reader, Reader::Since(_)) || from.and_then(|from| from.checked_add(1)) == Some(to);
    // A move back, as for a replay, loses no message.
    is_the_stops && from < Some(to)
}
