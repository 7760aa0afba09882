//! Numbered messages, sent and read with a real stream client.

use std::{collections::BTreeMap, mem::ManuallyDrop, ops::Range, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use rabbitmq_stream_client::{
    Client, ClientOptions, Environment,
    types::{
        HashRoutingMurmurStrategy, Message, OffsetSpecification, RoutingKeyRoutingStrategy, RoutingStrategy,
    },
};
use tokio::{sync::mpsc, time::timeout};

use crate::{
    environment::broker::{PASSWORD, USER},
    management::Management,
    wait::eventually,
};

const TIMEOUT: Duration = Duration::from_secs(60);

pub async fn connect(at: &Management) -> Result<Environment> {
    let builder = Environment::builder().host(&at.broker.host).port(at.broker.stream_port);
    Ok(builder.username(USER).password(PASSWORD).virtual_host(&at.vhost).build().await?)
}

fn plain(body: String) -> Message {
    Message::builder().body(body).build()
}

fn body(message: &Message) -> String {
    String::from_utf8_lossy(message.data().unwrap_or_default()).into_owned()
}

/// Sends each number to the partition that its hash picks, and waits until all are confirmed.
pub async fn publish(at: &Management, super_stream: &str, numbers: Range<u64>) -> Result<()> {
    let by_hash =
        RoutingStrategy::HashRoutingStrategy(HashRoutingMurmurStrategy { routing_extractor: &body });
    send(at, super_stream, by_hash, numbers.map(|number| plain(number.to_string()))).await
}

/// The same, but by the hash of [`customer`], so that many numbers share a key. The header `customer` holds it.
pub async fn publish_by_customer(at: &Management, super_stream: &str, numbers: Range<u64>) -> Result<()> {
    let routing_extractor = &|message: &Message| customer(body(message).parse().unwrap_or(0)).to_string();
    let by_hash = RoutingStrategy::HashRoutingStrategy(HashRoutingMurmurStrategy { routing_extractor });
    let message = |number: u64| {
        let headers = Message::builder().body(number.to_string()).application_properties();
        headers.insert("customer", customer(number)).message_builder().build()
    };
    send(at, super_stream, by_hash, numbers.map(message)).await
}

pub fn customer(number: u64) -> u64 {
    number % 200
}

/// Sends each key, as a message, to its partition.
pub async fn publish_by_key(
    at: &Management,
    super_stream: &str,
    keys: impl Iterator<Item = String>,
) -> Result<()> {
    let by_key = RoutingStrategy::RoutingKeyStrategy(RoutingKeyRoutingStrategy { routing_extractor: &body });
    send(at, super_stream, by_key, keys.map(plain)).await
}

async fn send(
    at: &Management,
    super_stream: &str,
    routing: RoutingStrategy,
    messages: impl Iterator<Item = Message>,
) -> Result<()> {
    let producer = connect(at).await?.super_stream_producer(routing).build(super_stream).await?;
    // Dropping an open producer blocks the thread until the broker answers, and this thread must read that answer.
    // So after a failure it is leaked.
    let mut producer = ManuallyDrop::new(producer);
    let (confirm, mut confirmations) = mpsc::unbounded_channel();
    let mut sent = 0;
    for message in messages {
        let confirm = confirm.clone();
        let confirmed = move |status: Result<rabbitmq_stream_client::ConfirmationStatus, _>| {
            confirm.send(status.is_ok_and(|status| status.confirmed())).unwrap_or_default();
            async {}
        };
        producer.send(message, confirmed).await?;
        sent += 1;
    }
    for _ in 0..sent {
        ensure!(timeout(TIMEOUT, confirmations.recv()).await? == Some(true), "the broker refused a message");
    }
    (*producer).clone().close().await?;
    drop(ManuallyDrop::into_inner(producer));
    Ok(())
}

/// Publishes `count` messages of so many `bytes` to one stream, and returns once the broker has them.
pub async fn publish_batch(at: &Management, stream: &str, count: usize, bytes: usize) -> Result<()> {
    publish_bodies(at, stream, vec![vec![b'x'; bytes]; count]).await
}

pub async fn publish_bodies(at: &Management, stream: &str, bodies: Vec<Vec<u8>>) -> Result<()> {
    // Dropped while open, it would hang the test in place of failing it.
    let producer = ManuallyDrop::new(connect(at).await?.producer().build(stream).await?);
    let count = bodies.len();
    let batch = Vec::from_iter(bodies.into_iter().map(|body| Message::builder().body(body).build()));
    let (confirm, mut confirmations) = mpsc::unbounded_channel();
    let confirmed = move |_| {
        confirm.send(()).unwrap_or_default();
        async {}
    };
    producer.batch_send(batch, confirmed).await?;
    for _ in 0..count {
        confirmations.recv().await;
    }
    Ok(ManuallyDrop::into_inner(producer).close().await?)
}

/// Stores each offset in turn, and returns once the broker has the last.
pub async fn store(
    at: &Management,
    name: &str,
    stream: &str,
    offsets: impl IntoIterator<Item = u64>,
) -> Result<()> {
    let (client, mut last) = (client(at).await?, None);
    for offset in offsets {
        client.store_offset(name, stream, offset).await?;
        last = Some(offset);
    }
    eventually("the offset", async || {
        ensure!(client.query_offset(name.to_owned(), stream).await.ok() == last);
        Ok(())
    })
    .await?;
    Ok(client.close().await?)
}

/// A connection on which single commands can be sent.
pub async fn client(at: &Management) -> Result<Client> {
    let options =
        ClientOptions::builder().host(&at.broker.host).port(at.broker.stream_port).v_host(&at.vhost);
    Ok(Client::connect(options.user(USER).password(PASSWORD).build()).await?)
}

/// The partitions, in the order in which a client is given them.
pub async fn partitions(at: &Management, super_stream: &str) -> Result<Vec<String>> {
    let client = client(at).await?;
    let streams = client.partitions(super_stream.to_owned()).await?.streams;
    client.close().await?;
    Ok(streams)
}

/// The first `count` messages found in `partitions`, by partition and in order.
pub async fn read(
    at: &Management,
    partitions: &[String],
    count: usize,
) -> Result<BTreeMap<String, Vec<String>>> {
    let environment = connect(at).await?;
    let mut consumers = Vec::new();
    for partition in partitions {
        consumers.push(environment.consumer().offset(OffsetSpecification::First).build(partition).await?);
    }
    let handles: Vec<_> = consumers.iter().map(|consumer| consumer.handle()).collect();
    let (mut deliveries, mut found) = (futures::stream::select_all(consumers), BTreeMap::<_, Vec<_>>::new());
    for read in 0..count {
        let delivery = timeout(TIMEOUT, deliveries.next()).await.ok().flatten();
        let delivery = delivery.with_context(|| format!("found only {read} of {count} messages"))??;
        found.entry(delivery.stream().clone()).or_default().push(body(delivery.message()));
    }
    for handle in handles {
        handle.close().await?;
    }
    Ok(found)
}

/// Every body in a stream. It publishes one more, to know where they end.
pub async fn read_to_end(at: &Management, stream: &str) -> Result<Vec<String>> {
    const END: &str = "end";
    publish_bodies(at, stream, vec![END.into()]).await?;
    let mut consumer = connect(at).await?.consumer().offset(OffsetSpecification::First).build(stream).await?;
    let mut bodies = Vec::new();
    loop {
        let found =
            body(timeout(TIMEOUT, consumer.next()).await?.context("the stream has closed")??.message());
        if found == END {
            consumer.handle().close().await?;
            return Ok(bodies);
        }
        bodies.push(found);
    }
}

/// Where the last of a stream's first `count` messages lies. Stores take up offsets too, so it cannot be reckoned.
pub async fn offset_after_reading(at: &Management, stream: &str, count: usize) -> Result<u64> {
    let consumer = connect(at).await?.consumer().offset(OffsetSpecification::First).build(stream).await?;
    let handle = consumer.handle();
    let last = timeout(TIMEOUT, consumer.skip(count - 1).next()).await.ok().flatten();
    let offset = last.with_context(|| format!("found fewer than {count} messages"))??.offset();
    handle.close().await?;
    Ok(offset)
}
