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

use crate::keys::{Keys, MissingKey};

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

impl Secret {
    pub(crate) fn into_keys(self) -> Keys {
        let data = self.data.into_iter().flatten().map(|(key, value)| (key, value.0));
        Keys { secret: ObjectKey::of(&self.metadata).to_string(), data: data.collect() }
    }
}

impl From<MissingKey> for Unresolved {
    fn from(error: MissingKey) -> Self {
        Self::unusable(error.to_string())
    }
}
