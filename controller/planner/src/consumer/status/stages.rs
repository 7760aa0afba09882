//! All that status is worded from.

use weir_shared::condition::Condition;

use crate::consumer::{
    context::Context,
    desired::Desired,
    input::Refusal,
    letters::Waiting,
    observe::Observed,
    owned::Owned,
    refill::Refill,
    rollout::{Rollout, replace::Replacements},
    slot::Slot,
};

/// The results of the earlier stages.
#[derive(Clone, Copy)]
pub(crate) struct Stages<'s> {
    pub cx: &'s Context<'s, 's>,
    pub desired: &'s Desired<'s>,
    pub observed: &'s Observed<'s>,
    pub rollout: &'s Rollout,
    pub replacements: &'s Replacements<'s, 's>,
    pub refill: &'s Refill<'s>,
    pub owned: &'s Owned,
    pub letters: &'s Waiting,
}

impl<'s> Stages<'s> {
    /// Those that are not held.
    pub(super) fn slots(&self) -> std::slice::Iter<'s, Slot<'s>> {
        self.observed.layout.slots.iter()
    }

    /// The slot whose next pod the API server refuses: in a dry run, or else at its start.
    pub(super) fn refusal(&self) -> Option<&'s (u32, Refusal)> {
        self.replacements.rejection.as_ref().or(self.refill.refused.as_ref())
    }

    pub(super) fn is_all_held(&self) -> bool {
        self.observed.holds.partitions.len() == self.observed.partitions.len()
    }

    /// So that a message can stay as it is. No decision may rest on these.
    pub(super) fn stored_conditions(&self) -> &'s [Condition] {
        &self.cx.snapshot.status.conditions
    }
}
