mod deletion;
mod ownership;
mod references;
mod retention;
mod topology;
mod troubles;

use weir_tests::{lab::install::connection_secret, management::Management};

use crate::support::{
    prelude::*,
    proxy::{Fuse, Proxy},
};

pub fn cases() -> Vec<Case> {
    let modules = [
        retention::cases(),
        topology::cases(),
        ownership::cases(),
        references::cases(),
        deletion::cases(),
        troubles::cases(),
    ];
    modules.into_iter().flatten().collect()
}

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
    let found = messages::read(broker, &messages::partitions(broker, super_stream).await?, count).await?;
    let mut numbers: Vec<usize> = found.values().flatten().map(|body| body.parse().unwrap()).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..count));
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
