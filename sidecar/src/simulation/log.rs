//! The partition as the broker has it. A store takes an offset, as a message does.

use std::collections::VecDeque;

use fastrand::Rng;
use jiff::Timestamp;
use weir_broker::stream::Delivery;
use weir_shared::partition::Extent;

use crate::decode::tests::{batch, delivery, plain};

#[derive(Clone, Copy, Debug)]
pub(super) struct Published {
    /// Its place among all the messages of the history.
    pub id: usize,
    pub offset: u64,
    pub key: Option<u32>,
}

#[derive(Default)]
pub(super) struct Log {
    /// Every message of the history, by its id.
    pub messages: Vec<Published>,
    /// The id of the first that the broker still has.
    pub first_kept: usize,
    pub stored: Option<u64>,
    /// By their first offsets. A store's is empty.
    chunks: VecDeque<(u64, Option<Delivery>)>,
    end: u64,
}

impl Log {
    pub(super) fn kept(&self) -> &[Published] {
        &self.messages[self.first_kept..]
    }

    pub(super) fn publish(&mut self, rng: &mut Rng, count: u32, keys: u32) {
        let mut bodies = Vec::new();
        for offset in self.end..self.end + u64::from(count) {
            let (id, key) = (self.messages.len(), (rng.u8(..20) > 0).then(|| rng.u32(..keys)));
            bodies.push(serde_json::json!([id, key]).to_string().into_bytes());
            self.messages.push(Published { id, offset, key });
        }
        let data =
            if rng.bool() { batch(0, &bodies) } else { bodies.iter().flat_map(|body| plain(body)).collect() };
        let written_at = Timestamp::from_millisecond(self.messages.len() as i64).unwrap();
        self.chunks.push_back((self.end, Some(Delivery { written_at, ..delivery(self.end, count, data) })));
        self.end += u64::from(count);
    }

    pub(super) fn store(&mut self, offset: u64) {
        self.chunks.push_back((self.end, None));
        (self.stored, self.end) = (Some(offset), self.end + 1);
    }

    pub(super) fn extent(&self) -> Option<Extent> {
        let (first, last) = (self.chunks.front()?.0, self.chunks.back()?.0);
        Some(Extent { first, committed: last, last })
    }

    /// Where a reader that is told to begin at `offset` does: beyond the end, that is the end.
    pub(super) fn clamp(&self, offset: u64) -> u64 {
        offset.min(self.end)
    }

    /// The first chunk of messages that reaches `offset`.
    pub(super) fn chunk_from(&self, offset: u64) -> Option<&Delivery> {
        let index = self.chunks.partition_point(|(first, _)| *first <= offset).saturating_sub(1);
        let mut of_messages = self.chunks.range(index..).filter_map(|(_, chunk)| chunk.as_ref());
        of_messages.find(|chunk| chunk.first + u64::from(chunk.count) > offset)
    }

    /// Drops the older half, and the stored offset if it lies there.
    pub(super) fn apply_retention(&mut self) {
        self.chunks.drain(..self.chunks.len() / 2);
        let first = self.extent().map_or(0, |extent| extent.first);
        self.first_kept += self.kept().partition_point(|message| message.offset < first);
        self.stored.take_if(|stored| *stored < first);
    }

    pub(super) fn make_anew(&mut self) {
        let messages = std::mem::take(&mut self.messages);
        *self = Self { first_kept: messages.len(), messages, ..Self::default() };
    }
}
