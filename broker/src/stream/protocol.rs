//! The keys of frames, and the codes of replies.
//!
//! A frame is its size, a key, a version and its fields, all big-endian. A reply has its request's key with the high bit
//! set, then the request's correlation id and a code. The broker's source has the details, in `PROTOCOL.adoc`.

use weir_shared::partition::Refusal;

pub(super) const DECLARE_PUBLISHER: u16 = 1;
pub(super) const PUBLISH: u16 = 2;
pub(super) const PUBLISH_CONFIRM: u16 = 3;
pub(super) const PUBLISH_ERROR: u16 = 4;
pub(super) const SUBSCRIBE: u16 = 7;
pub(super) const DELIVER: u16 = 8;
pub(super) const CREDIT: u16 = 9;
pub(super) const STORE_OFFSET: u16 = 10;
pub(super) const QUERY_OFFSET: u16 = 11;
pub(super) const UNSUBSCRIBE: u16 = 12;
pub(super) const METADATA_UPDATE: u16 = 16;
pub(super) const PEER_PROPERTIES: u16 = 17;
pub(super) const SASL_HANDSHAKE: u16 = 18;
pub(super) const SASL_AUTHENTICATE: u16 = 19;
pub(super) const TUNE: u16 = 20;
pub(super) const OPEN: u16 = 21;
pub(super) const CLOSE: u16 = 22;
pub(super) const HEARTBEAT: u16 = 23;
pub(super) const CONSUMER_UPDATE: u16 = 26;
pub(super) const STREAM_STATS: u16 = 28;
pub(super) const REPLY: u16 = 0x8000;
pub(super) const VERSION: u16 = 1;

pub(super) const OK: u16 = 1;
pub(super) const NO_SUCH_STREAM: u16 = 2;
pub(super) const NOT_AVAILABLE: u16 = 6;
pub(super) const NO_SUCH_MECHANISM: u16 = 7;
pub(super) const LOOPBACK_ONLY: u16 = 11;
pub(super) const FRAME_TOO_LARGE: u16 = 14;
pub(super) const ACCESS_REFUSED: u16 = 16;
pub(super) const NO_OFFSET: u16 = 19;

pub(super) fn refusal(code: u16) -> Refusal {
    match code {
        NO_SUCH_STREAM => Refusal::Missing,
        NOT_AVAILABLE => Refusal::Down,
        ACCESS_REFUSED => Refusal::Forbidden,
        other => Refusal::Other(other),
    }
}

/// Only a node that has a replica takes a subscription.
pub(super) fn refusal_to_subscribe(code: u16) -> Refusal {
    if code == NOT_AVAILABLE { Refusal::NoReplica } else { refusal(code) }
}
