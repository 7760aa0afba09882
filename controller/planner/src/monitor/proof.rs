//! Whether one reader has moved a partition's stored offset, and not its predecessor.

use jiff::{SignedDuration, Timestamp};

use super::target::ActiveReader;

/// Clients have been seen to store six seconds after their successor showed as active.
pub(crate) const HANDOVER: SignedDuration = SignedDuration::from_secs(10);

/// What one reading says of a name's offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    pub stored: Option<u64>,
    /// The offset of the last message that was set aside. It is stored first, and read last, so it misses none.
    pub last_letter: Option<u64>,
}

impl Mark {
    fn has_letter_since(self, earlier: Self) -> bool {
        self.last_letter != earlier.last_letter
            || (earlier.stored < self.last_letter && self.last_letter <= self.stored)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Proof {
    active_reader: ActiveReader,
    began_at: Timestamp,
    /// That of the last poll, once the polls count.
    seen: Option<Mark>,
    moves: u8,
}

impl Proof {
    /// For a tenure that is first known at `now`.
    pub(crate) fn begin(active_reader: ActiveReader, now: Timestamp) -> Self {
        Self { active_reader, began_at: now, seen: None, moves: 0 }
    }

    pub(crate) fn is_of(self, active_reader: ActiveReader) -> bool {
        self.active_reader == active_reader
    }

    /// Takes in a reading that began at `began`. An earlier one may lack the predecessor's last store.
    pub(crate) fn note(&mut self, mark: Mark, began: Timestamp) {
        let quiet_time = if self.active_reader.follows_handover { HANDOVER } else { SignedDuration::ZERO };
        if began.duration_since(self.began_at) >= quiet_time {
            let has_moved = self
                .seen
                .replace(mark)
                .is_some_and(|seen| seen.stored < mark.stored && !mark.has_letter_since(seen));
            self.moves = self.moves.saturating_add(has_moved.into());
        }
    }

    /// Whether its pod may have written a letter that was first seen at this moment. A handover is seen seconds late, so this goes
    /// by the pod, and not by the tenure.
    pub(crate) fn answers_for(self, seen_at: Timestamp) -> bool {
        self.active_reader.pod.map_or(self.active_reader.since, |(_, created_at)| created_at) <= seen_at
    }

    pub(crate) fn has_risen(self) -> bool {
        self.moves >= if self.active_reader.follows_handover { 2 } else { 1 }
    }

    /// A rise proves the reader for good. Being caught up does so only while it lasts.
    pub(crate) fn verdict(self, is_caught_up: bool) -> Option<ActiveReader> {
        (self.has_risen() || (is_caught_up && self.seen.is_some())).then_some(self.active_reader)
    }
}
