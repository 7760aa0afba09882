//! Follows one consumer name on one partition from poll to poll.
//!
//! ```text
//! observe ─► next_peek ─► note_peek ─► judge ─► figures
//!    └─────────┴─ on a refusal, the next node; after the last ─► fail
//! ```

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    consumer::LossCause,
    partition::{Chunk, Extent, Refusal},
};

use super::{
    backlog::Count,
    memory::Memory,
    motion::{Motion, Move},
    proof::{Mark, Proof},
    target::{Reader, Watch},
    trend::Trend,
    view::{Backlog, Cause, Figures, Loss, Measure, Origin, Pace, is_near_age},
};
use crate::{broker::seek::Position, driver::after};

/// A slow handover looks the same as a partition that the broker has left without an active reader.
const POLLS_BEFORE_NUDGE: u32 = 2;
/// A replica may trail for a moment, which is not worth a store.
const POLLS_BEFORE_RECHECK: u32 = 2;

/// What one node says of one name on one partition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    pub position: Position,
    /// Where Weir last put the offset. It is asked for only until the program has stored, and after a reset.
    pub placed: Option<u64>,
    /// The offset of the last message that a sidecar has set aside.
    pub last_letter: Option<u64>,
}

/// What a poll has found that calls for more than a figure.
#[derive(Default)]
pub(super) struct Findings {
    pub moved_at_stop: Option<Move>,
    pub rewound: Option<Move>,
    pub needs_nudge: bool,
}

pub(super) struct Track {
    /// The partition's position among the partitions.
    index: u32,
    pub stream: String,
    memory: Memory,
    /// The latest that was believed.
    reading: Option<Reading>,
    /// Whether the one before it had the same offset, and the same extent.
    is_still: bool,
    is_at_rest: bool,
    /// When the poll began that last believed a reading, that last asked for its offset, and that last peeked.
    observed_at: Option<Timestamp>,
    pub asked_at: Option<Timestamp>,
    pub peeked_at: Option<Timestamp>,
    count: Count,
    /// Whether the name has had an offset here, so that what retention drops unhandled is a loss.
    has_had_offset: bool,
    first_message: Option<u64>,
    loss: Option<Loss>,
    /// The moves since the last full poll, as one.
    moved: Option<Move>,
    rewound: Option<Move>,
    /// When an OffsetReset last held the partition.
    reset_until: Option<Timestamp>,
    motion: Motion,
    trend: Trend,
    proof: Option<Proof>,
    /// When the last dead letter was first seen.
    letter_seen_at: Option<Timestamp>,
    polls_with_standbys: u32,
    measure: Option<Measure>,
    /// When the measure was last known to be true, or else when the track began.
    confirmed_at: Timestamp,
    failure: Option<Failure>,
}

/// Polls that have failed one after another.
struct Failure {
    since: Timestamp,
    polls: u32,
    cause: Option<Cause>,
}

impl Track {
    pub(super) fn new(index: u32, stream: String, watch: &Watch, now: Timestamp) -> Self {
        Self {
            index,
            stream,
            memory: Memory::new(watch.had_offsets.contains(&index)),
            reading: None,
            is_still: false,
            is_at_rest: false,
            observed_at: None,
            asked_at: None,
            peeked_at: None,
            count: Count::default(),
            has_had_offset: false,
            first_message: None,
            loss: None,
            moved: None,
            rewound: None,
            reset_until: None,
            motion: Motion::default(),
            trend: Trend::default(),
            proof: None,
            letter_seen_at: None,
            polls_with_standbys: 0,
            measure: None,
            confirmed_at: now,
            failure: None,
        }
    }

    /// Takes in a new plan. Its holds may be over before the next poll.
    pub(super) fn note_watch(&mut self, watch: &Watch, now: Timestamp) {
        self.reset_until = match watch.under_reset.contains(&self.index) {
            true => Some(Timestamp::MAX),
            false => self.reset_until.map(|until| until.min(now)),
        };
        let proof_of = |active_reader| {
            self.proof.filter(|proof| proof.is_of(active_reader)).unwrap_or(Proof::begin(active_reader, now))
        };
        self.proof = watch.active_reader(self.index).map(proof_of);
        if watch.reader(self.index) == Reader::Held {
            self.motion.hold();
            self.trend = Trend::default();
            self.measure = self.measure.map(|measure| Measure {
                pace: Pace::Fine,
                is_unread: false,
                was_held: true,
                ..measure
            });
        }
    }

    pub(super) fn has_been_polled(&self) -> bool {
        self.reading.is_some() || self.failure.as_ref().is_some_and(|failure| failure.cause.is_some())
    }

    pub(super) fn last_chunk(&self) -> Option<u64> {
        Some(self.reading?.position.extent?.committed)
    }

    pub(super) fn has_been_judged(&self) -> bool {
        self.measure.is_some()
    }

    /// The reading that holds for as long as the stream's extent stays, as each store would add a chunk.
    pub(super) fn resting_reading(&self) -> Option<Reading> {
        self.reading.filter(|_| self.is_at_rest)
    }

    /// Takes in what a node has said in the poll that began at `began`, unless it must be wrong.
    pub(super) fn observe(
        &mut self,
        reading: Reading,
        watch: &Watch,
        began: Timestamp,
    ) -> Result<(), Refusal> {
        let had_offset = self.memory.has_offset();
        let Position { stored, extent } = reading.position;
        self.memory.admit(reading.position)?;
        if self
            .reading
            .is_some_and(|before| reading.last_letter.is_some() && before.last_letter != reading.last_letter)
        {
            self.letter_seen_at = Some(began);
        }
        let before = self.reading.replace(reading).map(|before| before.position);
        self.is_still = before.is_none_or(|before| before.stored == stored);
        self.is_at_rest = before.is_some_and(|before| before.extent == extent);
        match (before, stored) {
            (None, _) => self.begin(stored, had_offset, watch, began),
            (Some(before), Some(to)) if before.stored != stored => {
                self.note_move(before.stored, to, reading.placed)
            }
            // An offset that retention has deleted still tells what was handled.
            _ => {}
        }
        self.has_had_offset |= stored.is_some();
        self.observed_at = Some(began);

        let first_kept = reading.position.first_kept();
        if first_kept > self.count.unhandled_from() {
            if self.has_had_offset || ((watch.has_stored || watch.has_delivery) && self.count.has_begun()) {
                self.loss = Some(Loss { at: began, cause: LossCause::Retention });
            }
            self.count = Count::from(first_kept);
        }
        Ok(())
    }

    /// Carries on from what an earlier leader has put into status.
    fn begin(&mut self, stored: Option<u64>, had_offset: bool, watch: &Watch, now: Timestamp) {
        self.count = Count::from(stored.map_or(0, |stored| stored.saturating_add(1)));
        let standstill = watch.standstills.get(&self.index).filter(|(offset, _)| *offset == stored);
        self.motion = Motion::still_since(standstill.map(|(_, since)| *since));
        if had_offset && stored.is_none() {
            self.loss = Some(Loss { at: now, cause: LossCause::Retention });
        }
    }

    /// Whether an OffsetReset has held the partition since the last reading.
    pub(super) fn has_been_under_reset(&self) -> bool {
        self.reset_until.is_some() && self.reset_until >= self.observed_at
    }

    fn note_move(&mut self, from: Option<u64>, to: u64, placed: Option<u64>) {
        // The reader may have gone on from where the reset put it, but not back.
        let may_be_reset = self.has_been_under_reset() && placed <= Some(to);
        let this = Move { from, to, may_be_reset };
        if from > Some(to) && !may_be_reset {
            self.rewound = Some(this);
        }
        self.moved = Some(Move { from: self.moved.map_or(from, |earlier| earlier.from), ..this });
        self.count = Count::from(to.saturating_add(1));
    }

    /// Whether the backlog of the latest reading is known.
    pub(super) fn is_counted(&self) -> bool {
        self.backlog().is_some()
    }

    fn backlog(&self) -> Option<Backlog> {
        self.count.backlog(self.reading?.position)
    }

    /// Whether it takes the stream's first message to tell if the program has stored.
    fn seeks_first_message(&self, position: Position, watch: &Watch) -> bool {
        !watch.has_stored && self.first_message.is_none() && position.first_kept() == 0
    }

    pub(super) fn next_peek(&self, watch: &Watch) -> Option<u64> {
        let position = self.reading?.position;
        let offset = self.count.next_peek(position, watch.max_chunks_counted)?;
        if self.is_counted() {
            // An exact count is worth its peeks only behind an offset that stands still.
            self.is_still.then_some(offset)
        } else if self.seeks_first_message(position, watch) && !self.count.has_begun() {
            Some(0)
        } else {
            Some(offset)
        }
    }

    /// Takes what the peek at `offset` has found, on the node of the latest reading.
    pub(super) fn note_peek(
        &mut self,
        offset: u64,
        chunk: Option<Chunk>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        let Some(Reading { position, .. }) = self.reading else { return Ok(()) };
        if let Some(chunk) = chunk.filter(|_| self.seeks_first_message(position, watch)) {
            self.first_message = Some(chunk.first);
            if Some(offset) != self.count.next_peek(position, watch.max_chunks_counted)
                && Some(chunk.first) <= position.stored
            {
                return Ok(());
            }
        }
        self.count.note(chunk, position)
    }

    /// Ends a poll in which no node could confirm the partition.
    pub(super) fn fail(&mut self, cause: Option<Cause>, now: Timestamp) {
        let failure = self.failure.get_or_insert(Failure { since: now, polls: 0, cause: None });
        failure.polls = failure.polls.saturating_add(1);
        failure.cause = cause;
        self.polls_with_standbys = 0;
    }

    /// What to compare the majority's word with, if every node has kept saying that the stream has shrunk.
    pub(super) fn doubted_memory(&self) -> Option<Memory> {
        let has_lasted = self.failure.as_ref().is_some_and(|failure| failure.polls >= POLLS_BEFORE_RECHECK);
        (has_lasted && self.memory.has_shrunk()).then_some(self.memory)
    }

    /// The stream is another one, so nothing that is remembered holds.
    pub(super) fn begin_anew(&mut self, watch: &Watch, now: Timestamp) {
        *self = Self {
            memory: Memory::default(),
            loss: Some(Loss { at: now, cause: LossCause::Recreated }),
            reset_until: self.reset_until,
            proof: watch.active_reader(self.index).map(|active_reader| Proof::begin(active_reader, now)),
            measure: self.measure,
            confirmed_at: self.confirmed_at,
            failure: self.failure.take(),
            reading: Some(Reading { position: Position::default(), placed: None, last_letter: None }),
            ..Self::new(self.index, std::mem::take(&mut self.stream), watch, now)
        };
    }

    /// Whether its reader has yet to be proved for good.
    pub(super) fn awaits_proof(&self) -> bool {
        self.proof.is_some_and(|proof| !proof.has_risen())
    }

    /// Ends a look between two polls, which began at `began`. All that counts polls, or time, is left to the next.
    pub(super) fn judge_proof(&mut self, watch: &Watch, began: Timestamp) {
        let Some(reading) = self.reading else { return };
        let Position { stored, .. } = reading.position;
        let counted = self.backlog();
        if counted.is_some() {
            self.confirmed_at = began;
        }
        // Nothing new is known until it is counted, so a failure is not over before that.
        if let Some(failure) = self.failure.take_if(|_| counted.is_some()) {
            self.motion.skip(began.duration_since(failure.since).max(SignedDuration::ZERO));
        }
        if let Some(proof) = &mut self.proof {
            proof.note(Mark { stored, last_letter: reading.last_letter }, began);
        }
        // Until a peek is spared for it, the backlog is that of an earlier reading.
        let Some(backlog) = counted.or(self.measure.map(|measure| measure.backlog)) else { return };
        let is_caught_up = counted.is_some_and(|backlog| backlog.is_within(watch.progress.tolerance));
        // A pod that rejects everything catches up too. So a message must have been handled since, and a poll passed.
        let is_past_letter = self.is_still && reading.last_letter < stored;
        let is_its_own = self.proof.zip(self.letter_seen_at).is_some_and(|(proof, at)| proof.answers_for(at));
        let has_letter = is_its_own && !is_past_letter;
        self.measure = Some(Measure {
            stored,
            first_kept: reading.position.first_kept(),
            backlog,
            loss: self.loss,
            origin: if watch.has_stored { Origin::Program } else { self.origin(reading, counted) },
            proven: self.proof.and_then(|proof| proof.verdict(is_caught_up && !has_letter)),
            has_letter,
            has_risen: self.proof.is_some_and(Proof::has_risen),
            ..self.measure.unwrap_or_default()
        });
    }

    fn origin(&self, Reading { position, placed, .. }: Reading, counted: Option<Backlog>) -> Origin {
        let first_message = if position.first_kept() > 0 { Some(0) } else { self.first_message };
        // A reset stores its witness first, so for a moment the old offset looks like the program's.
        let is_placed = position.stored == placed || self.reset_until >= self.observed_at;
        match first_message {
            Some(first) if position.stored >= Some(first) && !is_placed => Origin::Program,
            None if counted == Some(Backlog::Empty) => Origin::NeverHeldAMessage,
            _ => Origin::NotTheProgram,
        }
    }

    /// Ends a full poll, which began at `began`.
    pub(super) fn judge(&mut self, watch: &Watch, began: Timestamp, now: Timestamp) -> Findings {
        self.judge_proof(watch, began);
        let Some(measure) = self.measure.filter(|_| self.failure.is_none()) else {
            return Findings::default();
        };
        let (progress, reader, backlog) = (watch.progress, watch.reader(self.index), measure.backlog);
        let moved = self.moved.take();
        let moved_at_stop = self.motion.follow(moved, backlog, reader, progress, now);
        match backlog.oldest().filter(|_| backlog.exceeds(progress.tolerance) && reader != Reader::Held) {
            None => self.trend = Trend::default(),
            Some(oldest) if moved.is_some() && self.is_counted() => {
                self.trend.note(now.duration_since(oldest), progress.stuck_after, now);
            }
            Some(_) => {}
        }
        let is_behind = backlog.is_behind(progress.tolerance, now);
        let is_falling_behind = is_behind && self.trend.has_grown_for(progress.stuck_after);
        let moving = if is_falling_behind { Pace::FallingBehind } else { Pace::Fine };
        self.measure = Some(Measure {
            pace: self.motion.standstill(is_behind).unwrap_or(moving),
            advanced_at: self.motion.advanced_at,
            is_unread: self.motion.is_unread(progress, now),
            was_held: reader == Reader::Held,
            is_near_retention: self.is_near_retention(backlog, watch, now),
            ..measure
        });
        Findings { moved_at_stop, rewound: self.rewound.take(), needs_nudge: self.needs_nudge(reader) }
    }

    /// By size, all that the broker shows is where the message stands among the offsets that are kept.
    fn is_near_retention(&self, backlog: Backlog, watch: &Watch, now: Timestamp) -> bool {
        let extent = self.reading.and_then(|reading| reading.position.extent);
        let (Backlog::Waiting { first, written_at, .. }, Some(Extent { first: first_kept, committed, .. })) =
            (backlog, extent)
        else {
            return false;
        };
        let by_age = watch.retention.max_age.is_some_and(|age| is_near_age(written_at, age, now));
        let is_full = watch.retention.max_length_bytes.is_some() && first_kept > 0;
        let by_size = is_full && first.saturating_sub(first_kept) < committed.saturating_sub(first_kept) / 4;
        backlog.exceeds(watch.progress.tolerance) && (by_age || by_size)
    }

    /// Tries come after 2, 4, 8 and so on polls.
    fn needs_nudge(&mut self, reader: Reader) -> bool {
        self.polls_with_standbys = match reader {
            Reader::Standbys(_) => self.polls_with_standbys.saturating_add(1),
            _ => 0,
        };
        self.polls_with_standbys >= POLLS_BEFORE_NUDGE && self.polls_with_standbys.is_power_of_two()
    }

    pub(super) fn is_measured_since(&self, moment: Timestamp) -> bool {
        self.measure.is_some() && self.confirmed_at >= moment
    }

    /// Whether a poll that began after `moment` has found no stored offset.
    pub(super) fn has_lacked_offset_since(&self, moment: Timestamp) -> bool {
        self.confirmed_at > moment && self.measure.is_some_and(|measure| measure.stored.is_none())
    }

    pub(super) fn expires_at(&self, max_age: SignedDuration) -> Timestamp {
        after(self.confirmed_at, max_age)
    }

    pub(super) fn figures(&self, max_age: SignedDuration, now: Timestamp) -> Figures {
        let cause = self.failure.as_ref().and_then(|failure| failure.cause.clone());
        match self.measure {
            _ if self.expires_at(max_age) <= now => Figures::Unknown(cause.unwrap_or(Cause::Overdue)),
            Some(measure) if self.failure.is_none() => Figures::Confirmed(measure),
            last => Figures::Unconfirmed { last, cause },
        }
    }
}
