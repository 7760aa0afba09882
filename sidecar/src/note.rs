//! What the log says of a partition. No note holds a byte of a message, or of an answer.

use std::fmt;

use crate::{
    decode::chunk::Unreadable,
    outcome::{Absence, Failure},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    AwaitingHandler { port: u16 },
    Disconnected(String),
    Standby,
    NodeBehind,
    Reading { from: u64 },
    BeyondTheEnd { stored: u64, from: u64 },
    PassedByRetention { stored: u64, first: u64 },
    NoKey { offset: u64 },
    Failed { offset: u64, attempt: u32, failure: Failure, is_slowed: bool },
    Away(Absence),
    Handled { offset: u64, attempt: u32 },
    SetAside { offset: u64 },
    NoLetter { offset: u64, cause: String },
    Unreadable(Unreadable),
    NotStored { offset: u64 },
    LettingGo,
    Abandoned { count: usize },
    Ended { stored: Option<u64> },
}

impl Note {
    pub(crate) fn is_trouble(&self) -> bool {
        use Note::{AwaitingHandler, Ended, Handled, Reading, Standby};
        !matches!(self, AwaitingHandler { .. } | Standby | Reading { .. } | Handled { .. } | Ended { .. })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AwaitingHandler { port } => {
                write!(
                    f,
                    "waiting for the handler to listen on 127.0.0.1:{port}; if this lasts, check delivery.port"
                )
            }
            Self::Disconnected(cause) => {
                write!(f, "the broker cannot be used, and is dialled again: {cause}")
            }
            Self::Standby => f.write_str("on standby"),
            Self::NodeBehind => {
                f.write_str("the broker's node is cut off or has yet to catch up, so another is dialled")
            }
            Self::Reading { from } => write!(f, "reading from offset {from}"),
            Self::BeyondTheEnd { stored, from } => write!(
                f,
                "the stored offset, {stored}, lies beyond the end; reading from the end, offset {from}. If earlier \
                 messages are unhandled, reset the offset"
            ),
            Self::PassedByRetention { stored, first } => write!(
                f,
                "retention has dropped up to {} messages after the stored offset, {stored}; reading from offset {first}",
                first - stored - 1
            ),
            Self::NoKey { offset } => {
                write!(
                    f,
                    "offset {offset} has no key, and all such messages count as one key: check delivery.key"
                )
            }
            Self::Failed { offset, attempt, failure, is_slowed } => {
                let pace = if *is_slowed {
                    "; at most one request a second goes out until one succeeds"
                } else {
                    ""
                };
                write!(f, "offset {offset} has failed attempt {attempt}, and is tried again: {failure}{pace}")
            }
            Self::Away(absence) => write!(f, "paused, as the handler is away: {absence}"),
            Self::Handled { offset, attempt } => write!(f, "offset {offset} is handled at attempt {attempt}"),
            Self::SetAside { offset } => write!(f, "offset {offset} is set aside as a dead letter"),
            Self::NoLetter { offset, cause } => {
                write!(f, "offset {offset} waits, as its dead letter cannot be written: {cause}")
            }
            Self::Unreadable(Unreadable { offsets, fault }) => write!(
                f,
                "stopped before offsets {} to {}, which cannot be read and are not skipped: {fault}",
                offsets.start,
                offsets.end.saturating_sub(1)
            ),
            Self::NotStored { offset } => write!(
                f,
                "paused, as the broker does not store offset {offset}; before RabbitMQ 3.13, the user needs write \
                 permission"
            ),
            Self::LettingGo => {
                f.write_str("leaving it to another pod, as the handler's port keeps refusing connections")
            }
            Self::Abandoned { count } => {
                write!(f, "waiting no longer for the requests in flight: {count} will be repeated")
            }
            Self::Ended { stored: Some(offset) } => write!(f, "no longer reading; offset {offset} is stored"),
            Self::Ended { stored: None } => f.write_str("no longer reading; no offset is stored"),
        }
    }
}
