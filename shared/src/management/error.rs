//! How a call to a broker can fail. Each way has a remedy of its own.

use std::time::Duration;

use http::StatusCode;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreachable(String),
    #[error("its host name does not resolve")]
    UnknownHost,
    #[error("no answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("it closes the connection without an answer")]
    Closed,
    #[error("what answers on that port is not plain HTTP")]
    NotHttp,
    #[error(transparent)]
    Tls(TlsFault),
    #[error("it redirects, and Weir follows no redirect")]
    Redirected,
    #[error("its reply is over {0} MiB")]
    TooLarge(usize),
    #[error("it does not answer as RabbitMQ's management API does")]
    NotABroker,
    #[error("something on the way changes or refuses encoded characters in the path, such as %2F")]
    PathRewritten,
    #[error("it answered 401{0}")]
    Unauthorized(Detail),
    #[error("it answered 404")]
    NotFound,
    #[error("it answered {}{}", .0.as_u16(), .1)]
    Failed(StatusCode, Detail),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TlsFault {
    #[error("its certificate was signed by no CA that Weir trusts")]
    UnknownIssuer,
    /// The host may come from a Secret, so it is not shown.
    #[error("its certificate is for other names")]
    WrongName(String),
    #[error("its certificate has expired, or is not valid yet")]
    OutOfDate,
    #[error("its certificate is a CA's, as `openssl req -x509` makes by default")]
    IsAuthority,
    #[error("its certificate has no extensions, as `openssl x509 -req` makes by default")]
    Version1,
    #[error("it demands a client certificate")]
    WantsClientCertificate,
    #[error("it refuses Weir's client certificate")]
    RefusesClientCertificate,
    #[error("what answers on that port is not TLS")]
    NotTls,
    #[error("TLS fails: {0}")]
    Other(String),
}

impl Error {
    /// Whether the call was judged, so that trying it again at once would not help.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Failed(status, _) => status.is_client_error(),
            other => matches!(other, Self::Unauthorized(_) | Self::NotFound),
        }
    }
}

/// The broker's own words for a failure, if it gave any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail(pub Option<String>);

impl Detail {
    pub fn mentions(&self, words: &str) -> bool {
        self.0.as_ref().is_some_and(|reason| reason.to_lowercase().contains(words))
    }
}

impl std::fmt::Display for Detail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().map_or(Ok(()), |reason| write!(f, " ({reason})"))
    }
}
