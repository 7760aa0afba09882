//! The messages of a chunk, one at a time.
//!
//! A chunk's data is a row of entries. A plain one is a 0 bit, a length of 31 bits, and a message. A sub-entry batch is a
//! 1 bit, three bits of codec, four spare ones, a count of 16 bits, its lengths before and after packing, and then plain
//! entries, packed. Each message has an offset of its own.

use std::ops::Range;

use bytes::{Buf, Bytes};
use jiff::Timestamp;
use weir_broker::stream::Delivery;
use weir_shared::sidecar::dialogue::MessageId;

use super::codec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub offset: u64,
    pub origin: Origin,
    pub bytes: Bytes,
}

impl Message {
    pub(crate) fn id(&self) -> MessageId {
        MessageId { offset: self.offset, checksum: self.origin.checksum }
    }
}

/// The chunk that a message came in. It tells the message from one at the same offset of a partition that was made anew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Origin {
    pub written_at: Timestamp,
    pub checksum: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unreadable {
    pub offsets: Range<u64>,
    pub fault: Fault,
}

/// None of these repeats a byte of a message.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("they take over {} MiB, a quarter of the sidecar's memory: raise delivery.resources.limits.memory", .0 >> 20)]
    TooLarge(u32),
    #[error("their chunk has a bad checksum: check the disk of the broker's node")]
    BadChecksum,
    #[error("their chunk does not hold what its header says")]
    Garbled,
    #[error("their sub-entry batch, packed with {}, is not what it declares: check the producer", codec::name(*.0))]
    BadBatch(u8),
}

enum Entry {
    Plain(Bytes),
    Batch { codec: u8, count: u16, packed: Bytes },
}

pub(crate) struct Chunk {
    origin: Origin,
    max_bytes: u32,
    entries: Bytes,
    /// What is left of the batch in hand.
    batch: Bytes,
    /// The size of the allocation that the next message lies in.
    held_bytes: usize,
    next_offset: u64,
}

impl Chunk {
    /// Checks the whole of it first. With an entry too few or too many, no offset in it could be trusted.
    pub(crate) fn open(delivery: Delivery, max_bytes: u32) -> Result<Self, Unreadable> {
        let Delivery { first, count, written_at, checksum, data, .. } = delivery;
        let end = first.checked_add(count.into());
        let unreadable = |fault| Unreadable { offsets: first..end.unwrap_or(u64::MAX), fault };
        let entries = data.ok_or_else(|| unreadable(Fault::TooLarge(max_bytes)))?;
        if crc32fast::hash(&entries) != checksum {
            return Err(unreadable(Fault::BadChecksum));
        }
        if end.is_none() || count_messages(entries.clone()) != Some(count.into()) {
            return Err(unreadable(Fault::Garbled));
        }
        let (origin, held_bytes) = (Origin { written_at, checksum }, entries.len());
        Ok(Self { origin, max_bytes, entries, batch: Bytes::new(), held_bytes, next_offset: first })
    }

    pub(crate) fn is_used_up(&self) -> bool {
        self.entries.is_empty() && self.batch.is_empty()
    }

    /// The next message at or after `from`. A batch before that is not unpacked, so a reset gets past a bad one.
    pub(crate) fn next(&mut self, from: u64) -> Result<Option<Message>, Unreadable> {
        while let Some(entry) = plain(&mut self.batch).map(Entry::Plain).or_else(|| entry(&mut self.entries))
        {
            let offset = self.next_offset;
            match entry {
                Entry::Plain(bytes) => {
                    self.next_offset += 1;
                    if offset >= from {
                        return Ok(Some(Message { offset, origin: self.origin, bytes: self.detach(bytes) }));
                    }
                }
                Entry::Batch { count, .. } if offset + u64::from(count) <= from.max(offset) => {
                    self.next_offset += u64::from(count);
                }
                Entry::Batch { codec, count, packed } => {
                    let offsets = offset..offset + u64::from(count);
                    self.batch =
                        self.unpack(codec, count, packed).map_err(|fault| Unreadable { offsets, fault })?;
                    self.held_bytes = self.held_bytes.max(self.batch.len());
                }
            }
        }
        Ok(None)
    }

    fn unpack(&self, codec: u8, count: u16, packed: Bytes) -> Result<Bytes, Fault> {
        let batch =
            codec::unpack(codec, packed, u64::from(self.max_bytes) + 1).or(Err(Fault::BadBatch(codec)))?;
        if batch.len() > self.max_bytes as usize {
            return Err(Fault::TooLarge(self.max_bytes));
        }
        let mut rest = batch.clone();
        let is_whole = (0..count).all(|_| plain(&mut rest).is_some()) && rest.is_empty();
        if is_whole { Ok(batch) } else { Err(Fault::BadBatch(codec)) }
    }

    /// A small message that waits must not keep a large chunk in memory, and a large one is not worth copying.
    fn detach(&self, bytes: Bytes) -> Bytes {
        if bytes.len() >= self.held_bytes - self.held_bytes / 8 {
            bytes
        } else {
            Bytes::copy_from_slice(&bytes)
        }
    }
}

/// Nothing, if the entries do not fill the data exactly.
fn count_messages(mut entries: Bytes) -> Option<u64> {
    let mut total = 0;
    while !entries.is_empty() {
        total += match entry(&mut entries)? {
            Entry::Plain(_) => 1,
            Entry::Batch { count, .. } => u64::from(count),
        };
    }
    Some(total)
}

fn entry(data: &mut Bytes) -> Option<Entry> {
    if data.first()? & 0x80 == 0 {
        return plain(data).map(Entry::Plain);
    }
    let (kind, count, _declared_length) =
        (data.try_get_u8().ok()?, data.try_get_u16().ok()?, data.try_get_u32().ok()?);
    Some(Entry::Batch { codec: (kind >> 4) & 0b111, count, packed: plain(data)? })
}

/// A length of 32 bits, and that many bytes.
fn plain(data: &mut Bytes) -> Option<Bytes> {
    let length = data.try_get_u32().ok()? as usize;
    (length <= data.len()).then(|| data.split_to(length))
}
