//! The chunks that have come, and how many more to ask for.
//!
//! One credit is one chunk, of any size. So the size of the last ones decides: many small ones are asked for at once, to
//! spare a round trip for each message, and large ones one at a time.

use std::collections::VecDeque;

use weir_broker::stream::Delivery;

use crate::decode::chunk::{Chunk, Message, Unreadable};

const READ_AHEAD_BYTES: u32 = 128 << 10;
const MAX_CHUNKS: u32 = 16;

pub(super) struct Inbox {
    max_chunk_bytes: u32,
    open: Option<Chunk>,
    unopened: VecDeque<Delivery>,
    /// The broker keeps credit through a standby, so this lasts as long as the connection.
    credit: u32,
    /// The largest size of late. It fades with each smaller chunk.
    usual_bytes: Option<u32>,
}

impl Inbox {
    pub(super) fn new(max_chunk_bytes: u32) -> Self {
        Self { max_chunk_bytes, open: None, unopened: VecDeque::new(), credit: 0, usual_bytes: None }
    }

    pub(super) fn push(&mut self, delivery: Delivery) {
        self.credit = self.credit.saturating_sub(1);
        let faded = self.usual_bytes.map_or(0, |bytes| bytes - bytes / 8);
        self.usual_bytes = Some(faded.max(delivery.size));
        self.unopened.push_back(delivery);
    }

    pub(super) fn clear(&mut self) {
        (self.open, self.unopened) = (None, VecDeque::new());
    }

    /// The next message at or after `from`. The broker sends whole chunks, and may send some again.
    pub(super) fn next(&mut self, from: u64) -> Result<Option<Message>, Unreadable> {
        loop {
            if let Some(mut chunk) = self.open.take()
                && let Some(message) = chunk.next(from)?
            {
                self.open = (!chunk.is_used_up()).then_some(chunk);
                return Ok(Some(message));
            }
            let Some(delivery) = self.unopened.pop_front() else { return Ok(None) };
            if delivery.first.saturating_add(delivery.count.into()) > from {
                self.open = Some(Chunk::open(delivery, self.max_chunk_bytes)?);
            }
        }
    }

    /// How much credit to grant now. It waits until half is used, so that one frame does for several chunks.
    pub(super) fn grant(&mut self) -> Option<u16> {
        let wanted =
            self.usual_bytes.map_or(1, |bytes| (READ_AHEAD_BYTES / bytes.max(1)).clamp(1, MAX_CHUNKS));
        let held = self.unopened.len() as u32 + u32::from(self.open.is_some());
        let lacking = wanted.saturating_sub(self.credit + held);
        (lacking >= wanted.div_ceil(2)).then(|| {
            self.credit += lacking;
            lacking as u16
        })
    }
}
