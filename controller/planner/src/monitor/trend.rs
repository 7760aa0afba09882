//! Whether a partition's oldest unhandled message keeps growing older although its offset moves.

use jiff::{SignedDuration, Timestamp};

/// A program stores in jumps, so ages that are only a poll apart go up and down. They are compared a step apart.
const STEPS: i32 = 4;
const MAX_STEP: SignedDuration = SignedDuration::from_mins(1);
/// An age that grows by less than a second in this many counts as level.
const SLOWEST_GROWTH: i32 = 20;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trend {
    /// When the age was last taken, and what it was.
    sample: Option<(Timestamp, SignedDuration)>,
    grown_for: SignedDuration,
}

impl Trend {
    /// Takes the age just after a move. `span` is how long it must grow to matter.
    pub(super) fn note(&mut self, age: SignedDuration, span: SignedDuration, now: Timestamp) {
        if let Some((taken_at, before)) = self.sample {
            let elapsed = now.duration_since(taken_at);
            if elapsed < (span / STEPS).min(MAX_STEP) {
                return;
            }
            let has_grown = age.saturating_sub(before) > elapsed / SLOWEST_GROWTH;
            self.grown_for =
                if has_grown { self.grown_for.saturating_add(elapsed) } else { SignedDuration::ZERO };
        }
        self.sample = Some((now, age));
    }

    pub(super) fn has_grown_for(&self, span: SignedDuration) -> bool {
        self.grown_for >= span
    }
}
