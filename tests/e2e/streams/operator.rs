//! Brokers that RabbitMQ's cluster operator runs. The test writes what the operator would.

use weir_lab::{management::Management, pki::Pki};

use super::common::{OwnBroker, queues};
use crate::support::prelude::*;

cases! {
    Shared: [#[slow] #[real] a_rabbitmq_cluster_is_resolved_as_its_operator_describes_it],
}

const CLUSTER: Kind = Kind("rabbitmq.com/v1beta1", "RabbitmqCluster", "rabbitmqclusters");
const SLICE: Kind = Kind("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
const NO_PORT: &str = "Advancing=Unknown/StreamPortUnreachable";
const URI: &str = "rabbitmq.com/operator-connection-uri";

/// Installs the definition that `WEIR_LAB_CLUSTER_CRD` names, or else one that takes any fields.
async fn install_cluster_definition(t: &Scene) -> Result<()> {
    match std::env::var_os("WEIR_LAB_CLUSTER_CRD") {
        Some(file) => kubectl(["create", "--filename"]).arg(file).run().await.map(drop),
        None => crate::support::topology_operator::define(t, CLUSTER).await,
    }
}

/// In place of the operator's Service, one that leads to a broker of the lab's. It has its port's name.
async fn serve(t: &Scene, name: &str, usual_port: u16, port: u16) -> Result<()> {
    let ports =
        json!([{"name": "amqp", "port": 5672}, {"name": name, "port": 1234, "targetPort": usual_port}]);
    t.api.create(SERVICE, name, json!({"spec": {"ports": ports}})).await?;
    let slice = json!({
        "metadata": {"labels": {"kubernetes.io/service-name": name}},
        "addressType": "IPv4",
        "ports": [{"name": name, "port": port}],
        "endpoints": [{"addresses": [t.lab.host()]}],
    });
    t.api.create(SLICE, name, slice).await?;
    let user = json!({"serviceReference": {"name": name, "namespace": t.namespace()}});
    set_status(t, json!({"conditions": [], "binding": {"name": "broker"}, "defaultUser": user})).await
}

/// At first no stream port is reachable, and a reservation would wait for one.
fn by_cluster() -> Value {
    json!({"rabbitmqClusterReference": {"connectionSecret": null, "name": "billing"}, "reserveFirstOffsets": false})
}

async fn set_status(t: &Scene, status: Value) -> Result<()> {
    t.api.patch(CLUSTER, "billing/status", json!({"status": status})).await.map(drop)
}

/// Edits the cluster, and waits for what the SuperStream then says.
async fn after(t: &Scene, edit: Value, reason: &str, words: &str) -> Result<()> {
    t.edit(CLUSTER, "billing", edit).await?;
    t.says(STREAM, "orders", &format!("Ready=False/{reason}"), words).await.map(drop)
}

async fn a_rabbitmq_cluster_is_resolved_as_its_operator_describes_it(t: &Scene) -> Result<()> {
    t.stream("orders", by_cluster()).await?;
    t.says(
        STREAM,
        "orders",
        "Reconciling=True/BrokerNotFound",
        "where RabbitMQ's cluster operator is not installed",
    )
    .await?;
    install_cluster_definition(t).await?;
    eventually("the definition", async || t.api.create(CLUSTER, "billing", json!({"spec": {}})).await)
        .await?;
    its_credentials(t).await?;
    its_nodes(t).await?;
    its_certificate(t).await?;

    // The way out that the message under Vault gives.
    t.edit(CLUSTER, "billing", json!({"tls": null})).await?;
    t.edit(
        STREAM,
        "orders",
        json!({"rabbitmqClusterReference": {"connectionSecret": {"name": "broker"}, "name": null}}),
    )
    .await?;
    t.ready(STREAM, "orders").await.map(drop)
}

async fn its_credentials(t: &Scene) -> Result<()> {
    let vault = json!({"secretBackend": {"vault": {"role": "rabbitmq", "defaultUserPath": "secret/user"}}});
    after(t, vault, "BrokerNotFound", "in Vault, which Weir cannot read: use a connection Secret").await?;
    let external = json!({"secretBackend": {"vault": null, "externalSecret": {"name": "admin"}}});
    after(t, external, "BrokerNotFound", "/admin does not exist: create it").await?;

    // The port has been renamed.
    serve(t, "http-ui", 15672, t.lab.broker.management_port).await?;
    t.api
        .create(SECRET, "admin", json!({"stringData": {"username": "default", "password": "unknown"}}))
        .await?;
    let importing = json!({"rabbitmq": {"additionalConfig": "load_definitions = /definitions.json"}});
    after(t, importing, "Unauthorized", "definitions, which replace its default user").await?;
    after(t, json!({"secretBackend": null, "replicas": 0}), "BrokerUnreachable", "is paused").await
}

async fn its_nodes(t: &Scene) -> Result<()> {
    after(t, json!({"replicas": 3}), "WaitingForNodes", "has 1 of its 3 nodes running").await?;
    assert!(queues(&t.broker).await?.is_empty());
    // The pods are Ready, though their nodes have not found each other.
    set_status(t, json!({"conditions": [{"type": "AllReplicasReady", "status": "True"}]})).await?;
    t.says(STREAM, "orders", "UnderReplicated=True/TooFewReplicas", "orders-0 has 1 of 3").await?;
    assert_eq!(queues(&t.broker).await?.len(), 3);
    t.consumer("app", json!({"suspend": true, "startFrom": "Program"})).await?;
    t.says(CONSUMER, "app", NO_PORT, "has no stream listener: enable the plugins").await?;
    let uri = format!("rabbitmq-stream://{}:{}", t.lab.host(), t.lab.broker.stream_port);
    t.annotate(CLUSTER, "billing", "weir.dev/stream-uri", Some(&uri)).await?;
    t.says(CONSUMER, "app", "Advancing=Unknown/NoStoredOffset", "").await?;
    t.annotate(CLUSTER, "billing", "weir.dev/stream-uri", None).await.map(drop)
}

async fn its_certificate(t: &Scene) -> Result<()> {
    let prefixed = json!({"replicas": 1, "rabbitmq": {"additionalConfig": "management.path_prefix = /mq"}});
    after(t, prefixed, "BrokerUnreachable", "does not answer as").await?;
    t.annotate(CLUSTER, "billing", URI, Some(&t.lab.broker.url())).await?;
    assert_eq!(condition(&t.ready(STREAM, "orders").await?, "UnderReplicated"), &Value::Null);

    let own = OwnBroker::start(t, 1, "/mq").await?;
    let second = Management::new(&own.broker, &t.broker.vhost)?;
    second.create_vhost().await?;
    t.api.create(SECRET, "leaf", json!({"stringData": {"ca.crt": own.authority}})).await?;
    t.api.create(SECRET, "clients", json!({"stringData": {"ca.crt": Pki::new().await?.root()?}})).await?;
    serve(t, "https-ui", 15671, own.broker.management_tls_port).await?;
    t.annotate(CLUSTER, "billing", URI, None).await?;
    let vault =
        json!({"secretBackend": {"vault": {"role": "rabbitmq", "tls": {"pkiIssuerPath": "pki/issue/a"}}}});
    after(t, vault, "BrokerUnreachable", "name that in the cluster's tls.caSecretName").await?;

    let tls = json!({"secretBackend": null, "tls": {"secretName": "leaf", "caSecretName": "clients"}});
    let words = format!("reissue it for https-ui.{}.svc too, or write https://", t.namespace());
    after(t, tls, "BrokerUnreachable", &words).await?;
    serve(t, "management-tls", 15671, own.broker.management_tls_port).await?;
    // The same cluster now leads to another broker.
    t.says(STREAM, "orders", "Stalled=True/Conflict", "delete the SuperStream and apply it again").await?;
    assert!(queues(&second).await?.is_empty());
    t.api.delete(STREAM, "orders").await?;
    t.gone(STREAM, "orders").await?;
    t.orders(by_cluster()).await?;
    assert_eq!(queues(&second).await?.len(), 3);
    t.says(CONSUMER, "app", NO_PORT, "management uses TLS, and no stream port does").await?;
    // The Service has the port, and nothing listens behind it.
    let ports = json!([{"name": "management-tls", "port": 1234}, {"name": "streams", "port": 5551}]);
    t.edit(SERVICE, "management-tls", json!({"ports": ports})).await?;
    t.says(CONSUMER, "app", NO_PORT, "enable the plugin rabbitmq_stream by name, and let").await?;
    t.annotate(CLUSTER, "billing", "weir.dev/client-certificate", Some("weir")).await?;
    t.says(
        STREAM,
        "orders",
        "Ready=False/BrokerNotFound",
        "/weir does not exist: create it, with the keys tls.crt",
    )
    .await?;
    Ok(())
}
