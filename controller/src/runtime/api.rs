//! The way to the API server.

use std::{fmt::Debug, sync::Arc};

use kube::{
    Api, Client, Resource,
    api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions},
    core::{NamespaceResourceScope, ObjectMeta, Request},
};
use prometheus_client::metrics::gauge::Gauge;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use weir_shared::object::{ObjectKey, Stored};

use super::{
    client::{self, Guards},
    fence::Fence,
    watches::Watches,
};

/// A kind that lives in namespaces, and can be read.
pub(crate) trait Namespaced:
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
pub(crate) struct ApiClient {
    pub client: Client,
    pub fence: Fence,
    pub watch_health: Arc<Watches>,
    /// Empty for all.
    namespaces: Vec<String>,
}

impl ApiClient {
    pub(crate) fn connect(
        config: kube::Config,
        namespaces: &[String],
        watches_down: Gauge,
    ) -> kube::Result<Self> {
        let mut namespaces = namespaces.to_vec();
        namespaces.sort();
        namespaces.dedup();
        let (fence, watch_health) =
            (Fence::default(), Arc::new(Watches::new(namespaces.len().max(1), watches_down)));
        let guards = Guards { fence: fence.clone(), watches: watch_health.clone() };
        Ok(Self { client: client::connect(config, Some(guards))?, fence, watch_health, namespaces })
    }

    pub(crate) fn watches(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|watched| watched == namespace)
    }

    pub(crate) fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
        namespace: &str,
    ) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    pub(crate) fn watched_apis<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
    ) -> Vec<Api<K>> {
        match self.namespaces.as_slice() {
            [] => vec![Api::all(self.client.clone())],
            some => some.iter().map(|namespace| self.api(namespace)).collect(),
        }
    }

    /// Replaces the status by compare-and-swap, and returns the object as it then is.
    pub(crate) async fn write_status<K: Namespaced>(
        &self,
        of: &ObjectMeta,
        status: &impl Serialize,
    ) -> kube::Result<K> {
        let ObjectMeta { name, namespace, resource_version, .. } = of.clone();
        let metadata = ObjectMeta { name, namespace, resource_version, ..ObjectMeta::default() };
        let mut object = Stored::<K>::new(metadata, json!({}));
        object.status = json!(status);
        let api = self.api::<K>(of.namespace.as_deref().unwrap_or_default());
        api.replace_subresource(
            "status",
            of.name.as_deref().unwrap_or_default(),
            &PostParams::default(),
            &object,
        )
        .await
    }

    /// Adds or removes one finalizer by compare-and-swap, and returns the object as it then is.
    pub(crate) async fn set_finalizer<K: Namespaced>(
        &self,
        of: &ObjectMeta,
        finalizer: &str,
        is_wanted: bool,
    ) -> kube::Result<K> {
        let others = of.finalizers.iter().flatten().map(String::as_str).filter(|it| *it != finalizer);
        let finalizers: Vec<&str> = others.chain(is_wanted.then_some(finalizer)).collect();
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": of.resource_version}});
        let ObjectKey { namespace, name } = ObjectKey::of(of);
        self.api::<K>(&namespace).patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await
    }

    /// Creates an object from its JSON text.
    pub(crate) async fn create<K: Namespaced>(
        &self,
        namespace: &str,
        params: &PostParams,
        text: String,
    ) -> kube::Result<K> {
        let request = Request::new(K::url_path(&(), Some(namespace))).create(params, text.into_bytes());
        self.client.request(request.map_err(kube::Error::BuildRequest)?).await
    }

    /// Deletes an object if it meets the preconditions. One that is already gone is no error.
    pub(crate) async fn delete<K: Namespaced>(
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
