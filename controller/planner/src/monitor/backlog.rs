//! Counts the messages after one stored offset, a chunk at a time.
//!
//! Stores take up offsets too, so only a peek tells messages from them. A peek is dear. What it finds holds for as long as
//! the stored offset stays, so each part of the stream is looked at once.

use jiff::Timestamp;
use weir_shared::partition::{Chunk, Extent, Refusal};

use super::view::Backlog;
use crate::broker::seek::Position;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    /// Every offset before this one is handled, counted, or a store.
    next: u64,
    /// The first unhandled offset, and when it was written.
    oldest: Option<(u64, Timestamp)>,
    messages: u64,
    chunks: u16,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stage {
    #[default]
    Unbegun,
    /// One peek has found the stored offset beyond the end. A replica that trails for a moment gives the same.
    SeemsBeyond,
    /// So has a second, when the stream ended at this chunk.
    Beyond(u64),
    Begun,
}

impl Count {
    pub(super) fn from(next: u64) -> Self {
        Self { next, ..Self::default() }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.stage == Stage::Begun
    }

    /// No unhandled message lies before this offset.
    pub(super) fn unhandled_from(&self) -> u64 {
        self.oldest.map_or(self.next, |(first, _)| first)
    }

    /// Nothing, until the peek at [`Self::next_peek`] is made.
    pub(super) fn backlog(&self, position: Position) -> Option<Backlog> {
        let Some(Extent { committed, .. }) = position.extent else { return Some(Backlog::Empty) };
        let unseen = committed.saturating_add(1).saturating_sub(self.next);
        match (self.stage, self.oldest) {
            (_, Some((first, written_at))) => {
                Some(Backlog::Waiting { first, count: self.messages.saturating_add(unseen), written_at })
            }
            (Stage::Begun, None) if unseen == 0 => Some(Backlog::Empty),
            (Stage::Beyond(end), None) if end == committed => Some(Backlog::BeyondTheEnd),
            _ => None,
        }
    }

    /// Where a peek would tell more, if anywhere.
    pub(super) fn next_peek(&self, position: Position, max_chunks: u16) -> Option<u64> {
        let committed = position.extent?.committed;
        match (self.stage, position.stored) {
            (Stage::Begun, _) => (self.next <= committed && self.chunks <= max_chunks).then_some(self.next),
            (Stage::Beyond(end), _) if end == committed => None,
            // A peek after an offset that lies beyond the end finds nothing, just as one after the last message does.
            // A peek at the offset itself tells them apart.
            (_, Some(stored)) if stored >= committed => Some(stored),
            _ => Some(self.next),
        }
    }

    /// Takes what that peek found, on the node that `position` is from.
    pub(super) fn note(&mut self, chunk: Option<Chunk>, position: Position) -> Result<(), Refusal> {
        let Some(extent) = position.extent else { return Ok(()) };
        match chunk.filter(|chunk| Some(chunk.last) >= position.stored) {
            Some(chunk) if chunk.last >= self.next => self.add(chunk),
            // Only a node that has every committed chunk can tell that there is no more.
            _ if extent.last < extent.committed => return Err(Refusal::Behind),
            None if !self.has_begun() && position.stored > Some(extent.committed) => {
                self.stage = match self.stage {
                    Stage::Unbegun | Stage::SeemsBeyond if !extent.is_level() => return Err(Refusal::Behind),
                    Stage::Unbegun => Stage::SeemsBeyond,
                    _ => Stage::Beyond(extent.committed),
                };
                return Ok(());
            }
            _ => self.next = self.next.max(extent.committed.saturating_add(1)),
        }
        self.stage = Stage::Begun;
        Ok(())
    }

    fn add(&mut self, chunk: Chunk) {
        let first = chunk.first.max(self.next);
        self.oldest.get_or_insert((first, chunk.written_at));
        self.messages = self.messages.saturating_add(chunk.last.saturating_sub(first)).saturating_add(1);
        self.chunks = self.chunks.saturating_add(1);
        self.next = chunk.last.saturating_add(1);
    }
}
