//! What the tests of this folder share.

use tempfile::TempDir;
use weir_lab::{
    environment::{broker::Broker, install::connection_secret, processes::Processes},
    management::{self, Management},
    pki::{KeyFormat, Pki},
};

use crate::support::{prelude::*, proxy::Proxy};

/// The names of the vhost's queues, sorted.
pub(crate) async fn queues(broker: &Management) -> Result<Vec<String>> {
    let mut names: Vec<String> =
        items(&broker.get(&["queues", "%"]).await?).iter().map(|it| text(it, "/name").to_owned()).collect();
    names.sort();
    Ok(names)
}

/// Makes a super stream with RabbitMQ's own command.
pub(crate) async fn add_super_stream(t: &Scene, vhost: &str, arguments: &[&str]) -> Result<()> {
    t.lab
        .broker
        .program(&t.lab.tools, "rabbitmq-streams")
        .args(["add_super_stream", "--vhost", vhost])
        .args(arguments)
        .run()
        .await
        .map(drop)
}

/// Asserts that the super stream holds the messages numbered from 0 to `count`.
pub(crate) async fn assert_messages_kept(
    broker: &Management,
    super_stream: &str,
    count: usize,
) -> Result<()> {
    if broker.predates_client().await? {
        return eventually("the broker to count the messages", async || {
            let mut held = 0;
            for (partition, _) in broker.bound(super_stream).await? {
                held += broker.get(&["queues", "%", &partition]).await?["messages"].as_u64().unwrap_or(0);
            }
            ensure!(held == count as u64, "it holds {held}");
            Ok(())
        })
        .await;
    }
    let found = messages::read(broker, &messages::partitions(broker, super_stream).await?, count).await?;
    let mut numbers: Vec<usize> = found.values().flatten().map(|body| body.parse().unwrap()).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..count));
    Ok(())
}

/// The partitions in order, as a client is given them where one can connect.
pub(crate) async fn listed(broker: &Management, super_stream: &str) -> Result<Vec<String>> {
    match broker.predates_client().await? {
        true => Ok(broker.bound(super_stream).await?.into_iter().map(|(partition, _)| partition).collect()),
        false => messages::partitions(broker, super_stream).await,
    }
}

/// Publishes the messages numbered from 0 to `count`.
pub(crate) async fn fill(broker: &Management, super_stream: &str, count: u64) -> Result<()> {
    if !broker.predates_client().await? {
        return messages::publish(broker, super_stream, 0..count).await;
    }
    for (number, (_, key)) in (0..count).zip(broker.bound(super_stream).await?.iter().cycle()) {
        let message = json!({"properties": {}, "routing_key": key, "payload": number.to_string(), "payload_encoding": "string"});
        broker.call(reqwest::Method::POST, &["exchanges", "%", super_stream, "publish"], message).await?;
    }
    Ok(())
}

/// Creates a connection Secret, and returns the part of a spec that refers to it.
pub(crate) async fn secret(t: &Scene, name: &str, uri: &str, user: &str, password: &str) -> Result<Value> {
    t.api.create(SECRET, name, connection_secret(uri, user, password)).await?;
    Ok(json!({"rabbitmqClusterReference": {"connectionSecret": {"name": name}}}))
}

/// The same for a user of the test's own, with these tags and every permission on `pattern`.
pub(crate) async fn as_user(t: &Scene, tags: &str, pattern: &str) -> Result<Value> {
    t.broker.create_user(t.namespace(), tags, pattern).await?;
    secret(t, "user", &t.lab.broker.url(), t.namespace(), &format!("{}-secret", t.namespace())).await
}

/// The same for a proxy to the lab's broker, which only a local controller can reach.
pub(crate) async fn proxied(t: &Scene, name: &str, fuse: Option<Fuse>) -> Result<(Proxy, Value)> {
    let proxy = Proxy::to(&t.lab.broker.url(), &[], fuse).await?;
    let reference = secret(t, name, &proxy.url, "guest", "guest").await?;
    // The stream port is not at the proxy's host.
    let stream_uri = format!("rabbitmq-stream://{}:{}", t.lab.host(), t.lab.broker.stream_port);
    t.api.patch(SECRET, name, json!({"stringData": {"streamUri": stream_uri}})).await?;
    Ok((proxy, reference))
}

/// A broker of a test's own, with TLS listeners. Its process is `broker`, or `broker-0` and so on in a cluster.
pub(crate) struct OwnBroker {
    pub broker: Broker,
    pub processes: Processes,
    pub authority: String,
    pub pki: Pki,
    _folder: TempDir,
}

impl OwnBroker {
    /// Its certificate is for the lab's address, and for the Service `management-tls`.
    pub(crate) async fn start(t: &Scene, nodes: u8, path_prefix: &str) -> Result<Self> {
        Self::start_with(t, nodes, path_prefix, |_| String::new()).await
    }

    /// `prepare` may change the broker before it starts, and gives lines to add to its configuration.
    pub(crate) async fn start_with(
        t: &Scene,
        nodes: u8,
        path_prefix: &str,
        prepare: impl FnOnce(&mut Broker) -> String,
    ) -> Result<Self> {
        let (folder, pki, logs) = (tempfile::tempdir()?, Pki::new().await?, t.lab.log(t.namespace()));
        let mut broker =
            Broker::on_free_ports(t.lab.host(), folder.path().join("rabbitmq"))?.with_nodes(nodes)?;
        path_prefix.clone_into(&mut broker.path_prefix);
        let names = format!("{},DNS:management-tls.{}.svc", broker.certified_names(), t.namespace());
        broker.certify(&pki.issue(KeyFormat::Sec1, 30, &names).await?, &pki.root()?)?;
        std::fs::create_dir_all(&logs)?;
        let processes = Processes::new(logs);
        let settings = prepare(&mut broker);
        broker.spawn(&t.lab.tools, &processes, "broker", &settings)?;
        management::ready(&broker).await?;
        Ok(Self { broker, processes, authority: pki.root()?, pki, _folder: folder })
    }

    /// Runs one of RabbitMQ's commands.
    pub(crate) async fn run(&self, t: &Scene, program: &str, arguments: &[&str]) -> Result<String> {
        self.broker.program(&t.lab.tools, program).args(arguments).run().await
    }
}

/// The Warning events about the object `name`.
pub(crate) async fn warnings(t: &Scene, name: &str) -> Result<Vec<String>> {
    let events = t.api.list(EVENT, "").await?;
    let warnings = events.iter().filter(|it| it["involvedObject"]["name"] == name && it["type"] == "Warning");
    Ok(warnings.map(|it| format!("{}: {}", text(it, "/reason"), text(it, "/message"))).collect())
}

/// What Weir would declare a partition of `orders` with.
pub(crate) fn marked_stream(t: &Scene) -> Value {
    json!({"durable": true, "arguments": {"x-queue-type": "stream", "x-weir-owner": format!("{}/orders", t.namespace())}})
}
