//! Follows one consumer name on one partition from poll to poll: its lag, and whether it is stuck.
//!
//! Each poll gives the stored offset and the stream's extent, which are cheap. A peek at the chunk after the stored
//! offset is dear, and its result holds for as long as those two stand still. Time is judged only at a poll, so a broker
//! that cannot be asked makes nothing stuck.
//!
//! ```text
//! observe ─► choose_peeks ───────► note_peek ─► judge ───────► measure    at a poll
//! observe ─► choose_proof_peeks ─► note_peek ─► judge_proof ─► measure    between the polls, for a release
//! ```

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{
    offsets::{Backlog, Measure, Offsets, Reader, Watch},
    proof::Proof,
};

/// A slow handover looks the same as a partition that the broker has left without an active reader.
const POLLS_BEFORE_NUDGE: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub stored: Option<u64>,
    /// Where the first chunk and the last committed one begin, unless the stream is empty.
    pub extent: Option<(u64, u64)>,
}

/// The first chunk of messages that reaches the offset that was peeked at.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub first: u64,
    pub last: u64,
    pub written_at: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct Track {
    position: Position,
    measure: Measure,
    /// The last offset of the chunk that holds the first unhandled message.
    chunk_end: u64,
    peeked_at: Option<Timestamp>,
    /// How many more peeks this position needs. A replica can trail its leader, so finding nothing takes two.
    peeks_due: u8,
    /// No unhandled message lies before this offset. It outlives a stored offset that the broker deletes.
    unhandled_from: Option<u64>,
    reader: Reader,
    /// The stored offset before this poll, if it has moved.
    moved_from: Option<Option<u64>>,
    /// When a move was seen that counts as an advance if its reader is still there at the next poll.
    moved_at: Option<Timestamp>,
    waiting_since: Option<Timestamp>,
    unread_since: Option<Timestamp>,
    polls_with_standbys: u32,
    proof: Option<Proof>,
}

/// What a poll has found that calls for more than a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    /// A stuck partition's offset moved as its reader stopped. Some clients store the message in flight.
    MovedAtStop { from: Option<u64>, to: u64 },
    /// Joining the group with this many subscriptions makes the broker choose another member.
    Nudge { subscriptions: usize },
}

impl Track {
    pub fn observe(&mut self, position: Position) {
        let before = std::mem::replace(&mut self.position, position);
        if position.stored != before.stored {
            self.moved_from = self.moved_from.or(Some(before.stored)).filter(|_| position.stored.is_some());
            self.unhandled_from =
                position.stored.map(|stored| stored.saturating_add(1)).or(self.unhandled_from);
        }
        let first = |position: Position| position.extent.map(|(first, _)| first);
        let is_waiting = matches!(self.measure.backlog, Backlog::Waiting { .. });
        let holds = position == before
            || (is_waiting && position.stored == before.stored && first(position) == first(before));
        if position.extent.is_none() {
            (self.measure.backlog, self.peeks_due, self.unhandled_from) = (Backlog::Empty, 0, None);
        } else if !holds {
            self.peeks_due = 2;
        }
    }

    /// A peek after an offset that lies beyond the end finds nothing, just as one after the last message does. A peek at
    /// the offset itself tells them apart.
    fn peek_offset(&self) -> u64 {
        match self.position {
            Position { stored: Some(stored), extent: Some((_, committed)) } if stored >= committed => stored,
            Position { stored, .. } => stored.map_or(0, |stored| stored + 1),
        }
    }

    pub fn note_peek(&mut self, chunk: Option<Chunk>, now: Timestamp) {
        let (Position { stored, extent }, was_lost) = (self.position, self.has_gap());
        let (next, committed) =
            (stored.map_or(0, |it| it.saturating_add(1)), extent.map_or(0, |(_, committed)| committed));
        let clear_until;
        (self.measure.backlog, clear_until) = match chunk {
            Some(Chunk { first, last, written_at }) if last >= next => {
                (self.chunk_end, self.peeks_due) = (last, 0);
                (Backlog::Waiting { first: first.max(next), count: 0, written_at }, first.max(next))
            }
            None if stored > Some(committed) => (Backlog::BeyondTheEnd, next),
            _ => (Backlog::Empty, committed.saturating_add(1)),
        };
        (self.peeked_at, self.peeks_due) = (Some(now), self.peeks_due.saturating_sub(1));
        if !was_lost {
            self.unhandled_from = self.unhandled_from.map(|_| clear_until);
        }
    }

    fn has_gap(&self) -> bool {
        self.position.extent.zip(self.unhandled_from).is_some_and(|((first, _), from)| first > from)
    }

    /// The partition could not be asked, or is held, so no time that has passed counts.
    pub fn interrupt(&mut self) {
        (self.waiting_since, self.unread_since, self.polls_with_standbys) = (None, None, 0);
    }

    /// Whether its reader has yet to be proved for good.
    pub fn awaits_proof(&self, index: usize, watch: &Watch) -> bool {
        let tenure = watch.tenures.get(index).copied().flatten();
        tenure.is_some() && self.proof.and_then(|proof| proof.verdict(false)) != tenure
    }

    /// Ends a look between two polls. All that counts polls, or time, is left to the next.
    pub fn judge_proof(&mut self, index: usize, watch: &Watch, now: Timestamp) {
        self.measure_backlog(u32::try_from(index).is_ok_and(|index| watch.had_offsets.contains(&index)));
        self.follow_tenure(index, watch, now);
    }

    /// Ends a poll of the partition at `index`.
    pub fn judge(&mut self, index: usize, watch: &Watch, now: Timestamp) -> Option<Finding> {
        let reader = watch.readers.get(index).copied().unwrap_or_default();
        self.judge_proof(index, watch, now);
        self.bound_wait_by_age();
        let moved_at_stop = self.follow_moves(reader, now);

        let is_waiting =
            self.measure.backlog.count() > Some(watch.progress.tolerance) && reader != Reader::Held;
        let is_unread = matches!(reader, Reader::Absent | Reader::Standbys(_));
        self.waiting_since = is_waiting.then(|| self.waiting_since.unwrap_or(now));
        self.unread_since = is_unread.then(|| self.unread_since.unwrap_or(now));
        let has_lasted = |since: Option<Timestamp>| {
            since.is_some_and(|it| now.duration_since(it) >= watch.progress.stuck_after)
        };
        // A move that is yet to be judged ends no stuck spell, and lets none begin.
        self.measure.is_stuck =
            has_lasted(self.waiting_since) && (self.measure.is_stuck || self.moved_at.is_none());
        self.measure.is_unread = has_lasted(self.unread_since);
        self.measure.is_near_retention = self.is_near_retention(watch, now);
        self.nudge(index, reader).or(moved_at_stop)
    }

    fn measure_backlog(&mut self, had_offset: bool) {
        let (first_kept, committed) = self.position.extent.unwrap_or_default();
        // While the first offset is kept, retention has deleted nothing. An offset that is gone then went with the stream.
        let was_deleted =
            self.position.stored.is_none() && first_kept > 0 && (had_offset || self.measure.has_had_offset);
        self.measure.is_lost = self.has_gap() || (was_deleted && self.unhandled_from.is_none());
        self.measure.has_had_offset = self.position.stored.is_some() || was_deleted;
        (self.measure.stored, self.measure.first_kept) = (self.position.stored, first_kept);
        if let Backlog::Waiting { first, count, .. } = &mut self.measure.backlog
            && self.peeks_due == 0
        {
            *count = committed.max(self.chunk_end).saturating_sub(*first).saturating_add(1);
        }
    }

    /// The moves around a change of reader are no advance. Still, what is left after one has waited only since it came.
    fn bound_wait_by_age(&mut self) {
        if let Backlog::Waiting { written_at, .. } = self.measure.backlog
            && self.moved_from.is_some()
            && !self.measure.is_stuck
        {
            self.waiting_since = self.waiting_since.map(|since| since.max(written_at));
        }
    }

    /// A move is an advance only if one reader was there at the polls before and after it.
    fn follow_moves(&mut self, reader: Reader, now: Timestamp) -> Option<Finding> {
        let is_steady = std::mem::replace(&mut self.reader, reader) == reader && reader != Reader::Stopping;
        if let Some(moved_at) = self.moved_at.take().filter(|_| is_steady) {
            self.waiting_since = self.waiting_since.map(|since| since.max(moved_at));
        }
        let (from, to) = self.moved_from.take().zip(self.position.stored)?;
        self.moved_at = is_steady.then_some(now);
        // A successor that has already subscribed may have moved it, but hardly by just one message.
        let is_the_stops =
            !matches!(reader, Reader::Since(_)) || from.and_then(|from| from.checked_add(1)) == Some(to);
        // A move back, as for a replay, loses no message.
        let may_skip = is_the_stops && from < Some(to);
        (self.measure.is_stuck && !is_steady && may_skip).then_some(Finding::MovedAtStop { from, to })
    }

    fn follow_tenure(&mut self, index: usize, watch: &Watch, now: Timestamp) {
        let tenure = watch.tenures.get(index).copied().flatten();
        self.proof = tenure.map(|tenure| Proof::follow(self.proof, tenure, self.position.stored, now));
        // Until this position has had a peek, the backlog is that of an earlier one.
        let is_caught_up = self.peeks_due < 2 && self.measure.backlog.is_within(watch.progress.tolerance);
        self.measure.proven = self.proof.and_then(|proof| proof.verdict(is_caught_up));
    }

    /// By size, all that the broker shows is where the message stands among the offsets that are kept.
    fn is_near_retention(&self, watch: &Watch, now: Timestamp) -> bool {
        let (Backlog::Waiting { first, count, written_at }, Some((first_kept, committed))) =
            (self.measure.backlog, self.position.extent)
        else {
            return false;
        };
        let three_quarters =
            |age: u64| SignedDuration::from_secs(i64::try_from(age / 4 * 3).unwrap_or(i64::MAX));
        let by_age = watch
            .retention
            .max_age
            .is_some_and(|age| now.duration_since(written_at) >= three_quarters(age.seconds()));
        let is_full = watch.retention.max_length_bytes.is_some() && first_kept > 0;
        let by_size = is_full && first.saturating_sub(first_kept) < committed.saturating_sub(first_kept) / 4;
        count > watch.progress.tolerance && (by_age || by_size)
    }

    /// The broker activates member number `index % members`. Tries come after 2, 4, 8 and so on polls.
    fn nudge(&mut self, index: usize, reader: Reader) -> Option<Finding> {
        let Reader::Standbys(members @ 1..) = reader else {
            self.polls_with_standbys = 0;
            return None;
        };
        self.polls_with_standbys = self.polls_with_standbys.saturating_add(1);
        let is_due =
            self.polls_with_standbys >= POLLS_BEFORE_NUDGE && self.polls_with_standbys.is_power_of_two();
        let subscriptions = (1..=16).find(|more| index % (members + more) != index % members).unwrap_or(1);
        is_due.then_some(Finding::Nudge { subscriptions })
    }

    pub fn measure(&self) -> Measure {
        Measure { is_stuck: self.measure.is_stuck && self.waiting_since.is_some(), ..self.measure }
    }
}

/// Ends the wait of each held partition, in its track and in the last poll's figures. A hold can be over before the
/// next poll, and the partition would then be stuck again at once, even on a message that a reset has just skipped.
pub fn interrupt_held(tracks: &mut [Track], offsets: &mut Offsets, watch: &Watch) {
    for (index, _) in watch.readers.iter().enumerate().filter(|(_, reader)| **reader == Reader::Held) {
        if let Some(track) = tracks.get_mut(index) {
            track.interrupt();
        }
        if let Offsets::Taken(measures) = offsets
            && let Some(Ok(measure)) = Arc::make_mut(measures).get_mut(index)
        {
            measure.is_stuck = false;
        }
    }
}

/// Up to `budget` partitions to peek at, each with its offset; those that have waited longest first.
pub fn choose_peeks(tracks: &[Track], budget: usize) -> Vec<(usize, u64)> {
    choose(tracks, budget, |_, track| track.peeks_due > 0)
}

/// The same between two polls. A second peek is left to the next poll, to give a trailing replica its time.
pub fn choose_proof_peeks(tracks: &[Track], watch: &Watch, budget: usize) -> Vec<(usize, u64)> {
    choose(tracks, budget, |index, track| track.peeks_due > 1 && track.awaits_proof(index, watch))
}

fn choose(tracks: &[Track], budget: usize, is_due: impl Fn(usize, &Track) -> bool) -> Vec<(usize, u64)> {
    let mut due = Vec::from_iter(tracks.iter().enumerate().filter(|(index, track)| is_due(*index, track)));
    due.sort_by_key(|(_, track)| track.peeked_at);
    due.into_iter().take(budget).map(|(index, track)| (index, track.peek_offset())).collect()
}
