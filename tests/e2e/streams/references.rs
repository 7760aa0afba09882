//! The ways from a SuperStream to its broker.

use weir_tests::{
    lab::{broker::Broker, free_ports, install::connection_secret, processes::Processes},
    management::Management,
    pki::{KeyFormat, Pki},
};

use super::common::{as_user, listed, queues, secret};
use crate::support::prelude::*;

cases! {
    Shared: [
        #[real] a_rabbitmq_cluster_is_resolved_as_its_operator_describes_it,
        a_broker_behind_tls_and_a_prefix_is_refilled_when_it_comes_back_empty,
        another_namespace_must_allow_the_reference,
        changed_credentials_need_no_restart,
    ],
}

const ALLOWED: &str = "rabbitmq.com/topology-allowed-namespaces";
const CLUSTER: Kind = Kind("rabbitmq.com/v1beta1", "RabbitmqCluster", "rabbitmqclusters");
const SLICE: Kind = Kind("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");

async fn another_namespace_must_allow_the_reference(t: &Scene) -> Result<()> {
    let home = t.api.create_namespace(&format!("{}-home", t.namespace())).await?;
    home.create(SECRET, "broker", connection_secret(&t.lab.broker.url(), "guest", "guest")).await?;
    t.stream("orders", json!({"rabbitmqClusterReference": {"namespace": home.namespace}})).await?;
    t.says(STREAM, "orders", "Stalled=True/ReferenceNotAllowed", ALLOWED).await?;
    assert!(queues(&t.broker).await?.is_empty());
    home.patch(
        SECRET,
        "broker",
        json!({"metadata": {"annotations": {ALLOWED: format!("other, {}", t.namespace())}}}),
    )
    .await?;
    t.ready(STREAM, "orders").await?;

    // The same holds for a consumer's reference to a SuperStream.
    let spec = json!({"superStreamReference": {"name": "orders", "namespace": t.namespace()}, "consumerPodSpec": {"default": simulated("app:1")}});
    home.create(CONSUMER, "app", json!({"spec": spec})).await?;
    let reason_becomes = async |reason: &str, pods: usize| {
        eventually(reason, async || {
            ensure!(
                condition(&home.get(CONSUMER, "app").await?, "Ready")["reason"] == reason
                    && home.list(POD, "").await?.len() == pods
            );
            Ok(())
        })
        .await
    };
    reason_becomes("ReferenceNotAllowed", 0).await?;
    t.annotate(STREAM, "orders", ALLOWED, Some("*")).await?;
    reason_becomes("PodsReady", 3).await?;
    t.api.cluster().delete(NAMESPACE, &home.namespace).await
}

async fn changed_credentials_need_no_restart(t: &Scene) -> Result<()> {
    t.orders(as_user(t, "management", ".*").await?).await?;
    t.broker.put(&["users", t.namespace()], json!({"password": "rotated", "tags": "management"})).await?;
    let stream = t.says(STREAM, "orders", "Stalled=True/Unauthorized", "check its password").await?;
    assert_eq!(stream["status"]["partitionCount"], 3);
    t.api.patch(SECRET, "user", json!({"stringData": {"password": "rotated\n"}})).await?;
    assert_eq!(condition(&t.ready(STREAM, "orders").await?, "Stalled"), &Value::Null);
    Ok(())
}

async fn a_broker_behind_tls_and_a_prefix_is_refilled_when_it_comes_back_empty(t: &Scene) -> Result<()> {
    let (folder, pki, [tls_port]) = (tempfile::tempdir()?, Pki::new().await?, free_ports()?);
    let (host, processes) = (t.lab.host(), Processes::new(folder.path().to_owned()));
    let leaf = pki.issue(KeyFormat::Pkcs8, 30, &format!("IP:{host}")).await?;
    let mut broker = Broker::on_free_ports(host, folder.path().join("rabbitmq"))?;
    broker.path_prefix = "/mq".to_owned();
    broker.spawn(&t.lab.tools, &processes, "broker", &tls_settings(host, tls_port, &leaf))?;
    weir_tests::management::ready(&broker).await?;

    let reference = secret(t, "tls", &format!("https://{host}:{tls_port}"), "guest", "guest").await?;
    t.stream("orders", merged(reference, &json!({"vhost": "/", "retention": {"maxAge": "7d"}}))).await?;
    t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", "certificate").await?;
    t.api.patch(SECRET, "tls", json!({"stringData": {"ca.crt": pki.root()?}})).await?;
    t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", "does not answer as RabbitMQ's management API")
        .await?;
    t.api
        .patch(SECRET, "tls", json!({"stringData": {"uri": format!("https://{host}:{tls_port}/mq/")}}))
        .await?;
    let partitions = t.ready(STREAM, "orders").await?["status"]["partitions"].take();
    let pods = t.running("app", json!({})).await?;

    processes.kill("broker").await?;
    assert_eq!(
        t.says(STREAM, "orders", "Reconciling=True/BrokerUnreachable", "").await?["status"]["partitions"],
        partitions
    );
    t.says(CONSUMER, "app", "Consuming=Unknown/StatsUnavailable", "check that it runs").await?;
    assert_eq!(t.settled("app").await?, pods);
    t.successor(&t.delete_pod("app-0").await?).await?;

    std::fs::remove_dir_all(broker.data())?;
    processes.start("broker")?;
    t.ready(STREAM, "orders").await?;
    t.announces("orders", "Warning/PartitionRecreated", "orders-").await?;
    weir_tests::management::ready(&broker).await?;
    let management = Management::new(&broker, "/")?;
    assert_eq!(json!(listed(&management, "orders").await?), partitions);
    assert_eq!(items(&management.get(&["policies", "%"]).await?).len(), 1);
    Ok(())
}

/// Installs the definition that `WEIR_LAB_CLUSTER_CRD` names, or else one that takes any fields.
async fn install_cluster_definition() -> Result<()> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v1beta1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let spec = json!({"group": "rabbitmq.com", "scope": "Namespaced", "names": {"kind": CLUSTER.1, "plural": CLUSTER.2}, "versions": [version]});
    let open = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "")
        .named("rabbitmqclusters.rabbitmq.com", json!({"spec": spec}));
    let definition =
        std::env::var_os("WEIR_LAB_CLUSTER_CRD").map_or(Ok(open.to_string()), std::fs::read_to_string)?;
    kubectl(["create", "--filename=-"]).feed(definition).await.map(drop)
}

async fn a_rabbitmq_cluster_is_resolved_as_its_operator_describes_it(t: &Scene) -> Result<()> {
    t.stream("orders", json!({"rabbitmqClusterReference": {"connectionSecret": null, "name": "billing"}}))
        .await?;
    t.says(
        STREAM,
        "orders",
        "Reconciling=True/BrokerNotFound",
        "where RabbitMQ's cluster operator is not installed",
    )
    .await?;

    install_cluster_definition().await?;
    let vault =
        json!({"spec": {"secretBackend": {"vault": {"role": "rabbitmq", "defaultUserPath": "secret/user"}}}});
    eventually("the definition", async || t.api.create(CLUSTER, "billing", vault.clone()).await).await?;
    t.says(
        STREAM,
        "orders",
        "Ready=False/BrokerNotFound",
        "in Vault, which Weir cannot read: use a connection Secret",
    )
    .await?;

    t.edit(CLUSTER, "billing", json!({"secretBackend": null, "replicas": 0})).await?;
    t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", "is paused").await?;

    // In place of the operator's Service, one that leads to the lab's broker.
    let serve = async |port_name: &str, target: u16| {
        let ports = json!([{"name": "amqp", "port": 5672}, {"name": port_name, "port": 1234}]);
        t.api.create(SERVICE, port_name, json!({"spec": {"ports": ports}})).await?;
        let labels = json!({"kubernetes.io/service-name": port_name});
        let slice = json!({"addressType": "IPv4", "ports": [{"name": port_name, "port": target}], "endpoints": [{"addresses": [t.lab.host()]}]});
        t.api.create(SLICE, port_name, merged(slice, &json!({"metadata": {"labels": labels}}))).await?;
        let user = json!({"serviceReference": {"name": port_name, "namespace": t.namespace()}});
        t.api
            .patch(
                CLUSTER,
                "billing/status",
                json!({"status": {"conditions": [], "binding": {"name": "broker"}, "defaultUser": user}}),
            )
            .await
    };
    serve("management", t.lab.broker.management_port).await?;
    t.edit(CLUSTER, "billing", json!({"replicas": 1})).await?;
    t.ready(STREAM, "orders").await?;
    assert_eq!(queues(&t.broker).await?.len(), 3);

    t.edit(CLUSTER, "billing", json!({"rabbitmq": {"additionalConfig": "management.path_prefix = /mq"}}))
        .await?;
    t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", "does not answer as").await?;
    t.annotate(CLUSTER, "billing", "rabbitmq.com/operator-connection-uri", Some(&t.lab.broker.url())).await?;
    t.ready(STREAM, "orders").await?;

    // Over TLS, with the cluster's own CA, and under the prefix.
    let (folder, pki, [tls_port], host) =
        (tempfile::tempdir()?, Pki::new().await?, free_ports()?, t.lab.host());
    let leaf = pki.issue(KeyFormat::Sec1, 30, &format!("DNS:management-tls.{}.svc", t.namespace())).await?;
    let (processes, mut broker) = (
        Processes::new(folder.path().to_owned()),
        Broker::on_free_ports(host, folder.path().join("rabbitmq"))?,
    );
    broker.path_prefix = "/mq".to_owned();
    broker.spawn(&t.lab.tools, &processes, "broker", &tls_settings(host, tls_port, &leaf))?;
    weir_tests::management::ready(&broker).await?;
    let second = Management::new(&broker, &t.broker.vhost)?;
    second.create_vhost().await?;
    t.api.create(SECRET, "authority", json!({"stringData": {"ca.crt": pki.root()?}})).await?;
    serve("management-tls", tls_port).await?;
    t.edit(CLUSTER, "billing", json!({"tls": {"secretName": "leaf", "caSecretName": "authority"}})).await?;
    t.annotate(CLUSTER, "billing", "rabbitmq.com/operator-connection-uri", None).await?;
    eventually("the second broker to be used", async || {
        (queues(&second).await?.len() == 3).then_some(()).context("it is empty")
    })
    .await
}

fn tls_settings(host: &str, port: u16, leaf: &weir_tests::pki::Leaf) -> String {
    let (chain, key) = (leaf.chain.display(), leaf.key.display());
    format!(
        "management.ssl.ip = {host}\nmanagement.ssl.port = {port}\nmanagement.ssl.certfile = {chain}\nmanagement.ssl.keyfile = {key}"
    )
}
