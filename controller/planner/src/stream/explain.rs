//! A broker's failures, as reasons and as something that a person can act on.

use weir_shared::{
    condition::Why,
    fault::quote,
    management::{ClusterFacts, Detail, Error, StatusCode, TlsFault},
    reason::Reason,
    stream::{BrokerReference, Stream},
};

const URI_ANNOTATION: &str = "the annotation rabbitmq.com/operator-connection-uri";

pub(crate) fn failed_call(stream: &Stream, cluster: Option<ClusterFacts>, error: &Error) -> Why {
    let (broker, vhost, cluster) =
        (&stream.broker, quote(&stream.topology.vhost), cluster.unwrap_or_default());
    let (reason, message) = match error {
        Error::Unauthorized(detail) => (
            Reason::Unauthorized,
            format!(
                "the broker refuses the user of {broker}: {error}; {}",
                login_remedy(detail, &vhost, broker, cluster)
            ),
        ),
        Error::NotFound => (
            Reason::VhostNotFound,
            format!(
                "the broker of {broker} has no vhost {vhost} that its user may see: create it, and give the user permissions in it"
            ),
        ),
        Error::Failed(StatusCode::BAD_REQUEST, detail)
            if detail.mentions(" limit ") && detail.mentions("reached") =>
        {
            let limit = if detail.mentions("limit in vhost") {
                format!("max-queues of vhost {vhost} with `rabbitmqctl set_vhost_limits`")
            } else {
                "cluster_queue_limit or cluster_exchange_limit in the broker's configuration".to_owned()
            };
            (Reason::LimitReached, format!("the broker of {broker} has no room: {error}; raise {limit}"))
        }
        Error::Failed(status, detail) => {
            // The broker gives a reason with nearly every refusal, so one without is likely another server's.
            let remedy = match (proxy_remedy(*status), &detail.0) {
                (Some(proxy), None) => {
                    format!("check that {}. If it does, {proxy}", where_it_must_lead(broker))
                }
                _ => "check its log and its nodes".to_owned(),
            };
            let message =
                format!("the broker of {broker} failed a call: {error}; {remedy}. Weir keeps trying");
            (Reason::BrokerUnreachable, message)
        }
        _ => (
            Reason::BrokerUnreachable,
            format!(
                "cannot use the broker of {broker}: {error}; {}. Weir keeps trying",
                connection_remedy(broker, cluster, error)
            ),
        ),
    };
    Why::new(reason, message)
}

fn login_remedy(detail: &Detail, vhost: &str, broker: &BrokerReference, cluster: ClusterFacts) -> String {
    if detail.mentions("management user") {
        "give the user the management tag".to_owned()
    } else if detail.mentions("localhost") {
        "create another user, as this one is among the broker's loopback_users".to_owned()
    } else if detail.mentions("basic auth") {
        "Weir logs in with a password, so set management.disable_basic_auth = false".to_owned()
    } else if ["access", "permission"].iter().any(|words| detail.mentions(words)) {
        format!(
            "give the user configure, write and read permissions on the super stream's names in vhost {vhost}"
        )
    } else if cluster.imports_definitions {
        "the cluster imports definitions, which replace its default user: add that user to them, or use a \
         connectionSecret"
            .to_owned()
    } else if detail.0.is_none() {
        let leads = where_it_must_lead(broker);
        format!(
            "check its password, and that {leads}. A proxy on the way must pass the Authorization header on"
        )
    } else {
        "check its password and its name".to_owned()
    }
}

/// What to do if it is a proxy that answers so.
fn proxy_remedy(status: StatusCode) -> Option<&'static str> {
    match status.as_u16() {
        502..=504 => Some(
            "a proxy on the way cannot reach the broker, so check that the broker runs, and the proxy's route to it",
        ),
        400 => Some("a proxy on the way may refuse %2F in a path, or expect https"),
        401..=499 => Some(
            "a proxy on the way refuses it, so let it pass GET, PUT, POST and DELETE under /api, or go round it",
        ),
        _ => None,
    }
}

fn address_field(broker: &BrokerReference) -> &'static str {
    match broker {
        BrokerReference::Secret(_) => "the uri",
        BrokerReference::Cluster(_) => URI_ANNOTATION,
    }
}

fn where_it_must_lead(broker: &BrokerReference) -> String {
    format!(
        "{} leads to the management API, usually http on port 15672 or https on 15671, with management.path_prefix as \
         its only path",
        address_field(broker)
    )
}

fn connection_remedy(broker: &BrokerReference, cluster: ClusterFacts, error: &Error) -> String {
    let (address, leads) = (address_field(broker), where_it_must_lead(broker));
    match error {
        Error::UnknownHost => format!(
            "the controller runs in another namespace, so in {address} write a Service as <name>.<namespace>.svc"
        ),
        Error::TimedOut(_) => format!(
            "check that it runs and is not overloaded, that network policies let the controller in, and that {leads}"
        ),
        Error::NotHttp | Error::Tls(TlsFault::NotTls) => format!("check that {leads}"),
        Error::Redirected => format!(
            "in {address}, write the address that it redirects to. That is often https, or has a path prefix"
        ),
        Error::NotABroker | Error::TooLarge(_) => format!("check that {leads}, and no login page in between"),
        Error::PathRewritten => {
            format!("check that {leads}. If it does, have the proxy pass paths on unchanged, or go round it")
        }
        Error::Tls(fault) => certificate_remedy(broker, cluster, fault),
        _ => format!("check that it runs, and that {leads}"),
    }
}

fn certificate_remedy(broker: &BrokerReference, cluster: ClusterFacts, fault: &TlsFault) -> String {
    let is_secret = matches!(broker, BrokerReference::Secret(_));
    let remedy = match fault {
        TlsFault::UnknownIssuer if is_secret => {
            "put its CA under the Secret's key ca.crt, and have the broker send any intermediate certificate"
        }
        TlsFault::UnknownIssuer if cluster.has_vault_tls => {
            "Weir cannot read Vault, so put the CA under ca.crt in a Secret, and name that in the cluster's tls.caSecretName"
        }
        TlsFault::UnknownIssuer => {
            "put its CA under ca.crt in the Secret that the cluster's tls.secretName or tls.caSecretName names"
        }
        TlsFault::WrongName(_) if is_secret => {
            "reissue it with the uri's host as a subjectAltName, or write one of its names in the uri"
        }
        TlsFault::WrongName(host) => {
            return format!(
                "reissue it for {host} too, or write https://<one of its names>:15671 in {URI_ANNOTATION}"
            );
        }
        TlsFault::OutOfDate => "renew it, and check the clocks",
        TlsFault::IsAuthority | TlsFault::Version1 => {
            "reissue it with `openssl req -x509 -addext basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:<host>`"
        }
        TlsFault::WantsClientCertificate if is_secret => {
            "add one to the Secret, under the keys tls.crt and tls.key"
        }
        TlsFault::WantsClientCertificate => {
            "put one in a Secret beside the cluster, and name that in its annotation weir.dev/client-certificate"
        }
        TlsFault::RefusesClientCertificate => {
            "give Weir one that is in date, from a CA that the broker trusts"
        }
        TlsFault::NotTls | TlsFault::Other(_) => {
            "check the broker's management.ssl settings; Weir speaks TLS 1.2 and 1.3"
        }
    };
    remedy.to_owned()
}

pub(crate) fn writes_vanish(stream: &Stream) -> Why {
    let message = format!(
        "the broker of {} accepts Weir's writes and does not show them: check its nodes. Weir keeps trying",
        stream.broker
    );
    Why::new(Reason::BrokerUnreachable, message)
}
