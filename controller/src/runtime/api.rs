//! The way to the API server.

use std::{fmt::Debug, time::Duration};

use kube::{
    Api, Client, Resource,
    api::{DeleteParams, PostParams, Preconditions},
    client::ClientBuilder,
    core::{NamespaceResourceScope, ObjectMeta},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use tower::{limit::ConcurrencyLimitLayer, timeout::TimeoutLayer};
use weir_shared::{fault::root_cause, object::Stored};

pub const MAX_CALLS: usize = 32;
/// Until a reply's head arrives. The client has no deadline of its own.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// The API server ends a watch after five minutes at most, so a longer silence is a dead connection.
const READ_TIMEOUT: Duration = Duration::from_secs(310);

/// A failed call to the API server, with the step that made it.
pub type StepError = weir_planner::execute::Error<kube::Error>;

/// A kind that lives in namespaces, and can be read.
pub trait Namespaced:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
}

impl<K> Namespaced for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    /// Empty for all.
    namespaces: Vec<String>,
}

pub fn client(mut config: kube::Config) -> kube::Result<Client> {
    config.read_timeout = Some(READ_TIMEOUT);
    let builder = ClientBuilder::try_from(config)?.with_layer(&TimeoutLayer::new(CALL_TIMEOUT));
    Ok(builder.with_layer(&ConcurrencyLimitLayer::new(MAX_CALLS)).build())
}

impl Cluster {
    pub fn connect(config: kube::Config, namespaces: &[String]) -> kube::Result<Self> {
        let mut namespaces = namespaces.to_vec();
        namespaces.sort();
        namespaces.dedup();
        Ok(Self { client: client(config)?, namespaces })
    }

    pub fn watches(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|watched| watched == namespace)
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
        namespace: &str,
    ) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    pub fn watched_apis<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Vec<Api<K>> {
        match self.namespaces.as_slice() {
            [] => vec![Api::all(self.client.clone())],
            some => some.iter().map(|namespace| self.api(namespace)).collect(),
        }
    }

    /// Replaces the status by compare-and-swap, and returns the object as it then is.
    pub async fn write_status<K: Namespaced>(
        &self,
        of: &ObjectMeta,
        status: &impl Serialize,
    ) -> kube::Result<Stored<K>> {
        let ObjectMeta { name, namespace, resource_version, .. } = of.clone();
        let api = self.api::<Stored<K>>(namespace.as_deref().unwrap_or_default());
        let mut object =
            Stored::new(ObjectMeta { name, namespace, resource_version, ..ObjectMeta::default() }, json!({}));
        object.status = json!(status);
        api.replace_status(of.name.as_deref().unwrap_or_default(), &PostParams::default(), &object).await
    }

    /// Deletes an object if it meets the preconditions. One that is already gone is no error.
    pub async fn delete<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
        only: Preconditions,
    ) -> kube::Result<()> {
        match self.api::<K>(namespace).delete(name, &DeleteParams::default().preconditions(only)).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            deleted => deleted.map(drop),
        }
    }
}

/// An error in one line: the API server's own words, or the root cause.
pub fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => root_cause(other),
    }
}
