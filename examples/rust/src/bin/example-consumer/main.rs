//! A consumer to copy. It handles each message at least once, in the order of its partition.
//!
//! Given `SUPER_STREAM_PARTITION` it reads that partition alone. Otherwise it subscribes to them all as a
//! single active consumer, and reads those that the broker gives it.
//!
//! When anything but the handler fails, the program exits, and Kubernetes restarts it. It uses the crate's `Client`,
//! because its `Consumer` does not notice when the broker ends a subscription.

mod handler;
mod options;
mod partition;

use std::{
    collections::{HashMap, VecDeque},
    panic, process,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use clap::Parser;
use rabbitmq_stream_client::types::{MessageResult, ResponseCode, ResponseKind};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    task::yield_now,
    time::{Instant, sleep_until, timeout},
};

use crate::{options::Options, partition::Partition};

/// After a crash, the messages of this long are handled again. A message that fails is tried as often.
const TICK: Duration = Duration::from_millis(500);
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_DIALS: usize = 20;
const SUBSCRIPTION: u8 = 1;

// The client passes each frame on in a task of its own. Only on one thread do they keep their order.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    exit_at_a_sub_entry_batch();
    let (mut terminate, (stop, stopped)) = (signal(SignalKind::terminate())?, watch::channel(false));
    tokio::spawn(async move { stop.send(terminate.recv().await.is_some()) });

    let streams = match &options.partition {
        Some(partition) => vec![partition.clone()],
        None => options.login.partitions(&options.super_stream).await?,
    };
    let readers = streams.iter().map(|stream| read(stream, &options, stopped.clone()));
    futures::future::try_join_all(readers).await.map(drop)
}

/// The client takes a batch's header for a huge length, and panics in a task of its own. The program would go on
/// without its connection.
fn exit_at_a_sub_entry_batch() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str() == Some("capacity overflow") {
            eprintln!(
                "Error: the stream holds a sub-entry batch, which rabbitmq-stream-client cannot read. Read it with the \
                 Java, Go or Python example, and keep the producers' sub-entry size at 1 for this one."
            );
            process::exit(1);
        }
        report(panic);
    }));
}

async fn read(stream: &str, options: &Options, mut stopped: watch::Receiver<bool>) -> Result<()> {
    let subscribed = timeout(SUBSCRIBE_TIMEOUT, subscribe(stream, options)).await;
    let (mut partition, mut frames) = subscribed.context("the broker does not answer")??;
    // A message leaves this only once it is handled, here or by another pod. So none can be passed over.
    let mut waiting = VecDeque::new();
    let mut has_failed = false;
    let mut tick = Instant::now() + TICK;
    loop {
        tokio::select! {
            biased;
            _ = stopped.changed() => return partition.store().await,
            frame = frames.recv() => match frame.flatten().context("the connection has closed")??.kind() {
                ResponseKind::Deliver(chunk) => waiting.extend((chunk.chunk_first_offset..).zip(chunk.messages)),
                ResponseKind::ConsumerUpdate(update) => {
                    let from = partition.set_active(update.is_active() != 0).await?;
                    let client = partition.client.clone();
                    // This call waits for a reply that never comes.
                    tokio::spawn(async move { client.consumer_update(update.get_correlation_id(), from).await });
                }
                ResponseKind::MetadataUpdate(_) => bail!("the subscription to {stream} has ended"),
                _ => {}
            },
            () = sleep_until(tick) => {
                partition.store().await?;
                (tick, has_failed) = (Instant::now() + TICK, false);
            }
            () = yield_now(), if partition.is_active && !has_failed && !waiting.is_empty() => {
                let (offset, message) = &waiting[0];
                if let Err(error) = partition.handle(*offset, message).await {
                    eprintln!("{stream} at offset {offset}: {error:#}");
                    has_failed = true;
                    continue;
                }
                waiting.pop_front();
                if waiting.is_empty() {
                    partition.client.credit(SUBSCRIPTION, 1).await?;
                }
            }
        }
    }
}

/// Only a node with a copy of the partition can serve it. The names that the nodes advertise may not resolve here, so
/// this dials the same address until such a node answers.
async fn subscribe<'a>(
    stream: &str,
    options: &'a Options,
) -> Result<(Partition<'a>, mpsc::UnboundedReceiver<MessageResult>)> {
    // The name in the properties is what lets Weir find this subscription at the broker.
    let mut properties = HashMap::from([("name".to_owned(), options.name.clone())]);
    if options.partition.is_none() {
        properties.insert("single-active-consumer".to_owned(), "true".to_owned());
        properties.insert("super-stream".to_owned(), options.super_stream.clone());
    }
    for _ in 0..MAX_DIALS {
        let (client, (sender, frames)) = (options.login.client().await?, mpsc::unbounded_channel());
        let pass_on = move |frame| {
            sender.send(frame).unwrap_or_default();
            async { Ok(()) }
        };
        client.set_handler(pass_on).await;
        let mut partition = Partition::new(client.clone(), options, stream.to_owned());
        // Under Balanced, the broker says when we are active, and asks then where to start.
        let from = partition.set_active(options.partition.is_some()).await?;
        match client.subscribe(SUBSCRIPTION, stream, from, 1, properties.clone()).await?.code() {
            ResponseCode::Ok => return Ok((partition, frames)),
            ResponseCode::StreamNotAvailable => client.close().await?,
            refusal => bail!("cannot read {stream}: {refusal:?}"),
        }
    }
    bail!("no node with a copy of {stream} answers")
}
