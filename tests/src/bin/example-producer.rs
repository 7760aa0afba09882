//! Publishes numbered messages to a super stream, and exits 0 only once the broker has confirmed them all.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rabbitmq_stream_client::{
    ConfirmationStatus, Environment,
    types::{HashRoutingMurmurStrategy, Message, RoutingStrategy},
};
use tokio::{sync::mpsc, time::timeout};

#[derive(Parser)]
#[command(about = "Publishes numbered messages to a super stream")]
struct Options {
    #[arg(long, env = "RABBITMQ_HOST")]
    host: String,
    #[arg(long, env = "RABBITMQ_STREAM_PORT", default_value_t = 5552)]
    port: u16,
    #[arg(long, env = "RABBITMQ_USERNAME")]
    username: String,
    #[arg(long, env = "RABBITMQ_PASSWORD", hide_env_values = true)]
    password: String,
    #[arg(long, env = "SUPER_STREAM_VHOST", default_value = "/")]
    vhost: String,
    #[arg(long, env = "SUPER_STREAM")]
    super_stream: String,
    /// The first message's number
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many messages to publish
    #[arg(long, default_value_t = 1000)]
    count: u64,
}

/// Messages with the same key keep their order. A real program would use an account or an order number.
fn routing_key(message: &Message) -> String {
    String::from_utf8_lossy(message.data().unwrap_or_default()).into_owned()
}

#[tokio::main]
async fn main() -> Result<()> {
    let Options { host, port, username, password, vhost, super_stream, from, count } = Options::parse();
    let broker = Environment::builder().host(&host).port(port).virtual_host(&vhost);
    let broker = broker.username(&username).password(&password).build().await.context("cannot connect")?;
    // The producer keeps the partition list that it finds, so restart it when the super stream grows.
    let by_hash =
        RoutingStrategy::HashRoutingStrategy(HashRoutingMurmurStrategy { routing_extractor: &routing_key });
    let mut producer = broker.super_stream_producer(by_hash).build(&super_stream).await?;

    let (report, mut reports) = mpsc::unbounded_channel();
    for number in from..from.saturating_add(count) {
        let report = report.clone();
        let on_reply = move |reply: Result<ConfirmationStatus, _>| {
            report.send((number, reply.is_ok_and(|reply| reply.confirmed()))).unwrap_or_default();
            async {}
        };
        producer.send(Message::builder().body(number.to_string()).build(), on_reply).await?;
    }
    for confirmed in 0..count {
        let reply = timeout(Duration::from_secs(30), reports.recv()).await.ok().flatten();
        let (number, is_stored) =
            reply.with_context(|| format!("only {confirmed} of {count} were confirmed"))?;
        ensure!(is_stored, "the broker refused message {number}");
    }
    producer.close().await?;
    println!("published {count} messages to {super_stream}");
    Ok(())
}
