//! The chunks that have come, and how many more to ask for.
//!
//! One credit is one chunk, of any size. So the size of the last ones decides: many small ones are asked for at once, to
//! spare a round trip for each message, and large ones one at a time.

use std::collections::VecDeque;

use weir_broker::stream::Delivery;

use crate::decode::chunk::{Chunk, Message, Unreadable};

const READ_AHEAD_BYTES: u32 = 128 << 10;
/// Large chunks may follow small ones, so the partitions of one pod share this much credit.
const CHUNKS_PER_POD: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkLimits {
    pub max_bytes: u32,
    /// How many a partition may have asked for, and not yet used up.
    max_count: u32,
}

impl ChunkLimits {
    pub(crate) fn new(max_bytes: u32, partitions: usize) -> Self {
        Self { max_bytes, max_count: (CHUNKS_PER_POD / partitions.max(1)).clamp(2, 16) as u32 }
    }
}

pub(super) struct Inbox {
    limits: ChunkLimits,
    open: Option<Chunk>,
    unopened: VecDeque<Delivery>,
    /// The broker keeps credit through a standby, so this lasts as long as the connection.
    credit: u32,
    /// The largest size of late. It fades with each smaller chunk.
    usual_bytes: Option<u32>,
}

impl Inbox {
    pub(super) fn new(limits: ChunkLimits) -> Self {
        Self { limits, open: None, unopened: VecDeque::new(), credit: 0, usual_bytes: None }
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
                self.open = Some(Chunk::open(delivery, self.limits.max_bytes)?);
            }
        }
    }

    /// How much credit to grant now. It waits until half is used, so that one frame does for several chunks.
    pub(super) fn grant(&mut self) -> Option<u16> {
        let wanted = self
            .usual_bytes
            .map_or(1, |bytes| (READ_AHEAD_BYTES / bytes.max(1)).clamp(1, self.limits.max_count));
        let held = self.unopened.len() as u32 + u32::from(self.open.is_some());
        let lacking = wanted.saturating_sub(self.credit + held);
        (lacking >= wanted.div_ceil(2)).then(|| {
            self.credit += lacking;
            lacking as u16
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::tests::{delivery, plain};

    #[test]
    fn the_more_partitions_a_pod_has_the_fewer_chunks_each_asks_for() {
        let granted = |partitions, bytes| {
            let mut inbox = Inbox::new(ChunkLimits::new(1 << 20, partitions));
            assert_eq!(inbox.grant(), Some(1));
            inbox.push(delivery(0, 1, plain(&vec![0; bytes])));
            inbox.next(0).unwrap();
            inbox.grant().unwrap()
        };
        assert_eq!([1, 16, 64, 100, 1000].map(|partitions| granted(partitions, 10)), [16, 16, 4, 2, 2]);
        assert_eq!(granted(1, 100_000), 1);
    }
}
