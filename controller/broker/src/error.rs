//! How a call to a broker can fail. Each way has a remedy of its own.

use std::time::Duration;

use reqwest::StatusCode;
use rustls::{AlertDescription, CertificateError};
use serde::Deserialize;
use weir_shared::{
    fault::{cause, root_cause, shorten},
    text::printable,
};

use crate::destination::LinkLocal;

const MAX_REASON_CHARS: usize = 200;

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

    /// For a call that got no answer.
    pub(crate) fn of_transport(error: reqwest::Error, timeout: Duration) -> Self {
        let host = error.url().and_then(|url| url.host_str()).unwrap_or_default().to_owned();
        let error = error.without_url();
        let http = cause::<hyper::Error>(&error);
        if error.is_timeout() {
            Self::TimedOut(timeout)
        } else if let Some(refusal) = cause::<LinkLocal>(&error) {
            Self::Unreachable(refusal.to_string())
        } else if error.is_dns() {
            Self::UnknownHost
        } else if let Some(tls) = cause::<rustls::Error>(&error) {
            Self::Tls(TlsFault::of(tls, host))
        } else if http.is_some_and(hyper::Error::is_parse) {
            Self::NotHttp
        } else if http.is_some() {
            Self::Closed
        } else {
            Self::Unreachable(shorten(&root_cause(&error), MAX_REASON_CHARS))
        }
    }

    /// For an answer that is no success.
    pub(crate) fn of_reply(status: StatusCode, detail: Detail, path: &str) -> Self {
        match status {
            _ if status.is_redirection() => Self::Redirected,
            StatusCode::UNAUTHORIZED => Self::Unauthorized(detail),
            StatusCode::NOT_FOUND => Self::NotFound,
            // With its slash decoded, the path names another route, which takes no writes.
            StatusCode::METHOD_NOT_ALLOWED if path.contains("%2F") => Self::PathRewritten,
            StatusCode::FORBIDDEN if detail.0.is_some() => Self::Unauthorized(detail),
            _ => Self::Failed(status, detail),
        }
    }
}

impl TlsFault {
    pub(crate) fn of(error: &rustls::Error, host: String) -> Self {
        use CertificateError as Bad;
        let other = || Self::Other(shorten(&error.to_string(), MAX_REASON_CHARS));
        match error {
            rustls::Error::InvalidCertificate(fault) => match fault {
                Bad::UnknownIssuer | Bad::BadSignature => Self::UnknownIssuer,
                Bad::NotValidForName | Bad::NotValidForNameContext { .. } => Self::WrongName(host),
                Bad::Expired
                | Bad::ExpiredContext { .. }
                | Bad::NotValidYet
                | Bad::NotValidYetContext { .. } => Self::OutOfDate,
                Bad::Other(inner) => match inner.0.downcast_ref() {
                    Some(webpki::Error::CaUsedAsEndEntity) => Self::IsAuthority,
                    Some(webpki::Error::UnsupportedCertVersion) => Self::Version1,
                    _ => other(),
                },
                _ => other(),
            },
            rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => {
                Self::WantsClientCertificate
            }
            rustls::Error::AlertReceived(
                AlertDescription::UnknownCA
                | AlertDescription::BadCertificate
                | AlertDescription::CertificateExpired,
            ) => Self::RefusesClientCertificate,
            rustls::Error::InvalidMessage(_) => Self::NotTls,
            _ => other(),
        }
    }
}

/// The broker's own words for a failure, if it gave any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail(pub Option<String>);

impl Detail {
    pub(crate) fn read(reply: &[u8], password: &str) -> Self {
        #[derive(Deserialize)]
        struct Failure {
            #[serde(rename = "error")]
            _error: String,
            reason: String,
        }
        Self(serde_json::from_slice(reply).ok().map(|Failure { reason, .. }| {
            let reason = if password.is_empty() { reason } else { reason.replace(password, "***") };
            // The cause follows the object's name, which may be long.
            let start =
                reason.rfind("': ").filter(|_| reason.len() > MAX_REASON_CHARS).map_or(0, |at| at + 3);
            printable(&shorten(reason[start..].trim(), MAX_REASON_CHARS))
        }))
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.0.as_ref().is_some_and(|reason| reason.to_lowercase().contains(words))
    }
}

impl std::fmt::Display for Detail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().map_or(Ok(()), |reason| write!(f, " ({reason})"))
    }
}
