//! What a partition is known to have had. A poll stores nothing, so this is how it tells a node that is wrong.

use weir_shared::partition::{Extent, Refusal};

use crate::broker::seek::Position;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memory {
    /// The highest chunk that any node has called committed.
    highest: Option<u64>,
    has_offset: bool,
    /// The committed chunk of the last answer, if that node had later ones.
    awaiting_commit: Option<u64>,
    /// Whether the last answer had less than is remembered.
    has_shrunk: bool,
}

impl Memory {
    pub(super) fn new(has_offset: bool) -> Self {
        Self { has_offset, ..Self::default() }
    }

    pub(super) fn has_offset(&self) -> bool {
        self.has_offset
    }

    pub(super) fn has_shrunk(&self) -> bool {
        self.has_shrunk
    }

    /// Remembers `position`, unless its node must be wrong, or else the stream was made anew.
    pub(super) fn admit(&mut self, position: Position) -> Result<(), Refusal> {
        let Position { stored, extent } = position;
        self.has_shrunk = extent.map(Extent::readable) < self.highest || self.has_lost_offset(position);
        // The leader answers for the offset, and a store is a chunk too.
        if self.has_shrunk || (stored.is_some() && extent.is_none()) {
            return Err(Refusal::Behind);
        }
        let awaiting_commit =
            extent.filter(|extent| extent.last > extent.committed).map(|extent| extent.committed);
        let before = std::mem::replace(&mut self.awaiting_commit, awaiting_commit);
        if awaiting_commit.is_some() && awaiting_commit == before {
            return Err(Refusal::NoMajority);
        }
        self.highest = extent.map(|extent| extent.committed);
        self.has_offset = stored.is_some();
        Ok(())
    }

    /// Whether `confirmed` is of another stream than the one remembered. Confirming it has added a chunk.
    pub(super) fn is_of_another_stream(&self, confirmed: Position) -> bool {
        confirmed.extent.map(Extent::readable) <= self.highest || self.has_lost_offset(confirmed)
    }

    /// Retention deletes a stored offset only along with the messages around it.
    fn has_lost_offset(&self, position: Position) -> bool {
        self.has_offset && position.stored.is_none() && position.first_kept() == 0
    }
}
