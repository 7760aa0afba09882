//! The way to the API server.

use std::{fmt::Debug, time::Duration};

use anyhow::{Context, Result, anyhow};
use kube::{
    Api, Client, Config, Resource,
    api::{ListParams, Patch, PatchParams},
    config::{KubeConfigOptions, Kubeconfig},
    core::NamespaceResourceScope,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use weir_shared::{
    consumer::{SuperStreamConsumer, SuperStreamConsumerStatus},
    fault::root_cause,
    object::Stored,
};

use crate::cli::Target;

pub(crate) const FIELD_MANAGER: &str = "kubectl-weir";
const TIMEOUT: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 250;

pub(crate) struct Cluster {
    client: Client,
    pub namespace: String,
    /// `--context` and `--kubeconfig` as they were given. A command that we suggest must reach the same cluster.
    pub flags: Vec<String>,
}

impl Cluster {
    pub(crate) async fn connect(target: &Target) -> Result<Self> {
        #[allow(
            deprecated,
            reason = "for its lack of post-quantum key exchange, which docs/security.md states"
        )]
        drop(rustls::crypto::ring::default_provider().install_default());
        let options = KubeConfigOptions { context: target.context.clone(), ..KubeConfigOptions::default() };
        let unreadable =
            |error: &(dyn std::error::Error + 'static)| anyhow!("cannot use the kubeconfig: {error}");
        let mut config = match (&target.kubeconfig, &target.context) {
            (Some(path), _) => {
                let file = Kubeconfig::read_from(path).map_err(|error| unreadable(&error))?;
                Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unreadable(&error))?
            }
            (None, Some(_)) => Config::from_kubeconfig(&options).await.map_err(|error| unreadable(&error))?,
            (None, None) => Config::infer()
                .await
                .ok()
                .context("cannot find a cluster: set KUBECONFIG, or give --kubeconfig")?,
        };
        config.read_timeout = Some(TIMEOUT);
        let context = target.context.iter().map(|it| format!("--context={it}"));
        let kubeconfig = target.kubeconfig.iter().map(|it| format!("--kubeconfig={}", it.display()));
        Ok(Self {
            namespace: target.namespace.clone().unwrap_or(config.default_namespace.clone()),
            flags: context.chain(kubeconfig).collect(),
            client: config.try_into().map_err(explain)?,
        })
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    pub(crate) fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
    ) -> Api<Stored<K>> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    pub(crate) async fn consumer(
        &self,
        name: &str,
    ) -> Result<(Stored<SuperStreamConsumer>, SuperStreamConsumerStatus)> {
        self.read(name, "kubectl weir status").await
    }

    /// The object, and its status. `listing` is the command to suggest if there is none of this name.
    pub(crate) async fn read<K, S>(&self, name: &str, listing: &str) -> Result<(Stored<K>, S)>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug,
        S: DeserializeOwned + Default,
    {
        let object = self.api().get_opt(name).await.map_err(explain)?.with_context(|| {
            format!("namespace {} has no {} {name}: `{listing}` lists them", self.namespace, K::kind(&()))
        })?;
        let status =
            object.subject().read_status().with_context(|| format!("the status of {name} cannot be read"))?;
        Ok((object, status))
    }

    pub(crate) async fn patch<K>(&self, name: &str, patch: &Value) -> kube::Result<Stored<K>>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug,
    {
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        self.api().patch(name, &params, &Patch::Merge(patch)).await
    }

    pub(crate) async fn list<K>(&self, selector: &str) -> Result<Vec<Stored<K>>>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug,
    {
        list(&self.api(), selector).await
    }
}

pub(crate) async fn list<K: Clone + Debug + DeserializeOwned>(
    api: &Api<K>,
    selector: &str,
) -> Result<Vec<K>> {
    let (mut params, mut found) = (ListParams::default().labels(selector).limit(PAGE_SIZE), Vec::new());
    loop {
        let page = api.list(&params).await.map_err(explain)?;
        found.extend(page.items);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(found);
        }
    }
}

/// The API server's own words, or the root cause.
pub(crate) fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status)
            if status.code == 404 && status.details.as_ref().is_none_or(|it| it.name.is_empty()) =>
        {
            anyhow!("the cluster lacks this kind of Weir's: install or upgrade Weir")
        }
        kube::Error::Api(status) => anyhow!("{}", status.message),
        other => anyhow!("cannot reach the API server: {}", root_cause(&other)),
    }
}
