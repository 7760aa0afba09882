//! The sidecar and its peers as processes, and the messages that they read.

use std::{
    mem::ManuallyDrop,
    ops::Range,
    process::Stdio,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use anyhow::{Context, Result};
use rabbitmq_stream_client::{NoDedup, Producer, types::Message};
use serde_json::{Value, json};
use tokio::{process::Child, sync::mpsc};
use weir_lab::{
    api::merged,
    messages,
    programs::Program,
    scene::Scene,
    sidecar::{Setup, Sidecar},
};

use super::handler::{Handler, body};

pub(super) const KEYS: usize = 500;
pub(super) const MESSAGE_BYTES: usize = 256;
/// The broker makes one chunk of each.
const BATCH: usize = 100;

/// Each begins at the first message, under a name of its own. Dropping it kills it.
pub(super) enum Reader {
    Sidecar(Box<Sidecar>),
    Peer(Child),
}

impl Reader {
    pub(super) fn sidecar(t: &Scene, handler: &Handler, partitions: usize, delivery: &Value) -> Result<Self> {
        static NAMES: AtomicU32 = AtomicU32::new(0);
        let name = &format!("reader-{}", NAMES.fetch_add(1, Relaxed));
        let flags: &[&str] = if partitions > 1 { &["--balanced=orders"] } else { &[] };
        let partitions = Vec::from_iter((0..partitions).map(|index| format!("orders-{index}")));
        let setup = Setup {
            name,
            partitions,
            flags,
            ..Setup::of(t, merged(json!({"port": handler.port}), delivery))
        };
        Ok(Self::Sidecar(Box::new(Sidecar::start(t, setup)?)))
    }

    pub(super) fn peer(t: &Scene, handler: &Handler, client: Program) -> Result<Self> {
        let (mut command, port) = (client.command(), t.lab.broker.stream_port.to_string());
        command.args(["forward", t.lab.host(), &port, &t.broker.vhost, "orders-0", &handler.url()]);
        Ok(Self::Peer(command.stderr(Stdio::null()).spawn()?))
    }

    pub(super) fn pid(&self) -> Result<u32> {
        match self {
            Self::Sidecar(sidecar) => sidecar.pid().with_context(|| sidecar.log()),
            Self::Peer(child) => child.id().context("the peer has exited"),
        }
    }
}

pub(super) fn keyed(concurrency: u32) -> Value {
    json!({"key": {"header": "customer"}, "concurrency": concurrency})
}

pub(super) fn message(number: usize, bytes: usize) -> Message {
    let properties = Message::builder().body(body(number, bytes)).application_properties();
    properties.insert("customer", (number % KEYS).to_string().as_str()).message_builder().build()
}

/// Dropped while it is open, a producer would block the thread.
pub(super) async fn producer(t: &Scene, stream: &str) -> Result<ManuallyDrop<Producer<NoDedup>>> {
    Ok(ManuallyDrop::new(messages::connect(&t.broker).await?.producer().build(stream).await?))
}

/// Each batch is confirmed before the next is sent.
pub(super) async fn fill(t: &Scene, stream: &str, numbers: Range<usize>, bytes: usize) -> Result<()> {
    let (producer, (confirm, mut confirmations)) = (producer(t, stream).await?, mpsc::unbounded_channel());
    for start in numbers.clone().step_by(BATCH) {
        let (batch, confirm) = (start..numbers.end.min(start + BATCH), confirm.clone());
        let confirmed = move |_| {
            confirm.send(()).unwrap_or_default();
            async {}
        };
        producer.batch_send(batch.clone().map(|number| message(number, bytes)).collect(), confirmed).await?;
        for _ in batch {
            confirmations.recv().await;
        }
    }
    Ok(ManuallyDrop::into_inner(producer).close().await?)
}
