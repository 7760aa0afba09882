//! The way into a broker that RabbitMQ's cluster operator runs.

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{
    Client,
    core::{ObjectMeta, Resource},
};
use serde::Deserialize;
use serde_json::Value;
use weir_shared::{
    condition::Why,
    management::ClusterFacts,
    object::{ObjectKey, Stored},
    reason::Reason,
};

use crate::{
    connection::{Connection, Endpoint, Identity, StreamPort, parse_uri},
    keys::Keys,
    lookup::{Secret, Unresolved, fetch, fetch_allowed},
};

const URI_ANNOTATION: &str = "rabbitmq.com/operator-connection-uri";
const STREAM_URI_ANNOTATION: &str = "weir.dev/stream-uri";
const CERTIFICATE_ANNOTATION: &str = "weir.dev/client-certificate";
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

pub(crate) async fn connection(
    kubernetes: &Client,
    address: &ObjectKey,
    from: &str,
) -> Result<(Connection, ClusterFacts), Unresolved> {
    let remedy = "create it, or use a connectionSecret where RabbitMQ's cluster operator is not installed";
    let cluster: Stored<RabbitmqCluster> = fetch_allowed(kubernetes, address, from, remedy).await?;
    if cluster.spec["replicas"] == 0 {
        let message =
            format!("RabbitmqCluster {address} is paused, with replicas: 0; Weir waits until it runs");
        return Err(Unresolved::Unusable(Why::new(Reason::BrokerUnreachable, message)));
    }
    let operated = Operated { kubernetes, address, cluster: &cluster };
    let (keys, (mut endpoint, mut stream_port)) = (operated.credentials().await?, operated.endpoint().await?);
    if let Some(uri) = operated.annotation(STREAM_URI_ANNOTATION) {
        stream_port =
            StreamPort::parse(uri, &format!("{STREAM_URI_ANNOTATION} on RabbitmqCluster {address}"));
    }
    if endpoint.is_tls() || matches!(stream_port, StreamPort::Given { is_tls: true, .. }) {
        (endpoint.authority, endpoint.identity) = (operated.authorities().await?, operated.identity().await?);
    }
    Ok((keys.connection(endpoint, stream_port)?, facts(&cluster.spec, &cluster.status)))
}

struct Operated<'a> {
    kubernetes: &'a Client,
    address: &'a ObjectKey,
    cluster: &'a Stored<RabbitmqCluster>,
}

impl Operated<'_> {
    fn beside(&self, name: &Value) -> Option<ObjectKey> {
        name.as_str().filter(|it| !it.is_empty()).map(|it| ObjectKey::new(&self.address.namespace, it))
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.cluster.metadata.annotations.as_ref()?.get(key)?.trim())
    }

    fn unusable(&self, problem: &str) -> Unresolved {
        Unresolved::unusable(format!("RabbitmqCluster {} {problem}", self.address))
    }

    async fn secret(&self, secret: &ObjectKey, remedy: &str) -> Result<Keys, Unresolved> {
        fetch::<Secret>(self.kubernetes, secret, remedy).await.map(Secret::into_keys).map_err(awaited)
    }

    async fn credentials(&self) -> Result<Keys, Unresolved> {
        let backend = &self.cluster.spec["secretBackend"];
        if let Some(external) = self.beside(&backend["externalSecret"]["name"]) {
            let remedy = "create it, with the keys username and password, as the RabbitmqCluster names it in \
                          secretBackend.externalSecret";
            return self.secret(&external, remedy).await;
        }
        match self.beside(&self.cluster.status["binding"]["name"]) {
            Some(binding) => self.secret(&binding, AWAIT_OPERATOR).await,
            None if backend["vault"]["defaultUserPath"].is_string() => Err(self.unusable(
                "keeps its credentials in Vault, which Weir cannot read: use a connection Secret (connectionSecret)",
            )),
            None => Err(self.unusable(&format!("names no credentials yet: {AWAIT_OPERATOR}"))),
        }
    }

    async fn identity(&self) -> Result<Option<Identity>, Unresolved> {
        let Some(secret) = self.beside(&self.annotation(CERTIFICATE_ANNOTATION).into()) else {
            return Ok(None);
        };
        let remedy =
            format!("create it, with the keys tls.crt and tls.key, as {CERTIFICATE_ANNOTATION} names it");
        Ok(Some(self.secret(&secret, &remedy).await?.identity()?))
    }

    async fn endpoint(&self) -> Result<(Endpoint, StreamPort), Unresolved> {
        let Stored { spec, status, .. } = self.cluster;
        if let Some(uri) = self.annotation(URI_ANNOTATION) {
            let malformed = |problem| {
                Unresolved::unusable(format!(
                    "{URI_ANNOTATION} on RabbitmqCluster {} {problem}",
                    self.address
                ))
            };
            return Ok((Endpoint::at(parse_uri(uri).map_err(malformed)?), StreamPort::OfListener));
        }
        let service = self.beside(&status["defaultUser"]["serviceReference"]["name"]);
        let service =
            service.ok_or_else(|| self.unusable(&format!("names no Service yet: {AWAIT_OPERATOR}")))?;
        let service = fetch(self.kubernetes, &service, AWAIT_OPERATOR).await.map_err(awaited)?;
        service_endpoint(&service, path_prefix(additional_config(spec)))
    }

    /// `caSecretName` is meant for the CA of clients, but often holds the server's too.
    async fn authorities(&self) -> Result<Option<Vec<u8>>, Unresolved> {
        let mut found = Vec::new();
        for field in ["secretName", "caSecretName"] {
            if let Some(secret) = self.beside(&self.cluster.spec["tls"][field]) {
                let remedy = format!("create it, as the RabbitmqCluster names it in tls.{field}");
                found.push(self.secret(&secret, &remedy).await.map(|keys| keys.bytes("ca.crt")));
            }
        }
        let authorities: Vec<Vec<u8>> = found.iter().flatten().flatten().cloned().collect();
        let has_any = !authorities.is_empty();
        // One that is missing or may not be read matters only if the other has no CA.
        let mut failures = found.into_iter().filter_map(Result::err);
        match failures.find(|failure| !has_any || matches!(failure, Unresolved::Api { .. })) {
            Some(failure) => Err(failure),
            None => Ok(has_any.then(|| authorities.join(&b'\n'))),
        }
    }
}

fn facts(spec: &Value, status: &Value) -> ClusterFacts {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    let is_import = |key: &str| key.ends_with("load_definitions") || key == "definitions.import_backend";
    ClusterFacts {
        replicas: spec["replicas"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(1),
        are_all_ready: conditions.any(|it| it["type"] == "AllReplicasReady" && it["status"] == "True"),
        imports_definitions: settings(additional_config(spec)).any(|(key, _)| is_import(key)),
        has_vault_tls: spec["secretBackend"]["vault"]["tls"]["pkiIssuerPath"].is_string(),
    }
}

/// While the cluster exists, its operator will bring a missing part back.
fn awaited(unresolved: Unresolved) -> Unresolved {
    match unresolved {
        Unresolved::Gone(why) => Unresolved::Unusable(why),
        other => other,
    }
}

/// The URL has the Service's name, which certificates are issued for; its address needs no DNS.
fn service_endpoint(service: &Stored<Service>, prefix: &str) -> Result<(Endpoint, StreamPort), Unresolved> {
    let ObjectKey { namespace, name } = ObjectKey::of(&service.metadata);
    let spec = ServiceSpec::deserialize(&service.spec).unwrap_or_default();
    let ports = spec.ports.unwrap_or_default();
    let unusable = |problem: &str| Unresolved::unusable(format!("Service {namespace}/{name} {problem}"));
    let (scheme, port) = management_port(&ports).ok_or_else(|| {
        unusable(&format!(
            "has no port that leads to the management API, at 15672 or 15671: add one, or set the annotation \
                 {URI_ANNOTATION} on the RabbitmqCluster"
        ))
    })?;
    let mut url = parse_uri(&format!("{scheme}://{name}.{namespace}.svc:{port}")).map_err(unusable)?;
    url.set_path(prefix);
    let endpoint =
        Endpoint { address: spec.cluster_ip.and_then(|address| address.parse().ok()), ..Endpoint::at(url) };
    let stream_port = StreamPort::OfService(stream_port(&ports, endpoint.is_tls()));
    Ok((endpoint, stream_port))
}

/// With TLS for management, a plain stream port is never used in place of a missing TLS one.
fn stream_port(ports: &[ServicePort], is_tls: bool) -> Option<u16> {
    let (name, protocol) =
        if is_tls { ("streams", "rabbitmq.com/stream-tls") } else { ("stream", "rabbitmq.com/stream") };
    let named = ports.iter().find(|port| port.name.as_deref() == Some(name));
    let found = named.or_else(|| ports.iter().find(|port| port.app_protocol.as_deref() == Some(protocol)));
    found?.port.try_into().ok()
}

/// The port that has the operator's name for it or, if there is none, one that leads to the pods' port.
fn management_port(ports: &[ServicePort]) -> Option<(&'static str, i32)> {
    let choices = [("https", "management-tls", 15671), ("http", "management", 15672)];
    let named = choices.iter().find_map(|(scheme, name, _)| {
        Some((*scheme, ports.iter().find(|port| port.name.as_deref() == Some(name))?.port))
    });
    let renamed = choices.iter().find_map(|(scheme, name, number)| {
        let targets = [IntOrString::Int(*number), IntOrString::String((*name).to_owned())];
        Some((
            *scheme,
            ports.iter().find(|port| port.target_port.as_ref().is_some_and(|it| targets.contains(it)))?.port,
        ))
    });
    named.or(renamed)
}

fn additional_config(spec: &Value) -> &str {
    spec["rabbitmq"]["additionalConfig"].as_str().unwrap_or_default()
}

fn settings(config: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = config.lines().filter_map(|line| line.split('#').next()?.split_once('='));
    lines.map(|(key, value)| (key.trim(), value.trim().trim_matches(['\'', '"'])))
}

fn path_prefix(config: &str) -> &str {
    let prefix = settings(config).filter(|(key, _)| *key == "management.path_prefix").last();
    prefix.map_or("", |(_, value)| value.trim_matches('/'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_last_uncommented_prefix_counts() {
        let config = "management.path_prefix = /old\n management.path_prefix=/a/b/ # why\r\n# management.path_prefix = /c";
        assert_eq!(path_prefix(config), "a/b");
        assert_eq!(path_prefix("log.console = true"), "");
    }

    #[test]
    fn the_stream_port_is_found_by_its_name_or_its_protocol() {
        let found = |ports: Value| {
            let ports: Vec<ServicePort> = serde_json::from_value(ports).unwrap();
            [false, true].map(|is_tls| stream_port(&ports, is_tls))
        };
        assert_eq!(found(json!([{"name": "amqp", "port": 1}])), [None, None]);
        assert_eq!(found(json!([{"name": "stream", "port": 2}])), [Some(2), None]);
        assert_eq!(
            found(json!([{"name": "stream", "port": 2}, {"name": "streams", "port": 3}])),
            [Some(2), Some(3)]
        );
        assert_eq!(
            found(json!([{"name": "tcp-s", "appProtocol": "rabbitmq.com/stream-tls", "port": 4}])),
            [None, Some(4)]
        );
    }

    #[test]
    fn the_management_port_is_found_by_its_name_or_its_target() {
        let url = |ports: Value, prefix| {
            let metadata =
                ObjectMeta { name: Some("r".into()), namespace: Some("ns".into()), ..ObjectMeta::default() };
            let service = Stored::new(metadata, json!({"ports": ports}));
            service_endpoint(&service, prefix).ok().map(|(endpoint, _)| endpoint.url.to_string())
        };
        let examples = [
            (json!([{"name": "management", "port": 1}]), "api", Some("http://r.ns.svc:1/api")),
            (json!([{"name": "http-ui", "port": 2, "targetPort": 15672}]), "", Some("http://r.ns.svc:2/")),
            (json!([{"name": "ui", "port": 3, "targetPort": "management"}]), "", Some("http://r.ns.svc:3/")),
            (
                json!([{"name": "management", "port": 1}, {"name": "ui", "port": 4, "targetPort": 15671}]),
                "",
                Some("http://r.ns.svc:1/"),
            ),
            (json!([{"name": "amqp", "port": 5672, "targetPort": 5672}]), "", None),
        ];
        for (ports, prefix, expected) in examples {
            assert_eq!(url(ports, prefix).as_deref(), expected);
        }
    }
}
