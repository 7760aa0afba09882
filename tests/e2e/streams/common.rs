//! What the tests of this folder share.

use weir_tests::{lab::install::connection_secret, management::Management};

use crate::support::{
    prelude::*,
    proxy::{Fuse, Proxy},
};

/// The names of the vhost's queues, sorted.
pub async fn queues(broker: &Management) -> Result<Vec<String>> {
    let mut names: Vec<String> =
        items(&broker.get(&["queues", "%"]).await?).iter().map(|it| text(it, "/name").to_owned()).collect();
    names.sort();
    Ok(names)
}

/// Makes a super stream with RabbitMQ's own command.
pub async fn add_super_stream(t: &Scene, vhost: &str, arguments: &[&str]) -> Result<()> {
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
pub async fn assert_messages_kept(broker: &Management, super_stream: &str, count: usize) -> Result<()> {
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
pub async fn listed(broker: &Management, super_stream: &str) -> Result<Vec<String>> {
    match broker.predates_client().await? {
        true => Ok(broker.bound(super_stream).await?.into_iter().map(|(partition, _)| partition).collect()),
        false => messages::partitions(broker, super_stream).await,
    }
}

/// Publishes the messages numbered from 0 to `count`.
pub async fn fill(broker: &Management, super_stream: &str, count: u64) -> Result<()> {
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
pub async fn secret(t: &Scene, name: &str, uri: &str, user: &str, password: &str) -> Result<Value> {
    t.api.create(SECRET, name, connection_secret(uri, user, password)).await?;
    Ok(json!({"rabbitmqClusterReference": {"connectionSecret": {"name": name}}}))
}

/// The same for a user of the test's own, with these tags and every permission on `pattern`.
pub async fn as_user(t: &Scene, tags: &str, pattern: &str) -> Result<Value> {
    t.broker.create_user(t.namespace(), tags, pattern).await?;
    secret(t, "user", &t.lab.broker.url(), t.namespace(), &format!("{}-secret", t.namespace())).await
}

/// The same for a proxy to the lab's broker, which only a local controller can reach.
pub async fn proxied(t: &Scene, name: &str, fuse: Option<Fuse>) -> Result<(Proxy, Value)> {
    let proxy = Proxy::to(&t.lab.broker.url(), &[], fuse).await?;
    let reference = secret(t, name, &proxy.url, "guest", "guest").await?;
    Ok((proxy, reference))
}
