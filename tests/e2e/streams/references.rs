//! The ways from a SuperStream to its broker.

use rabbitmq_stream_client::{Client, ClientOptions, TlsConfiguration};
use weir_lab::{environment::install::connection_secret, management::Management};

use super::common::{OwnBroker, as_user, listed, queues, secret};
use crate::support::prelude::*;

cases! {
    Shared: [
        #[slow] a_broker_behind_tls_and_a_prefix_is_refilled_when_it_comes_back_empty,
        another_namespace_must_allow_the_reference,
        changed_credentials_need_no_restart,
        the_labs_broker_speaks_tls_on_both_protocols,
    ],
}

const ALLOWED: &str = "rabbitmq.com/topology-allowed-namespaces";

async fn another_namespace_must_allow_the_reference(t: &Scene) -> Result<()> {
    let home = t.api.create_namespace(&format!("{}-home", t.namespace())).await?;
    home.create(SECRET, "broker", connection_secret(&t.lab.broker.url(), "guest", "guest")).await?;
    t.stream("orders", json!({"rabbitmqClusterReference": {"namespace": home.namespace}})).await?;
    let refused = t.says(STREAM, "orders", "Reconciling=True/ReferenceNotAllowed", ALLOWED).await?;
    let missing = json!({"namespace": home.namespace, "connectionSecret": {"name": "brokes"}});
    t.stream("probe", json!({"rabbitmqClusterReference": missing})).await?;
    let same_words = text(condition(&refused, "Ready"), "/message").replace("/broker", "/brokes");
    t.says(STREAM, "probe", "Reconciling=True/ReferenceNotAllowed", &same_words).await?;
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
    let OwnBroker { broker, processes, authority, .. } = &OwnBroker::start(t, 1, "/mq").await?;
    let (host, tls_port) = (t.lab.host(), broker.management_tls_port);
    let reference = secret(t, "tls", &format!("https://{host}:{tls_port}"), "guest", "guest").await?;
    t.stream("orders", merged(reference, &json!({"vhost": "/", "retention": {"maxAge": "7d"}}))).await?;
    t.says(STREAM, "orders", "Ready=False/BrokerUnreachable", "put its CA under the Secret's key ca.crt")
        .await?;
    t.api.patch(SECRET, "tls", json!({"stringData": {"ca.crt": authority}})).await?;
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
    weir_lab::management::ready(broker).await?;
    let management = Management::new(broker, "/")?;
    assert_eq!(json!(listed(&management, "orders").await?), partitions);
    assert_eq!(items(&management.get(&["policies", "%"]).await?).len(), 1);
    a_changed_reference_must_lead_to_the_same_broker(t, &management).await?;
    so_must_a_new_address_in_the_same_secret(t, &management).await
}

async fn so_must_a_new_address_in_the_same_secret(t: &Scene, other: &Management) -> Result<()> {
    let other = Management::new(&other.broker, &t.broker.vhost)?;
    let reference = secret(t, "wandering", &t.lab.broker.url(), "guest", "guest").await?;
    t.stream("grown", merged(reference, &json!({"partitions": 1, "growth": "Ordered"}))).await?;
    t.ready(STREAM, "grown").await?;
    t.publish("grown-0", 10, 1).await?;
    t.store("ours", "grown-0", [5]).await?;
    t.edit(STREAM, "grown", json!({"partitions": 2})).await?;
    t.annotate(STREAM, "grown", "weir.dev/producers-restarted", Some("2")).await?;
    let barriers = |stream: &Value| stream["status"]["barriers"].clone();
    let before = t.when(STREAM, "grown", |it| barriers(it)[0]["lastOffsets"] == json!([11])).await?;
    t.consumer("held", json!({"superStreamReference": {"name": "grown"}, "consumerName": "ours"})).await?;
    t.says(CONSUMER, "held", "Reconciling=True/WaitingForParent", "offset 11").await?;

    t.api.patch(SECRET, "wandering", json!({"stringData": {"uri": other.broker.url()}})).await?;
    t.says(STREAM, "grown", "Stalled=True/Conflict", "delete the SuperStream and apply it again").await?;
    assert_eq!(queues(&other).await?, [""; 0]);
    t.api.patch(SECRET, "wandering", json!({"stringData": {"uri": t.lab.broker.url()}})).await?;
    assert_eq!(barriers(&t.ready(STREAM, "grown").await?), barriers(&before));
    let held = t.says(CONSUMER, "held", "Reconciling=True/WaitingForParent", "offset 11").await?;
    assert_eq!((condition(&held, "BacklogAtRisk"), t.pods("held").await?.len()), (&Value::Null, 1));
    Ok(())
}

async fn a_changed_reference_must_lead_to_the_same_broker(t: &Scene, other: &Management) -> Result<()> {
    let other = Management::new(&other.broker, &t.broker.vhost)?;
    t.stream("moved", json!({"deletionPolicy": "delete"})).await?;
    t.ready(STREAM, "moved").await?;
    let renamed = secret(t, "renamed", &t.lab.broker.url(), "guest", "guest").await?;
    t.edit(STREAM, "moved", renamed.clone()).await?;
    t.ready(STREAM, "moved").await?;

    let elsewhere = json!({"rabbitmqClusterReference": {"connectionSecret": {"name": "tls"}}});
    let way_back = format!("set rabbitmqClusterReference back to Secret {}/renamed", t.namespace());
    t.edit(STREAM, "moved", elsewhere.clone()).await?;
    t.says(STREAM, "moved", "Stalled=True/Conflict", &way_back).await?;
    t.edit(STREAM, "moved", renamed).await?;
    t.ready(STREAM, "moved").await?;

    other.create_vhost().await?;
    t.edit(STREAM, "moved", elsewhere).await?;
    t.says(STREAM, "moved", "Stalled=True/Conflict", &way_back).await?;
    t.api.delete(STREAM, "moved").await?;
    t.announces("moved", "Warning/DeletionSkipped", "now leads to another broker").await?;
    assert_eq!(other.get(&["exchanges", "%", "moved"]).await?, Value::Null);
    assert_eq!((queues(&other).await?.len(), queues(&t.broker).await?.len()), (0, 3));
    Ok(())
}

async fn the_labs_broker_speaks_tls_on_both_protocols(t: &Scene) -> Result<()> {
    let broker = &t.lab.broker;
    let reference = secret(t, "tls", &broker.tls_url(), "guest", "guest").await?;
    t.api
        .patch(SECRET, "tls", json!({"stringData": {"ca.crt": std::fs::read_to_string(broker.authority())?}}))
        .await?;
    let partitions = t.orders(reference).await?["status"]["partitions"].take();
    if t.broker.predates_client().await? {
        return Ok(());
    }
    let tls =
        TlsConfiguration::builder().enable(true).add_root_certificates(broker.authority()).build().unwrap();
    let options =
        ClientOptions::builder().host(&broker.host).port(broker.stream_tls_port).v_host(&t.broker.vhost);
    let client = Client::connect(options.tls(tls).build()).await?;
    assert_eq!(json!(client.partitions("orders".to_owned()).await?.streams), partitions);
    Ok(client.close().await?)
}
