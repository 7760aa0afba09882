//! From a SuperStream's reference to a way into its broker.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;
use kube::core::ObjectMeta;
use reqwest::Url;
use weir_shared::{
    condition::Why,
    naming::{ALLOWED_NAMESPACES_ANNOTATION, allows_reference, is_dns_subdomain},
    object::Address,
    stream::BrokerReference,
};

use super::{
    Broker, Pool,
    client::{Connection, Endpoint},
    cluster,
};
use crate::kubernetes::{Cluster, Namespaced};

#[derive(Debug)]
pub enum Unresolved {
    /// What the reference names no longer exists, or may not be used.
    Gone(Why),
    /// It exists, but does not lead to a broker as it is.
    Unusable(Why),
    Api(kube::Error),
}

impl Unresolved {
    pub(super) fn unusable(message: String) -> Self {
        Self::Unusable(Why::new("BrokerNotFound", message))
    }
}

/// Reads the reference anew each time, so that changed credentials need no restart.
pub async fn resolve(
    kubernetes: &Cluster,
    pool: &Pool,
    reference: &BrokerReference,
    from: &str,
) -> Result<Broker, Unresolved> {
    let connection = match reference {
        BrokerReference::Cluster(address) => cluster::connection(kubernetes, address, from).await?,
        BrokerReference::Secret(address) => {
            let secret: Secret =
                fetch(kubernetes, address, "create it, with the keys uri, username and password").await?;
            check_allowed(reference, &secret.metadata, from)?;
            let keys = Keys::of(secret);
            let url = parse_uri(&keys.text("uri")?)
                .map_err(|problem| Unresolved::unusable(format!("the uri in Secret {address} {problem}")))?;
            keys.connection(Endpoint { url, address: None, authority: keys.bytes("ca.crt") })?
        }
    };
    pool.broker(connection)
        .map_err(|problem| Unresolved::unusable(format!("{reference} cannot be used: {problem}")))
}

pub(super) async fn fetch<K: Namespaced>(
    kubernetes: &Cluster,
    address: &Address,
    remedy: &str,
) -> Result<K, Unresolved> {
    let kind = K::kind(&());
    let missing =
        || Unresolved::Gone(Why::new("BrokerNotFound", format!("{kind} {address} does not exist: {remedy}")));
    // Some of these names come from another operator's status, and go into a URL.
    if !is_dns_subdomain(&address.name) {
        return Err(missing());
    }
    kubernetes.api(&address.namespace).get(&address.name).await.map_err(|error| match error {
        kube::Error::Api(status) if status.code == 404 => missing(),
        kube::Error::Api(status) if status.code == 403 => Unresolved::unusable(format!(
            "the controller may not read {kind} {address}: grant it get on that object"
        )),
        other => Unresolved::Api(other),
    })
}

pub(super) fn check_allowed(
    reference: &BrokerReference,
    target: &ObjectMeta,
    from: &str,
) -> Result<(), Unresolved> {
    if allows_reference(target.annotations.as_ref(), target.namespace.as_deref().unwrap_or_default(), from) {
        return Ok(());
    }
    let message = format!(
        "{reference} is not open to namespace {from}: add it to its annotation {ALLOWED_NAMESPACES_ANNOTATION}"
    );
    Err(Unresolved::Gone(Why::new("ReferenceNotAllowed", message)))
}

/// A Secret's data.
pub(super) struct Keys {
    secret: Address,
    data: BTreeMap<String, k8s_openapi::ByteString>,
}

impl Keys {
    pub fn of(secret: Secret) -> Self {
        Self { secret: Address::of(&secret.metadata), data: secret.data.unwrap_or_default() }
    }

    pub fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        self.data.get(key).map(|value| value.0.clone()).filter(|bytes| !bytes.is_empty())
    }

    /// Without the line break that `echo` and editors leave at the end.
    fn text(&self, key: &str) -> Result<String, Unresolved> {
        let text = self.bytes(key).and_then(|bytes| String::from_utf8(bytes).ok());
        let text = text.map(|text| text.trim_end_matches(['\r', '\n']).to_owned());
        text.ok_or_else(|| {
            Unresolved::unusable(format!("Secret {} has no text under the key {key}: add it", self.secret))
        })
    }

    pub fn connection(&self, endpoint: Endpoint) -> Result<Connection, Unresolved> {
        Ok(Connection { endpoint, username: self.text("username")?, password: self.text("password")? })
    }
}

/// The management API's base. An error never repeats the text, which may hold a password.
pub(super) fn parse_uri(text: &str) -> Result<Url, &'static str> {
    const MALFORMED: &str =
        "is not a URL: write the management API's, such as http://rabbitmq.messaging.svc:15672";
    let text = text.trim();
    let with_scheme = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let mut url = Url::parse(&with_scheme).or(Err(MALFORMED))?;
    if !["http", "https"].contains(&url.scheme()) {
        return Err("is not http or https: write the management API's URL, usually on port 15672");
    }
    url.set_username("").and_then(|()| url.set_password(None)).or(Err(MALFORMED))?;
    url.set_query(None);
    url.set_fragment(None);
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(path.strip_suffix("/api").unwrap_or(&path));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::parse_uri;

    #[test]
    fn a_uri_is_reduced_to_the_apis_base() {
        let uris = [
            ("rabbit:15672", "http://rabbit:15672/"),
            (" https://user:secret@rabbit/mq/api/?x#/queues\n", "https://rabbit/mq"),
            ("http://[::1]:15672/", "http://[::1]:15672/"),
        ];
        for (written, base) in uris {
            assert_eq!(parse_uri(written).unwrap().as_str(), base);
        }
        assert!(parse_uri("amqp://rabbit:5672").unwrap_err().contains("15672"));
        assert!(parse_uri("http://").unwrap_err().contains("not a URL"));
    }
}
