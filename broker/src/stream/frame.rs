//! The frames that the broker sends, from their bytes. Nothing here does I/O.

use bytes::{Buf, Bytes, TryGetError};
use jiff::Timestamp;
use weir_shared::partition::Chunk;

use super::{
    error::Error,
    protocol::{
        CLOSE, CONSUMER_UPDATE, CREDIT, DELIVER, METADATA_UPDATE, OK, PUBLISH_CONFIRM, PUBLISH_ERROR,
        QUERY_OFFSET, REPLY, STREAM_STATS, TUNE,
    },
};

/// The size and the key, which tell how much of the rest is needed.
pub(super) const HEAD_BYTES: usize = 6;
/// Far above any reply to what Weir asks.
const MAX_FRAME_BYTES: u32 = 64 << 10;
/// The version, the subscription's id, and a chunk's header.
const DELIVERY_HEAD_BYTES: u32 = 51;

/// A chunk, as a subscriber gets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub first: u64,
    /// How many messages it has, and so how many offsets it takes.
    pub count: u32,
    /// By the clock of the stream's leader.
    pub written_at: Timestamp,
    /// The CRC-32 of its data.
    pub checksum: u32,
    /// How many bytes of data it has.
    pub size: u32,
    /// Absent if it has more than were wanted.
    pub data: Option<Bytes>,
}

impl Delivery {
    pub(super) fn span(&self) -> Chunk {
        let last = self.first.saturating_add(self.count.saturating_sub(1).into());
        Chunk { first: self.first, last, written_at: self.written_at }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Frame {
    Reply {
        correlation_id: u32,
        code: u16,
        answer: Answer,
    },
    Deliver(Delivery),
    /// What became of a message that was published.
    Published {
        id: u64,
        code: u16,
    },
    Tune {
        frame_max: u32,
    },
    Close {
        code: u16,
    },
    ConsumerUpdate {
        correlation_id: u32,
        is_active: bool,
    },
    /// A stream has been deleted, or has lost the member that this connection used.
    MetadataUpdate,
    /// Such as a heartbeat.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Answer {
    Nothing,
    Offset(u64),
    /// Where the first chunk, the last committed one and the last one begin, if the node knows of such.
    Stats {
        first: Option<u64>,
        committed: Option<u64>,
        last: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Head {
    key: u16,
    /// How many bytes [`Self::decode`] needs.
    pub needed: u32,
    /// How many follow those. They are a tenant's messages, and are dropped as they arrive.
    pub surplus: u32,
}

impl Head {
    /// Of a chunk with more than `max_data` bytes, only the header is needed.
    pub(super) fn parse([a, b, c, d, e, f]: [u8; HEAD_BYTES], max_data: u32) -> Result<Self, Error> {
        let (size, key) = (u32::from_be_bytes([a, b, c, d]), u16::from_be_bytes([e, f]));
        let rest = size.checked_sub(2).ok_or(Error::Garbled)?;
        let needed = match key {
            DELIVER if rest.saturating_sub(DELIVERY_HEAD_BYTES) > max_data => DELIVERY_HEAD_BYTES,
            DELIVER => rest,
            _ if size > MAX_FRAME_BYTES => return Err(Error::HugeFrame(size)),
            _ => rest,
        };
        Ok(Self { key, needed, surplus: rest - needed })
    }

    pub(super) fn decode(self, mut bytes: Bytes) -> Result<Frame, Error> {
        let fields = &mut bytes;
        let _version = fields.try_get_u16()?;
        Ok(match self.key {
            DELIVER => Frame::Deliver(self.delivery(fields)?),
            // Only one message is published at a time, so the list has no other.
            PUBLISH_CONFIRM | PUBLISH_ERROR => {
                let (_publisher_id, _count) = (fields.try_get_u8()?, fields.try_get_u32()?);
                let id = fields.try_get_u64()?;
                Frame::Published {
                    id,
                    code: if self.key == PUBLISH_ERROR { fields.try_get_u16()? } else { OK },
                }
            }
            TUNE => Frame::Tune { frame_max: fields.try_get_u32()? },
            CONSUMER_UPDATE => {
                let (correlation_id, _subscription_id) = (fields.try_get_u32()?, fields.try_get_u8()?);
                Frame::ConsumerUpdate { correlation_id, is_active: fields.try_get_u8()? != 0 }
            }
            METADATA_UPDATE => Frame::MetadataUpdate,
            // The broker complains of a standby's credit, and keeps it.
            key if key == CREDIT | REPLY => Frame::Other,
            CLOSE => {
                let _correlation_id = fields.try_get_u32()?;
                Frame::Close { code: fields.try_get_u16()? }
            }
            key if key & REPLY != 0 => {
                let (correlation_id, code) = (fields.try_get_u32()?, fields.try_get_u16()?);
                let answer = match key & !REPLY {
                    QUERY_OFFSET if code == OK => Answer::Offset(fields.try_get_u64()?),
                    STREAM_STATS if code == OK => stats(&mut &fields[..])?,
                    _ => Answer::Nothing,
                };
                Frame::Reply { correlation_id, code, answer }
            }
            _ => Frame::Other,
        })
    }

    fn delivery(self, fields: &mut Bytes) -> Result<Delivery, Error> {
        // The subscription's id, the format, the chunk's type, and the number of entries.
        fields.try_copy_to_slice(&mut [0; 5])?;
        let (count, written_at_millis) = (fields.try_get_u32()?, fields.try_get_i64()?);
        let _epoch = fields.try_get_u64()?;
        let (first, checksum, size) = (fields.try_get_u64()?, fields.try_get_u32()?, fields.try_get_u32()?);
        // The sizes of a trailer and a filter, neither of which a subscriber gets.
        fields.try_copy_to_slice(&mut [0; 8])?;
        Ok(Delivery {
            first,
            count,
            written_at: Timestamp::from_millisecond(written_at_millis.max(0)).unwrap_or(Timestamp::MAX),
            checksum,
            size,
            data: (self.surplus == 0).then(|| fields.slice(..fields.len().min(size as usize))),
        })
    }
}

impl From<TryGetError> for Error {
    fn from(_: TryGetError) -> Self {
        Self::Garbled
    }
}

fn stats(fields: &mut &[u8]) -> Result<Answer, Error> {
    let (mut first, mut committed, mut last) = (None, None, None);
    for _ in 0..fields.try_get_u32()? {
        let length = fields.try_get_u16()?;
        let name = fields.split_off(..usize::from(length)).ok_or(Error::Garbled)?;
        // An empty stream has -1.
        let value = u64::try_from(fields.try_get_i64()?).ok();
        match name {
            b"first_chunk_id" => first = Some(value),
            b"committed_chunk_id" => committed = Some(value),
            b"last_chunk_id" => last = Some(value),
            _ => {}
        }
    }
    // A reply that lacks them must not pass for an empty stream's.
    let (first, committed) = first.zip(committed).ok_or(Error::Garbled)?;
    // The first releases of RabbitMQ 3.11 do not give the last.
    Ok(Answer::Stats { first, committed, last: last.unwrap_or(committed) })
}
