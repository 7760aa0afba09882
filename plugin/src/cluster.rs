//! The way to the API server.

use std::{fmt::Debug, time::Duration};

use anyhow::{Context, Result};
use http::Uri;
use kube::{
    Api, Client, Config, Resource,
    api::{ListParams, Patch, PatchParams},
    config::AuthInfo,
    core::NamespaceResourceScope,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower::BoxError;
use weir_kubeconfig::proxy;
use weir_shared::{
    consumer::{SuperStreamConsumer, SuperStreamConsumerStatus},
    object::Stored,
};

use crate::{
    cli::Target,
    error::{NoReply, explain},
    tls,
};

pub(crate) const FIELD_MANAGER: &str = "kubectl-weir";
const TIMEOUT: Duration = Duration::from_secs(30);
const PAGE_SIZE: u32 = 250;

#[derive(Clone)]
pub(crate) struct Cluster {
    client: Client,
    config: Config,
    timeout: Duration,
    pub namespace: String,
    /// A command that we suggest must reach the same cluster, as the same user.
    pub flags: Vec<String>,
}

impl Cluster {
    pub(crate) fn connect(target: &Target) -> Result<Self> {
        tls::install();
        let mut config = weir_kubeconfig::load(&target.flags)?;
        if config.proxy_url.is_none() {
            config.proxy_url = proxy::from_environment(&config.cluster_url)?;
        }
        // Like kubectl, it sends no credentials without TLS. Such a server is usually `kubectl proxy`, which adds its own.
        if config.cluster_url.scheme_str() != Some("https") {
            let AuthInfo { impersonate, impersonate_uid, impersonate_groups, .. } = config.auth_info;
            config.auth_info =
                AuthInfo { impersonate, impersonate_uid, impersonate_groups, ..AuthInfo::default() };
        }
        let namespace = target.namespace.clone().unwrap_or(config.default_namespace.clone());
        let timeout = target.request_timeout.unwrap_or(TIMEOUT);
        // For the reply's body, which comes after the call has returned.
        (config.read_timeout, config.reset_reader_on_write) = (Some(timeout), true);
        Ok(Self {
            client: client(config.clone(), timeout)?,
            config,
            timeout,
            namespace,
            flags: target.flags.words(),
        })
    }

    pub(crate) fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    /// The words that make a suggested command reach this namespace.
    pub(crate) fn place(&self) -> Vec<String> {
        [&["-n".to_owned(), self.namespace.clone()], &self.flags[..]].concat()
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    /// For an exec, which may be silent for as long as a handler works, or a person reads.
    pub(crate) fn patient_client(&self) -> Result<Client> {
        let mut config = self.config.clone();
        config.read_timeout = None;
        client(config, self.timeout)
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

/// A client that gives each call `timeout`, retries included, and says of a failed one where it went.
fn client(config: Config, timeout: Duration) -> Result<Client> {
    let route = match &config.proxy_url {
        Some(proxy) => format!("{} through the proxy {}", address(&config.cluster_url), address(proxy)),
        None => address(&config.cluster_url),
    };
    let namespace = config.default_namespace.clone();
    let inner = Client::try_from(config).map_err(explain)?;
    let send = move |request| {
        let (inner, route) = (inner.clone(), route.clone());
        async move {
            let source: BoxError = match tokio::time::timeout(timeout, inner.send(request)).await {
                Ok(Ok(response)) => return Ok(response),
                Ok(Err(error)) => error.into(),
                Err(_) => format!("no answer within --request-timeout={timeout:?}").into(),
            };
            Err(NoReply { route, source })
        }
    };
    Ok(Client::new(tower::service_fn(send), namespace))
}

/// Without the password that a URL may hold.
fn address(url: &Uri) -> String {
    let authority = url.authority().map_or("", |authority| authority.as_str());
    authority.rsplit('@').next().unwrap_or_default().to_owned()
}
