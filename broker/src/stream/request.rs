//! The frames that Weir sends, as bytes. Nothing here does I/O.

use bytes::BufMut;
use weir_shared::partition::Peek;

use super::protocol::{
    CLOSE, CONSUMER_UPDATE, CREDIT, DECLARE_PUBLISHER, HEARTBEAT, OK, OPEN, PEER_PROPERTIES, PUBLISH,
    QUERY_OFFSET, REPLY, SASL_AUTHENTICATE, SASL_HANDSHAKE, STORE_OFFSET, STREAM_STATS, SUBSCRIBE, TUNE,
    UNSUBSCRIBE, VERSION,
};
use crate::subscriptions::OWN_PROPERTY;

/// The types of offset.
const LAST: u16 = 2;
const NEXT: u16 = 3;
const OFFSET: u16 = 4;
const TIME: u16 = 5;
/// One peek ends before the next begins, and a reader has a connection of its own, so all share this.
const SUBSCRIPTION_ID: u8 = 0;
const PUBLISHER_ID: u8 = 0;

#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    PeerProperties {
        connection_name: &'a str,
    },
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
    /// With no credit. Given a first grant, the broker would send only while over half of that is outstanding.
    Read {
        stream: &'a str,
        name: &'a str,
        from: u64,
        /// Given one, it joins as a single active consumer.
        super_stream: Option<&'a str>,
    },
    Unsubscribe,
    /// Joins a group of single active consumers, with no credit, so that no message is ever delivered.
    Join {
        id: u8,
        /// Without one, the first to join stays the active one.
        super_stream: Option<&'a str>,
        stream: &'a str,
        name: &'a str,
    },
    Leave {
        id: u8,
    },
    /// With no name. The broker drops, and confirms, whatever a named one sends out of order.
    DeclarePublisher {
        stream: &'a str,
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
            Self::PeerProperties { connection_name } => {
                put_properties(out, &[("product", "Weir"), ("connection_name", connection_name)]);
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
                    Peek::Last => out.put_u16(LAST),
                    Peek::Offset(offset) | Peek::AnyChunk(offset) => put_offset(out, offset),
                    Peek::Time(time) => {
                        out.put_u16(TIME);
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
            Self::Read { stream, name, from, super_stream } => {
                out.put_u8(SUBSCRIPTION_ID);
                put_text(out, stream);
                put_offset(out, from);
                out.put_u16(0);
                match super_stream {
                    Some(_) => put_properties(out, &group(name, super_stream)),
                    None => put_properties(out, &[("name", name)]),
                }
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
                put_properties(out, &[group(name, super_stream), vec![(OWN_PROPERTY, "true")]].concat());
                SUBSCRIBE
            }
            Self::Leave { id } => {
                out.put_u8(id);
                UNSUBSCRIBE
            }
            Self::DeclarePublisher { stream } => {
                out.put_u8(PUBLISHER_ID);
                put_text(out, "");
                put_text(out, stream);
                DECLARE_PUBLISHER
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

/// All of the frame but the message, which follows and is not worth a copy.
pub(super) fn encode_publish_head(id: u64, message_bytes: u32, out: &mut Vec<u8>) {
    out.put_u32(message_bytes.saturating_add(21));
    out.put_u16(PUBLISH);
    out.put_u16(VERSION);
    out.put_u8(PUBLISHER_ID);
    out.put_u32(1);
    out.put_u64(id);
    out.put_u32(message_bytes);
}

/// The answer to the broker's Tune. With 0 seconds, there are no heartbeats.
pub(super) fn encode_tune(frame_max: u32, heartbeat_seconds: u32, out: &mut Vec<u8>) {
    put_frame(out, TUNE, [frame_max.to_be_bytes(), heartbeat_seconds.to_be_bytes()].as_flattened());
}

pub(super) fn encode_heartbeat(out: &mut Vec<u8>) {
    put_frame(out, HEARTBEAT, &[]);
}

pub(super) fn encode_credit(chunks: u16, out: &mut Vec<u8>) {
    let [high, low] = chunks.to_be_bytes();
    put_frame(out, CREDIT, &[SUBSCRIPTION_ID, high, low]);
}

/// The answer to the news that a subscription is now active, or no longer is. Without `from`, it would begin at the next
/// message to be published.
pub(super) fn encode_update_answer(correlation_id: u32, from: Option<u64>, out: &mut Vec<u8>) {
    let mut fields = correlation_id.to_be_bytes().to_vec();
    fields.put_u16(OK);
    match from {
        Some(offset) => put_offset(&mut fields, offset),
        None => fields.put_u16(NEXT),
    }
    put_frame(out, CONSUMER_UPDATE | REPLY, &fields);
}

fn group<'a>(name: &'a str, super_stream: Option<&'a str>) -> Vec<(&'a str, &'a str)> {
    let partition_of = super_stream.map(|super_stream| ("super-stream", super_stream));
    [("single-active-consumer", "true"), ("name", name)].into_iter().chain(partition_of).collect()
}

fn put_offset(out: &mut Vec<u8>, offset: u64) {
    out.put_u16(OFFSET);
    out.put_u64(offset);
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
