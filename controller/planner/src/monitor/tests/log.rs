//! One stream of the fake broker.

use std::collections::HashMap;

use jiff::Timestamp;
use weir_shared::partition::{Chunk, Peek};

#[derive(Clone, Default)]
pub(super) struct Log {
    /// Each chunk that is kept, and whether it holds messages.
    pub chunks: Vec<(Chunk, bool)>,
    pub offsets: HashMap<String, u64>,
}

impl Log {
    fn append(&mut self, count: u64, has_messages: bool, written_at: Timestamp) {
        let first = self.chunks.last().map_or(0, |(chunk, _)| chunk.last + 1);
        self.chunks.push((Chunk { first, last: first + count - 1, written_at }, has_messages));
    }

    /// As one chunk.
    pub(super) fn publish(&mut self, count: u64, at: Timestamp) {
        self.append(count, true, at);
    }

    pub(super) fn store(&mut self, name: &str, offset: u64, at: Timestamp) {
        self.offsets.insert(name.to_owned(), offset);
        self.append(1, false, at);
    }

    pub(super) fn drop_before(&mut self, offset: u64) {
        self.chunks.retain(|(chunk, _)| chunk.first >= offset);
    }

    /// On a node that can read this many of the chunks.
    pub(super) fn peek(&self, peek: Peek, readable: usize) -> Option<Chunk> {
        let mut all = self.chunks[..readable].iter();
        let found = match peek {
            Peek::Offset(offset) => all.find(|(chunk, has_messages)| *has_messages && chunk.last >= offset),
            Peek::AnyChunk(offset) => all.find(|(chunk, _)| chunk.last >= offset),
            Peek::Time(time) => all.find(|(chunk, has_messages)| *has_messages && chunk.written_at >= time),
            Peek::Last => all.rfind(|(_, has_messages)| *has_messages),
        };
        found.map(|(chunk, _)| *chunk)
    }
}
