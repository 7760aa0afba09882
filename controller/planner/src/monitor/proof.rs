//! Whether one reader has moved a partition's stored offset, and not its predecessor.

use jiff::{SignedDuration, Timestamp};

use super::target::Tenure;

/// Clients have been seen to store six seconds after their successor showed as active.
pub(crate) const HANDOVER: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Proof {
    tenure: Tenure,
    began_at: Timestamp,
    /// The stored offset at the last poll, once the polls count.
    seen: Option<Option<u64>>,
    moves: u8,
}

impl Proof {
    /// Takes in a poll that began when `tenure` was already known.
    pub(crate) fn follow(before: Option<Self>, tenure: Tenure, stored: Option<u64>, now: Timestamp) -> Self {
        let fresh = Self { tenure, began_at: now, seen: None, moves: 0 };
        let mut proof = before.filter(|proof| proof.tenure == tenure).unwrap_or(fresh);
        if !tenure.follows_handover || now.duration_since(proof.began_at) >= HANDOVER {
            let has_moved = proof.seen.replace(stored).is_some_and(|seen| seen < stored);
            proof.moves = proof.moves.saturating_add(has_moved.into());
        }
        proof
    }

    /// A move proves the reader for good. Being caught up does so only while it lasts.
    pub(crate) fn verdict(self, is_caught_up: bool) -> Option<Tenure> {
        let needed = if self.tenure.follows_handover { 2 } else { 1 };
        (self.moves >= needed || (is_caught_up && self.seen.is_some())).then_some(self.tenure)
    }
}
