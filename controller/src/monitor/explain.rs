//! A broker's failures, with their remedies.

use weir_broker::stream::Error;
use weir_shared::management::{Detail, StatusCode, TlsFault};

pub(crate) fn stream_port(error: &Error) -> String {
    let uri = "the Secret's streamUri, or the RabbitmqCluster's annotation weir.dev/stream-uri";
    let remedy = match error {
        Error::MalformedUri(_)
        | Error::NoListener
        | Error::NoTlsListener
        | Error::Ended(_)
        | Error::Unsubscribed
        | Error::Fenced
        | Error::NotWritten(..)
        | Error::Refused(..) => return error.to_string(),
        Error::Tls(TlsFault::WantsClientCertificate | TlsFault::RefusesClientCertificate) => {
            "give Weir one that the broker trusts, as tls.crt and tls.key in the Secret, or by the RabbitmqCluster's \
             annotation weir.dev/client-certificate"
                .to_owned()
        }
        Error::Tls(TlsFault::NotTls) | Error::HugeFrame(_) | Error::Garbled => {
            format!("correct the scheme and the port in {uri}")
        }
        Error::Tls(_) | Error::Unusable(_) => {
            "check ca.crt, and the certificate of the broker's stream listener".to_owned()
        }
        Error::NoPlain => "add PLAIN to the broker's auth_mechanisms".to_owned(),
        Error::LoopbackOnly => "give Weir another user, or take this one out of loopback_users".to_owned(),
        Error::PortUnknown(cause) => return whole_broker(cause),
        Error::Unauthorized | Error::VhostRefused => {
            "see the SuperStream's status".to_owned()
        }
        Error::Unreachable(_) | Error::TimedOut(_) | Error::Closed => format!(
            "enable the plugin rabbitmq_stream by name, and let the controller reach its port. If that is not at the \
             management API's host, set {uri}"
        ),
    };
    format!("the stream port cannot be used: {error}; {remedy}")
}

/// No advice about a port or a plugin helps while the management API fails too.
pub(super) fn whole_broker(error: &weir_shared::management::Error) -> String {
    format!(
        "the broker cannot be asked: {error}; check that it runs, and that the Secret's uri or the RabbitmqCluster leads \
         to it. The SuperStream's status tells more"
    )
}

/// Weir has logged in, so the port is right.
pub(super) fn open_connection(error: Error) -> String {
    match error {
        Error::Unreachable(_) | Error::TimedOut(_) | Error::Closed => format!(
            "the stream port cannot be used: {error}; the node took the login, so it may be stopping, or cut off from \
             a partition's leader: check the broker's cluster"
        ),
        other => stream_port(&other),
    }
}

pub(super) fn listing(error: weir_shared::management::Error) -> String {
    use weir_shared::management::Error::{Failed, NotFound, Unauthorized};
    match &error {
        Failed(StatusCode::BAD_REQUEST, detail) if detail.mentions("stats") => format!(
            "the broker keeps no statistics: {error}; set management_agent.disable_metrics_collector and \
             management.disable_stats to false. The first is true in the official image without -management"
        ),
        // Without the plugin the path is taken for a file's, and one with an encoded slash is a bad request.
        NotFound | Failed(StatusCode::BAD_REQUEST, Detail(None)) => {
            "the broker does not list its stream consumers: enable the plugin rabbitmq_stream_management, and check \
             that the vhost exists"
                .to_owned()
        }
        Unauthorized(_) => {
            format!("the broker refuses its user: {error}; check its password, and give it the monitoring tag")
        }
        _ => whole_broker(&error),
    }
}
