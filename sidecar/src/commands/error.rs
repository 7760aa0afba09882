//! Why a command ends early.

use std::io;

use weir_broker::stream;

use crate::decode::chunk::Unreadable;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the broker cannot be used: {0}")]
    Broker(#[from] stream::Error),
    #[error("offsets {} to {} cannot be read: {}", .0.offsets.start, .0.offsets.end.saturating_sub(1), .0.fault)]
    Unreadable(Unreadable),
    #[error("another redrive is under way: wait for it. One that has lost its pod ends within two minutes")]
    Claimed,
    #[error("the stream of letters has been down, or was deleted")]
    ClaimLost,
    #[error("the plugin has said nothing for too long")]
    Forsaken,
    #[error("the sidecar does not know this request: use the plugin of its version")]
    Garbled,
    #[error("the plugin cannot be reached: {0}")]
    Io(#[from] io::Error),
}
