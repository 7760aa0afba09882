//! Tells which way a call to a broker has failed.

use std::time::Duration;

use reqwest::StatusCode;
use rustls::{AlertDescription, CertificateError};
use serde::Deserialize;
use weir_shared::{
    fault::{cause, root_cause, shorten},
    management::{Detail, Error, TlsFault},
    text::printable,
};

use crate::destination::LinkLocal;

const MAX_REASON_CHARS: usize = 200;

/// For a call that got no answer.
pub(crate) fn of_transport(error: reqwest::Error, timeout: Duration) -> Error {
    let host = error.url().and_then(|url| url.host_str()).unwrap_or_default().to_owned();
    let error = error.without_url();
    let http = cause::<hyper::Error>(&error);
    if error.is_timeout() {
        Error::TimedOut(timeout)
    } else if let Some(refusal) = cause::<LinkLocal>(&error) {
        Error::Unreachable(refusal.to_string())
    } else if error.is_dns() {
        Error::UnknownHost
    } else if let Some(tls) = cause::<rustls::Error>(&error) {
        Error::Tls(tls_fault(tls, host))
    } else if http.is_some_and(hyper::Error::is_parse) {
        Error::NotHttp
    } else if http.is_some() {
        Error::Closed
    } else {
        Error::Unreachable(shorten(&root_cause(&error), MAX_REASON_CHARS))
    }
}

/// For an answer that is no success.
pub(crate) fn of_reply(status: StatusCode, detail: Detail, path: &str) -> Error {
    match status {
        _ if status.is_redirection() => Error::Redirected,
        StatusCode::UNAUTHORIZED => Error::Unauthorized(detail),
        StatusCode::NOT_FOUND => Error::NotFound,
        // With its slash decoded, the path names another route, which takes no writes.
        StatusCode::METHOD_NOT_ALLOWED if path.contains("%2F") => Error::PathRewritten,
        StatusCode::FORBIDDEN if detail.0.is_some() => Error::Unauthorized(detail),
        _ => Error::Failed(status, detail),
    }
}

pub(crate) fn tls_fault(error: &rustls::Error, host: String) -> TlsFault {
    use CertificateError as Bad;
    let other = || TlsFault::Other(shorten(&error.to_string(), MAX_REASON_CHARS));
    match error {
        rustls::Error::InvalidCertificate(fault) => match fault {
            Bad::UnknownIssuer | Bad::BadSignature => TlsFault::UnknownIssuer,
            Bad::NotValidForName | Bad::NotValidForNameContext { .. } => TlsFault::WrongName(host),
            Bad::Expired | Bad::ExpiredContext { .. } | Bad::NotValidYet | Bad::NotValidYetContext { .. } => {
                TlsFault::OutOfDate
            }
            Bad::Other(inner) => match inner.0.downcast_ref() {
                Some(webpki::Error::CaUsedAsEndEntity) => TlsFault::IsAuthority,
                Some(webpki::Error::UnsupportedCertVersion) => TlsFault::Version1,
                _ => other(),
            },
            _ => other(),
        },
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => {
            TlsFault::WantsClientCertificate
        }
        rustls::Error::AlertReceived(
            AlertDescription::UnknownCA
            | AlertDescription::BadCertificate
            | AlertDescription::CertificateExpired,
        ) => TlsFault::RefusesClientCertificate,
        rustls::Error::InvalidMessage(_) => TlsFault::NotTls,
        _ => other(),
    }
}

pub(crate) fn detail(reply: &[u8], password: &str) -> Detail {
    #[derive(Deserialize)]
    struct Failure {
        #[serde(rename = "error")]
        _error: String,
        reason: String,
    }
    Detail(serde_json::from_slice(reply).ok().map(|Failure { reason, .. }| {
        let reason = if password.is_empty() { reason } else { reason.replace(password, "***") };
        // The cause follows the object's name, which may be long.
        let start = reason.rfind("': ").filter(|_| reason.len() > MAX_REASON_CHARS).map_or(0, |at| at + 3);
        printable(&shorten(reason[start..].trim(), MAX_REASON_CHARS))
    }))
}
