//! Frames as bytes. Nothing here does I/O.
//!
//! A frame is its size, a key, a version and its fields, all big-endian. A reply has its request's key with the high bit
//! set, then the request's correlation id and a code. The broker's source has the details, in `PROTOCOL.adoc`.

use bytes::{Buf, BufMut, TryGetError};
use jiff::Timestamp;
use weir_shared::partition::{Chunk, Peek};

use super::error::Error;
use crate::subscriptions::OWN_PROPERTY;

const SUBSCRIBE: u16 = 7;
const DELIVER: u16 = 8;
const STORE_OFFSET: u16 = 10;
const QUERY_OFFSET: u16 = 11;
const UNSUBSCRIBE: u16 = 12;
const PEER_PROPERTIES: u16 = 17;
const SASL_HANDSHAKE: u16 = 18;
const SASL_AUTHENTICATE: u16 = 19;
const TUNE: u16 = 20;
const OPEN: u16 = 21;
const CLOSE: u16 = 22;
const CONSUMER_UPDATE: u16 = 26;
const STREAM_STATS: u16 = 28;
const REPLY: u16 = 0x8000;
const VERSION: u16 = 1;

pub(super) const OK: u16 = 1;
pub(super) const NO_SUCH_STREAM: u16 = 2;
pub(super) const NOT_AVAILABLE: u16 = 6;
pub(super) const NO_SUCH_MECHANISM: u16 = 7;
pub(super) const LOOPBACK_ONLY: u16 = 11;
pub(super) const ACCESS_REFUSED: u16 = 16;
pub(super) const NO_OFFSET: u16 = 19;
/// The type of offset that means the next message to be published.
const NEXT: u16 = 3;
/// One peek ends before the next begins, so all share this.
const SUBSCRIPTION_ID: u8 = 0;

/// The size and the key, which tell how much of the rest is needed.
pub(super) const HEAD_BYTES: usize = 6;
/// Far above any reply to what Weir asks.
const MAX_FRAME_BYTES: u32 = 64 << 10;
/// The version, the subscription's id, and a chunk's header up to its first offset.
const DELIVERY_BYTES: u32 = 35;

#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    PeerProperties,
    SaslHandshake,
    Authenticate {
        username: &'a str,
        password: &'a str,
    },
    Open {
        vhost: &'a str,
    },
    QueryOffset {
        name: &'a str,
        stream: &'a str,
    },
    StreamStats {
        stream: &'a str,
    },
    /// With credit for one chunk, and no name.
    Subscribe {
        stream: &'a str,
        peek: Peek,
    },
    Unsubscribe,
    /// Joins a group of single active consumers, with no credit, so that no message is ever delivered.
    Join {
        id: u8,
        super_stream: &'a str,
        stream: &'a str,
        name: &'a str,
    },
    Leave {
        id: u8,
    },
    Close,
}

impl Request<'_> {
    pub(super) fn encode(self, correlation_id: u32, out: &mut Vec<u8>) {
        let mut fields = correlation_id.to_be_bytes().to_vec();
        let key = self.put_fields(&mut fields);
        put_frame(out, key, &fields);
    }

    fn put_fields(self, out: &mut Vec<u8>) -> u16 {
        match self {
            Self::PeerProperties => {
                put_properties(out, &[("product", "Weir"), ("connection_name", "weir-controller")]);
                PEER_PROPERTIES
            }
            Self::SaslHandshake => SASL_HANDSHAKE,
            Self::Authenticate { username, password } => {
                let login = format!("\0{username}\0{password}");
                put_text(out, "PLAIN");
                out.put_u32(login.len() as u32);
                out.put_slice(login.as_bytes());
                SASL_AUTHENTICATE
            }
            Self::Open { vhost } => {
                put_text(out, vhost);
                OPEN
            }
            Self::QueryOffset { name, stream } => {
                put_text(out, name);
                put_text(out, stream);
                QUERY_OFFSET
            }
            Self::StreamStats { stream } => {
                put_text(out, stream);
                STREAM_STATS
            }
            Self::Subscribe { stream, peek } => {
                out.put_u8(SUBSCRIPTION_ID);
                put_text(out, stream);
                match peek {
                    Peek::Last => out.put_u16(2),
                    Peek::Offset(offset) | Peek::AnyChunk(offset) => {
                        out.put_u16(4);
                        out.put_u64(offset);
                    }
                    Peek::Time(time) => {
                        out.put_u16(5);
                        out.put_i64(time.as_millisecond().max(0));
                    }
                }
                out.put_u16(1);
                let mut properties = vec![(OWN_PROPERTY, "true")];
                if let Peek::AnyChunk(_) = peek {
                    properties.push(("chunk_selector", "all"));
                }
                put_properties(out, &properties);
                SUBSCRIBE
            }
            Self::Unsubscribe => {
                out.put_u8(SUBSCRIPTION_ID);
                UNSUBSCRIBE
            }
            Self::Join { id, super_stream, stream, name } => {
                out.put_u8(id);
                put_text(out, stream);
                out.put_u16(NEXT);
                out.put_u16(0);
                let group =
                    [("single-active-consumer", "true"), ("name", name), ("super-stream", super_stream)];
                put_properties(out, &[&group[..], &[(OWN_PROPERTY, "true")]].concat());
                SUBSCRIBE
            }
            Self::Leave { id } => {
                out.put_u8(id);
                UNSUBSCRIBE
            }
            Self::Close => {
                out.put_u16(OK);
                put_text(out, "done");
                CLOSE
            }
        }
    }
}

/// It has no reply, even if the broker refuses it.
pub(super) fn encode_store(name: &str, stream: &str, offset: u64, out: &mut Vec<u8>) {
    let mut fields = Vec::new();
    put_text(&mut fields, name);
    put_text(&mut fields, stream);
    fields.put_u64(offset);
    put_frame(out, STORE_OFFSET, &fields);
}

/// The answer to the broker's Tune: its own frame size, and no heartbeats.
pub(super) fn encode_tune(frame_max: u32, out: &mut Vec<u8>) {
    put_frame(out, TUNE, &[frame_max.to_be_bytes(), [0; 4]].concat());
}

/// The answer to the news that a subscription is now active, or no longer is.
pub(super) fn encode_update_answer(correlation_id: u32, out: &mut Vec<u8>) {
    put_frame(
        out,
        CONSUMER_UPDATE | REPLY,
        &[&correlation_id.to_be_bytes()[..], &OK.to_be_bytes(), &NEXT.to_be_bytes()].concat(),
    );
}

fn put_frame(out: &mut Vec<u8>, key: u16, fields: &[u8]) {
    out.put_u32(fields.len() as u32 + 4);
    out.put_u16(key);
    out.put_u16(VERSION);
    out.put_slice(fields);
}

/// Admission keeps every name within 255 bytes.
fn put_text(out: &mut Vec<u8>, text: &str) {
    out.put_u16(text.len() as u16);
    out.put_slice(text.as_bytes());
}

fn put_properties(out: &mut Vec<u8>, properties: &[(&str, &str)]) {
    out.put_u32(properties.len() as u32);
    for (key, value) in properties {
        put_text(out, key);
        put_text(out, value);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Frame {
    Reply {
        correlation_id: u32,
        code: u16,
        answer: Answer,
    },
    Deliver(Chunk),
    Tune {
        frame_max: u32,
    },
    Close {
        code: u16,
    },
    ConsumerUpdate {
        correlation_id: u32,
    },
    /// Such as a heartbeat, or the news that a stream was deleted.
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
    pub(super) fn parse([a, b, c, d, e, f]: [u8; HEAD_BYTES]) -> Result<Self, Error> {
        let (size, key) = (u32::from_be_bytes([a, b, c, d]), u16::from_be_bytes([e, f]));
        let rest = size.checked_sub(2).ok_or(Error::Garbled)?;
        let needed = match key {
            DELIVER => rest.min(DELIVERY_BYTES),
            _ if size > MAX_FRAME_BYTES => return Err(Error::HugeFrame(size)),
            _ => rest,
        };
        Ok(Self { key, needed, surplus: rest - needed })
    }

    pub(super) fn decode(self, mut bytes: &[u8]) -> Result<Frame, Error> {
        let fields = &mut bytes;
        let _version = fields.try_get_u16()?;
        Ok(match self.key {
            DELIVER => Frame::Deliver(chunk(fields)?),
            TUNE => Frame::Tune { frame_max: fields.try_get_u32()? },
            CONSUMER_UPDATE => Frame::ConsumerUpdate { correlation_id: fields.try_get_u32()? },
            CLOSE => {
                let _correlation_id = fields.try_get_u32()?;
                Frame::Close { code: fields.try_get_u16()? }
            }
            key if key & REPLY != 0 => {
                let (correlation_id, code) = (fields.try_get_u32()?, fields.try_get_u16()?);
                let answer = match key & !REPLY {
                    QUERY_OFFSET if code == OK => Answer::Offset(fields.try_get_u64()?),
                    STREAM_STATS if code == OK => stats(fields)?,
                    _ => Answer::Nothing,
                };
                Frame::Reply { correlation_id, code, answer }
            }
            _ => Frame::Other,
        })
    }
}

impl From<TryGetError> for Error {
    fn from(_: TryGetError) -> Self {
        Self::Garbled
    }
}

fn chunk(fields: &mut &[u8]) -> Result<Chunk, Error> {
    // The subscription's id, the format, the chunk's type, and the number of batches.
    fields.try_copy_to_slice(&mut [0; 5])?;
    let (messages, written_at_millis) = (fields.try_get_u32()?, fields.try_get_i64()?);
    let _epoch = fields.try_get_u64()?;
    let first = fields.try_get_u64()?;
    Ok(Chunk {
        first,
        last: first.saturating_add(messages.saturating_sub(1).into()),
        written_at: Timestamp::from_millisecond(written_at_millis.max(0)).unwrap_or(Timestamp::MAX),
    })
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
