//! A consumer to copy. It handles each message at least once, in the order of its partition.
//!
//! Given `SUPER_STREAM_PARTITION` it reads that partition alone. Otherwise it subscribes to them all as a
//! single active consumer, and reads those that the broker gives it.
//!
//! The client does not reconnect. When anything fails the program exits, and Kubernetes restarts it.

mod login;

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result};
use clap::Parser;
use futures::{FutureExt, StreamExt};
use rabbitmq_stream_client::{
    Client, ClientOptions, Consumer, Environment,
    error::ClientError,
    types::{Delivery, OffsetSpecification, ResponseCode},
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{mpsc, oneshot, watch},
    task::unconstrained,
    time::{interval, timeout},
};

/// After a crash, the messages of this long are handled again.
const STORE_EVERY: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Parser)]
#[command(about = "Prints the messages of a super stream")]
struct Options {
    #[command(flatten)]
    login: login::Login,
    #[arg(long, env = "SUPER_STREAM")]
    super_stream: String,
    #[arg(long, env = "SUPER_STREAM_CONSUMER_NAME")]
    name: String,
    #[arg(long, env = "SUPER_STREAM_PARTITION")]
    partition: Option<String>,
    /// How long each message pretends to take
    #[arg(long, env = "WORK_MILLISECONDS", default_value_t = 0)]
    work_milliseconds: u64,
    /// Pretend that the message with this body can never be handled
    #[arg(long, env = "HANG_ON")]
    hang_on: Option<String>,
    /// Pretend that the handler throws at every message, and that a framework logs that and reads on
    #[arg(long, env = "ALWAYS_FAIL")]
    always_fail: bool,
    /// With no stored offset, skip the backlog, as the Java and Go clients do by default
    #[arg(long, env = "START_AT_NEXT")]
    start_at_next: bool,
}

/// Your work goes here. It must be safe to repeat. Return an error for a message that fails, or a later one's offset
/// would be stored over it.
async fn handle(delivery: &Delivery, options: &Options) -> Result<bool> {
    if options.always_fail {
        println!("failed {} {}", delivery.stream(), delivery.offset());
        return Ok(false);
    }
    if options.work_milliseconds > 0 {
        tokio::time::sleep(Duration::from_millis(options.work_milliseconds)).await;
    }
    let body = String::from_utf8_lossy(delivery.message().data().unwrap_or_default());
    if options.hang_on.as_deref() == Some(&body) {
        println!("hanging on {} {} {body}", delivery.stream(), delivery.offset());
        std::future::pending::<()>().await;
    }
    println!("consumed {} {} {body}", delivery.stream(), delivery.offset());
    Ok(true)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let (mut terminate, (stop, stopped)) = (signal(SignalKind::terminate())?, watch::channel(false));
    tokio::spawn(async move { stop.send(terminate.recv().await.is_some()) });

    let login::Login { host, port, vhost, username, password } = &options.login;
    let login = ClientOptions::builder()
        .host(host)
        .port(*port)
        .v_host(vhost)
        .user(username)
        .password(password)
        .build();
    let broker = options.login.connect().await?;
    // Offsets go over a connection of their own, as a subscription's is clogged while there is a backlog.
    let control = Client::connect(login).await?;
    let partitions = match &options.partition {
        Some(partition) => vec![partition.clone()],
        None => options.login.partitions(&options.super_stream).await?,
    };
    let readers = partitions.into_iter().map(|stream| {
        let place =
            Place { control: &control, options: &options, stream, is_active: false, next: 0, stored: 0 };
        read(&broker, place, &options, stopped.clone())
    });
    futures::future::try_join_all(readers).await.map(drop)
}

/// The broker's word that we are now the active consumer or no longer are, and the way to answer it.
type Handover = (bool, oneshot::Sender<OffsetSpecification>);

async fn read(
    broker: &Environment,
    mut place: Place<'_>,
    options: &Options,
    mut stopped: watch::Receiver<bool>,
) -> Result<()> {
    let (announce, mut handovers) = mpsc::unbounded_channel::<Handover>();
    let mut subscription = subscribe(broker, &mut place, options, announce).await?;
    let mut ticks = interval(STORE_EVERY);
    loop {
        tokio::select! {
            biased;
            _ = stopped.changed() => return place.store().await,
            Some((is_active, answer)) = handovers.recv() => {
                // What was sent before the handover is now another's to handle, or will be sent again.
                while let Some(Some(_)) = unconstrained(subscription.next()).now_or_never() {}
                let from = if is_active { place.resume().await? } else { place.step_aside().await? };
                answer.send(from).ok().context("the subscription has ended")?;
            }
            _ = ticks.tick() => place.store().await?,
            delivery = subscription.next() => {
                let delivery = delivery.context("the broker ended the subscription")??;
                // The broker sends whole chunks, so the first may begin before our place.
                if place.is_active && delivery.offset() >= place.next && handle(&delivery, options).await? {
                    place.next = delivery.offset() + 1;
                }
            }
        }
    }
}

async fn subscribe(
    broker: &Environment,
    place: &mut Place<'_>,
    options: &Options,
    announce: mpsc::UnboundedSender<Handover>,
) -> Result<Consumer> {
    // The name in the properties is what lets Weir find this subscription at the broker.
    let mut properties = HashMap::from([("name".to_owned(), options.name.clone())]);
    let builder = broker.consumer().name(&options.name);
    if options.partition.is_some() {
        return Ok(builder.properties(properties).offset(place.resume().await?).build(&place.stream).await?);
    }
    properties.insert("super-stream".to_owned(), options.super_stream.clone());
    let on_handover = move |is_active: u8, _| {
        let (answer, answered) = oneshot::channel();
        announce.send((is_active != 0, answer)).unwrap_or_default();
        // There is no answer only when the reader has ended, and handles nothing more.
        answered.map(|from| from.unwrap_or(OffsetSpecification::Next))
    };
    let builder =
        builder.properties(properties).enable_single_active_consumer(true).consumer_update(on_handover);
    Ok(builder.offset(OffsetSpecification::First).build(&place.stream).await?)
}

/// How far one partition has been handled.
struct Place<'a> {
    control: &'a Client,
    options: &'a Options,
    stream: String,
    is_active: bool,
    /// The first offset that is not yet handled.
    next: u64,
    /// The same, as the broker last had it.
    stored: u64,
}

impl Place<'_> {
    /// After the stored offset, or else at the first message: starting at the next one would skip the backlog.
    async fn resume(&mut self) -> Result<OffsetSpecification> {
        self.stored = self.query().await?;
        (self.next, self.is_active) = (self.stored, true);
        Ok(self.offset())
    }

    async fn step_aside(&mut self) -> Result<OffsetSpecification> {
        self.store().await?;
        self.is_active = false;
        // If the broker has meanwhile chosen us again, it starts sending from this answer.
        Ok(self.offset())
    }

    fn offset(&self) -> OffsetSpecification {
        match self.next {
            0 if self.options.start_at_next => OffsetSpecification::Next,
            0 => OffsetSpecification::First,
            next => OffsetSpecification::Offset(next),
        }
    }

    /// The broker does not acknowledge a stored offset, so this asks until it has it. With nothing to store it
    /// asks all the same, to find out when the broker has gone silent.
    async fn store(&mut self) -> Result<()> {
        if self.next > self.stored {
            self.control.store_offset(&self.options.name, &self.stream, self.next - 1).await?;
        }
        let confirmed = async {
            while self.query().await? < self.next {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            anyhow::Ok(())
        };
        timeout(TIMEOUT, confirmed).await.context("the broker did not store the offset")??;
        self.stored = self.next;
        Ok(())
    }

    async fn query(&self) -> Result<u64> {
        let stored =
            timeout(TIMEOUT, self.control.query_offset(self.options.name.clone(), &self.stream)).await;
        match stored.context("the broker does not answer")? {
            Ok(offset) => Ok(offset + 1),
            Err(ClientError::RequestError(ResponseCode::OffsetNotFound)) => Ok(0),
            Err(error) => Err(error.into()),
        }
    }
}
