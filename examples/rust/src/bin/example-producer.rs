//! Publishes numbered messages to a super stream, and exits 0 only once the broker has confirmed them all.

use std::{
    collections::{HashMap, hash_map::Entry},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rabbitmq_stream_client::{ConfirmationStatus, types::Message};
use tokio::{sync::mpsc, time::timeout};
use weir_examples::Login;

#[derive(Parser)]
#[command(about = "Publishes numbered messages to a super stream")]
struct Options {
    #[command(flatten)]
    login: Login,
    #[arg(long, env = "SUPER_STREAM")]
    super_stream: String,
    /// The first message's number
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many messages to publish
    #[arg(long, default_value_t = 1000)]
    count: u64,
}

/// Messages with the same key keep their order. This is the hash that the Java, Go and .NET clients use.
fn partition_of<'a>(key: &str, partitions: &'a [String]) -> Result<&'a str> {
    let hash = murmur3::murmur3_32(&mut key.as_bytes(), 104_729)?;
    Ok(&partitions[hash as usize % partitions.len()])
}

#[tokio::main]
async fn main() -> Result<()> {
    let Options { login, super_stream, from, count } = Options::parse();
    let broker = login.connect().await?;
    // The list is read once, so restart the producer when the super stream grows.
    let (partitions, mut producers) = (login.partitions(&super_stream).await?, HashMap::new());

    let (report, mut reports) = mpsc::unbounded_channel();
    for number in from..from.saturating_add(count) {
        let report = report.clone();
        let on_reply = move |reply: Result<ConfirmationStatus, _>| {
            report.send((number, reply.is_ok_and(|reply| reply.confirmed()))).unwrap_or_default();
            async {}
        };
        // A real program would use an account or an order number as the key.
        let partition = partition_of(&number.to_string(), &partitions)?;
        let producer = match producers.entry(partition) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(broker.producer().build(partition).await?),
        };
        producer.send(Message::builder().body(number.to_string()).build(), on_reply).await?;
    }
    for confirmed in 0..count {
        let reply = timeout(Duration::from_secs(30), reports.recv()).await.ok().flatten();
        let (number, is_stored) =
            reply.with_context(|| format!("only {confirmed} of {count} were confirmed"))?;
        ensure!(is_stored, "the broker refused message {number}");
    }
    for producer in producers.into_values() {
        producer.close().await?;
    }
    println!("published {count} messages to {super_stream}");
    Ok(())
}
