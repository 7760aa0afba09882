//! A failure of the stream protocol, with its remedy.

use weir_broker::{TlsFault, stream::Error};

pub(crate) fn explain(error: &Error) -> String {
    let uri = "the Secret's streamUri, or the RabbitmqCluster's annotation weir.dev/stream-uri";
    let remedy = match error {
        Error::MalformedUri(_) | Error::NoListener | Error::NoTlsListener | Error::Ended(_) | Error::Fenced | Error::Refused(..) => {
 return error.to_string();
}
        Error::NotStored => return format!("the broker cannot be used: {error}"),
        Error::Tls(TlsFault::WantsClientCertificate | TlsFault::RefusesClientCertificate) => {
            "give Weir one that the broker trusts, as tls.crt and tls.key in the Secret, or by the RabbitmqCluster's \
             annotation weir.dev/client-certificate"
                .to_owned()
        }
        Error::Tls(TlsFault::NotTls) | Error::HugeFrame(_) | Error::Garbled => format!("correct the scheme and the port in {uri}"),
        Error::Tls(_) | Error::Unusable(_) => "check ca.crt, and the certificate of the broker's stream listener".to_owned(),
        Error::Unauthorized | Error::VhostRefused | Error::PortUnknown(_) => "see the SuperStream's status".to_owned(),
        Error::Unreachable(_) | Error::TimedOut(_) | Error::Closed => format!(
            "enable the plugin rabbitmq_stream by name, and let the controller reach its port. If that is not at the \
             management API's host, set {uri}"
        ),
    };
    format!("the stream port cannot be used: {error}; {remedy}")
}
