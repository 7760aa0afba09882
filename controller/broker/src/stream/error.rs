//! How the stream protocol can fail.

use std::io;

use crate::error::{self as management, TlsFault, cause};

/// No partition can be asked about.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a stream URI: write rabbitmq-stream://host:5552 or rabbitmq-stream+tls://host:5551")]
    MalformedUri(String),
    #[error(
        "the broker has no stream listener: enable the plugins rabbitmq_stream and rabbitmq_stream_management"
    )]
    NoListener,
    #[error(
        "management uses TLS, and no stream port does: enable the plugin rabbitmq_stream by name, with a TLS listener. \
         Weir uses a plain port only if a stream URI says so"
    )]
    NoTlsListener,
    #[error("the broker cannot be asked for its stream port: {0}")]
    PortUnknown(management::Error),
    #[error("{0}")]
    Unusable(String),
    #[error("{0}")]
    Unreachable(String),
    #[error(transparent)]
    Tls(TlsFault),
    #[error("no answer within {0} s")]
    TimedOut(u64),
    #[error("it closes the connection")]
    Closed,
    #[error("it does not speak the stream protocol: it announces a frame of {0} bytes")]
    HugeFrame(u32),
    #[error("it does not speak the stream protocol: a frame is cut short, or answers nothing that was asked")]
    Garbled,
    #[error("it refuses the user's password")]
    Unauthorized,
    #[error("it refuses the user access to the vhost")]
    VhostRefused,
    #[error("it ends the connection with code {0}; reading offsets needs RabbitMQ 3.11")]
    Ended(u16),
    #[error("this replica no longer leads")]
    Fenced,
    #[error(
        "it silently refuses to store an offset; before RabbitMQ 3.13, the user needs write permission for that"
    )]
    NotStored,
    #[error("{0} cannot be asked: {1}")]
    Refused(String, Refusal),
}

impl Error {
    pub(super) fn of_io(error: &io::Error, host: &str) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match cause::<rustls::Error>(error) {
            Some(tls) => Self::Tls(TlsFault::of(tls, host.to_owned())),
            None if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => Self::Closed,
            None => Self::Unreachable(error.to_string()),
        }
    }
}

/// The broker's answer about one partition, which says nothing of the others.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it does not exist")]
    Missing,
    #[error("it is down, or the node that answers has no copy of it")]
    Unavailable,
    #[error("the user lacks read permission on it")]
    Forbidden,
    #[error("the broker answers with code {0}")]
    Other(u16),
}

impl Refusal {
    pub(super) fn of(code: u16) -> Self {
        match code {
            2 => Self::Missing,
            6 => Self::Unavailable,
            16 => Self::Forbidden,
            other => Self::Other(other),
        }
    }
}
