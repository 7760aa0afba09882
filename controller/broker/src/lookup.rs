//! Reading the objects that a reference to a broker names.

use std::{collections::BTreeMap, fmt::Debug};

use kube::{
    Api, Client, Resource,
    core::{NamespaceResourceScope, ObjectMeta},
};
use serde::{Deserialize, de::DeserializeOwned};
use weir_shared::{
    condition::Why,
    naming::{allows_reference, closed_to, is_dns_subdomain},
    object::{ObjectKey, lean_metadata},
    reason::Reason,
};

use crate::connection::{Connection, Endpoint, Identity, StreamPort};

#[derive(Debug)]
pub enum Unresolved {
    /// What the reference names no longer exists, or may not be used.
    Gone(Why),
    /// It exists, but does not lead to a broker as it is.
    Unusable(Why),
    /// The API server gave no answer about this object.
    Api { object: String, source: kube::Error },
}

impl Unresolved {
    pub(crate) fn unusable(message: String) -> Self {
        Self::Unusable(Why::new(Reason::BrokerNotFound, message))
    }
}

pub(crate) async fn fetch<K>(kubernetes: &Client, address: &ObjectKey, remedy: &str) -> Result<K, Unresolved>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
{
    let kind = K::kind(&());
    let missing = || {
        Unresolved::Gone(Why::new(
            Reason::BrokerNotFound,
            format!("{kind} {address} does not exist: {remedy}"),
        ))
    };
    // Some of these names come from another operator's status, and go into a URL.
    if !is_dns_subdomain(&address.name) {
        return Err(missing());
    }
    Api::namespaced(kubernetes.clone(), &address.namespace).get(&address.name).await.map_err(|error| {
        match error {
            kube::Error::Api(status) if status.code == 404 => missing(),
            kube::Error::Api(status) if status.code == 403 => Unresolved::unusable(format!(
                "the controller may not read {kind} {address}: grant it get on that object"
            )),
            source => Unresolved::Api { object: format!("{kind} {address}"), source },
        }
    })
}

/// The object that a reference from the namespace `from` names. Whether one exists in another namespace is that
/// namespace's business, so the error does not tell.
pub(crate) async fn fetch_allowed<K>(
    kubernetes: &Client,
    address: &ObjectKey,
    from: &str,
    remedy: &str,
) -> Result<K, Unresolved>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
{
    match fetch::<K>(kubernetes, address, remedy).await {
        Ok(target) if allows_reference(target.meta().annotations.as_ref(), &address.namespace, from) => {
            Ok(target)
        }
        Ok(_) | Err(Unresolved::Gone(_)) if address.namespace != from => {
            let message = format!("{} {address} {}", K::kind(&()), closed_to(from));
            Err(Unresolved::Gone(Why::new(Reason::ReferenceNotAllowed, message)))
        }
        other => other,
    }
}

/// Only what is needed of a Secret, as no other field may keep it from being read.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = k8s_openapi::api::core::v1::Secret)]
pub(crate) struct Secret {
    #[serde(deserialize_with = "lean_metadata")]
    pub metadata: ObjectMeta,
    data: Option<BTreeMap<String, k8s_openapi::ByteString>>,
}

/// A Secret's data.
pub(crate) struct Keys {
    secret: ObjectKey,
    data: BTreeMap<String, k8s_openapi::ByteString>,
}

impl Keys {
    pub(crate) fn of(secret: Secret) -> Self {
        Self { secret: ObjectKey::of(&secret.metadata), data: secret.data.unwrap_or_default() }
    }

    pub(crate) fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        self.data.get(key).map(|value| value.0.clone()).filter(|bytes| !bytes.is_empty())
    }

    /// Without the byte order mark and the last line break that editors and `echo` leave.
    pub(crate) fn text(&self, key: &str) -> Result<String, Unresolved> {
        let text = self.bytes(key).and_then(|bytes| String::from_utf8(bytes).ok());
        let text =
            text.map(|text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned());
        text.ok_or_else(|| {
            Unresolved::unusable(format!("Secret {} has no text under the key {key}: add it", self.secret))
        })
    }

    pub(crate) fn identity(&self) -> Result<Identity, Unresolved> {
        Ok(Identity { chain: self.text("tls.crt")?.into(), key: self.text("tls.key")?.into() })
    }

    pub(crate) fn connection(
        &self,
        endpoint: Endpoint,
        stream_port: StreamPort,
    ) -> Result<Connection, Unresolved> {
        Ok(Connection {
            endpoint,
            username: self.text("username")?,
            password: self.text("password")?,
            stream_port,
        })
    }
}
