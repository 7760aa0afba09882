//! How the stream protocol can fail.

use std::io;

use weir_shared::{
    fault::cause,
    management::{self, TlsFault},
    partition::Refusal,
};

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
    #[error("it does not offer the mechanism PLAIN, by which Weir logs in")]
    NoPlain,
    #[error("it lets the user in only from the broker's own host")]
    LoopbackOnly,
    #[error(
        "it does not open the vhost: the user has no access, the vhost is down, or a connection limit is reached"
    )]
    VhostRefused,
    #[error("it ends the connection with code {0}; reading offsets needs RabbitMQ 3.11")]
    Ended(u16),
    #[error("it ends the subscription, as the partition is deleted or one of its nodes has gone")]
    Unsubscribed,
    #[error("this replica no longer leads")]
    Fenced,
    #[error("{0} cannot be asked: {1}")]
    Refused(String, Refusal),
    #[error("{0} does not take it: {1}")]
    NotWritten(String, String),
}

impl Error {
    pub(super) fn of_io(error: &io::Error, host: &str) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match cause::<rustls::Error>(error) {
            Some(tls) => Self::Tls(crate::error::tls_fault(tls, host.to_owned())),
            None if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => Self::Closed,
            None => Self::Unreachable(error.to_string()),
        }
    }
}

/// For a connection that is open, whose host need not be named.
pub(super) fn failed(error: io::Error) -> Error {
    Error::of_io(&error, "")
}
