//! The way into a broker that RabbitMQ's cluster operator runs.

use k8s_openapi::api::core::v1::{Service, ServiceSpec};
use kube::{
    Client,
    core::{ObjectMeta, Resource},
};
use serde::Deserialize;
use serde_json::Value;
use weir_shared::{
    condition::Why,
    object::{Address, Stored},
    reason::Reason,
    stream::BrokerReference,
};

use crate::{
    connection::{Connection, Endpoint, parse_uri},
    lookup::{Keys, Secret, Unresolved, check_allowed, fetch},
};

const URI_ANNOTATION: &str = "rabbitmq.com/operator-connection-uri";
const AWAIT_OPERATOR: &str = "check that RabbitMQ's cluster operator has finished setting the cluster up";

/// Only names the kind. Its definition may be absent, which reads as the object being absent.
#[derive(Clone, Debug, Deserialize)]
struct RabbitmqCluster(ObjectMeta);

impl Resource for RabbitmqCluster {
    type DynamicType = ();
    type Scope = kube::core::NamespaceResourceScope;

    fn kind((): &()) -> std::borrow::Cow<'_, str> {
        "RabbitmqCluster".into()
    }

    fn group((): &()) -> std::borrow::Cow<'_, str> {
        "rabbitmq.com".into()
    }

    fn version((): &()) -> std::borrow::Cow<'_, str> {
        "v1beta1".into()
    }

    fn plural((): &()) -> std::borrow::Cow<'_, str> {
        "rabbitmqclusters".into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.0
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.0
    }
}

pub async fn connection(
    kubernetes: &Client,
    address: &Address,
    from: &str,
) -> Result<Connection, Unresolved> {
    let remedy = "create it, or use a connectionSecret where RabbitMQ's cluster operator is not installed";
    let cluster: Stored<RabbitmqCluster> = fetch(kubernetes, address, remedy).await?;
    check_allowed(&BrokerReference::Cluster(address.clone()), &cluster.metadata, from)?;
    if cluster.spec["replicas"] == 0 {
        let message =
            format!("RabbitmqCluster {address} is paused, with replicas: 0; Weir waits until it runs");
        return Err(Unresolved::Unusable(Why::new(Reason::BrokerUnreachable, message)));
    }
    let beside = |name: &Value| {
        name.as_str().filter(|it| !it.is_empty()).map(|it| Address::new(&address.namespace, it))
    };
    let Some(binding) = beside(&cluster.status["binding"]["name"]) else {
        let problem = match cluster.spec["secretBackend"]["vault"].is_object() {
            true => "keeps its credentials in Vault, which Weir cannot read: use a connection Secret (connectionSecret)".into(),
            false => format!("names no credentials yet: {AWAIT_OPERATOR}"),
        };
        return Err(Unresolved::unusable(format!("RabbitmqCluster {address} {problem}")));
    };
    let keys = Keys::of(fetch::<Secret>(kubernetes, &binding, AWAIT_OPERATOR).await.map_err(awaited)?);

    let mut endpoint = match cluster.metadata.annotations.as_ref().and_then(|it| it.get(URI_ANNOTATION)) {
        Some(uri) => {
            let malformed = |problem| {
                Unresolved::unusable(format!("{URI_ANNOTATION} on RabbitmqCluster {address} {problem}"))
            };
            Endpoint { url: parse_uri(uri).map_err(malformed)?, address: None, authority: None }
        }
        None => {
            let unnamed = || {
                Unresolved::unusable(format!(
                    "RabbitmqCluster {address} names no Service yet: {AWAIT_OPERATOR}"
                ))
            };
            let service =
                beside(&cluster.status["defaultUser"]["serviceReference"]["name"]).ok_or_else(unnamed)?;
            let config = cluster.spec["rabbitmq"]["additionalConfig"].as_str().unwrap_or_default();
            let service = fetch(kubernetes, &service, AWAIT_OPERATOR).await.map_err(awaited)?;
            service_endpoint(&service, path_prefix(config))?
        }
    };
    let tls = &cluster.spec["tls"];
    if let Some(secret) = beside(&tls["caSecretName"]).or_else(|| beside(&tls["secretName"]))
        && endpoint.url.scheme() == "https"
    {
        let secret = fetch(kubernetes, &secret, AWAIT_OPERATOR).await.map_err(awaited)?;
        endpoint.authority = Keys::of(secret).bytes("ca.crt");
    }
    keys.connection(endpoint)
}

/// While the cluster exists, its operator will bring a missing part back.
fn awaited(unresolved: Unresolved) -> Unresolved {
    match unresolved {
        Unresolved::Gone(why) => Unresolved::Unusable(why),
        other => other,
    }
}

/// The URL has the Service's name, which certificates are issued for; its address needs no DNS.
fn service_endpoint(service: &Stored<Service>, prefix: &str) -> Result<Endpoint, Unresolved> {
    let Address { namespace, name } = Address::of(&service.metadata);
    let spec = ServiceSpec::deserialize(&service.spec).unwrap_or_default();
    let port = |wanted: &str| {
        spec.ports.iter().flatten().find(|it| it.name.as_deref() == Some(wanted)).map(|it| it.port)
    };
    let unusable = |problem: &str| Unresolved::unusable(format!("Service {namespace}/{name} {problem}"));
    let (scheme, port) = (port("management-tls").map(|port| ("https", port)))
        .or_else(|| port("management").map(|port| ("http", port)))
        .ok_or_else(|| unusable("has no port named management or management-tls: restore it"))?;
    let url = parse_uri(&format!("{scheme}://{name}.{namespace}.svc:{port}/{prefix}")).map_err(unusable)?;
    Ok(Endpoint { url, address: spec.cluster_ip.and_then(|address| address.parse().ok()), authority: None })
}

fn path_prefix(config: &str) -> &str {
    let mut settings = config.lines().rev().filter_map(|line| line.split('#').next()?.split_once('='));
    let prefix = settings.find(|(key, _)| key.trim() == "management.path_prefix");
    prefix.map_or("", |(_, value)| value.trim().trim_matches(['\'', '"']).trim_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::path_prefix;

    #[test]
    fn the_last_uncommented_prefix_counts() {
        let config = "management.path_prefix = /old\n management.path_prefix=/a/b/ # why\r\n# management.path_prefix = /c";
        assert_eq!(path_prefix(config), "a/b");
        assert_eq!(path_prefix("log.console = true"), "");
    }
}
