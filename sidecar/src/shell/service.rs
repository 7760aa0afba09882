//! The sidecar as a process: its tasks, its ports, and its two steps of stopping.

use std::{
    collections::HashMap,
    io,
    net::{Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    net::TcpListener,
    runtime,
    signal::unix::{SignalKind, signal},
    sync::{Semaphore, mpsc, watch},
    task::{JoinError, JoinSet},
};
use tracing_subscriber::{filter::Targets, prelude::*};
use weir_broker::stream::Subscription;
use weir_shared::sidecar::dialogue::Request;

use super::{
    control::{self, Control, Life},
    handler::Handler,
    letters::{Destination, Letters},
    metrics::Metrics,
    partition::{Common, Partition},
};
use crate::{
    cli::{Cli, Command, Options},
    commands::{self, Caller},
    decode::request::Requests,
    reader::{ChunkLimits, Settings},
    schedule::Limits,
};

/// For the messages that wait for the handler. The partitions have equal shares, so none can take another's.
const WINDOW_BYTES: usize = 12 << 20;
const MAX_LOGINS: usize = 8;
/// A request's connection may buffer 64 KiB, so all of them together get a quarter of the memory limit.
const MEMORY_LIMIT_PER_REQUEST: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot serve metrics on port {0}: {1}; set delivery.metricsPort to another")]
    Listen(u16, io::Error),
    #[error("cannot use the socket in {}: {}", .0.display(), .1)]
    Control(PathBuf, io::Error),
    #[error("a partition's task has failed: {0}")]
    Task(#[from] JoinError),
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
}

pub fn run(Cli { control, command }: Cli) -> Result<(), Error> {
    let control_failed = |error| Error::Control(control.clone(), error);
    match command {
        Command::Run(options) => deliver(&options, &control),
        Command::Stop => {
            let request = io::Cursor::new(serde_json::to_vec(&Request::Stop).map_err(io::Error::from)?);
            control::relay(&control, request, &mut io::sink()).map_err(control_failed)
        }
        Command::Ask => control::relay(&control, io::stdin(), &mut io::stdout()).map_err(control_failed),
        Command::Peek(access) => converse(async |caller| commands::peek(&access, caller).await),
        Command::TakeLetters(access) => {
            converse(async |caller| commands::take_letters(&access, caller).await)
        }
        Command::Idle => block_on(async {
            signal(SignalKind::terminate())?.recv().await;
            Ok(())
        }),
    }
}

fn converse(command: impl AsyncFnOnce(&mut Caller) -> Result<(), commands::Error>) -> Result<(), Error> {
    block_on(async {
        let mut caller = Caller::new();
        let outcome = command(&mut caller).await;
        Ok(caller.end(outcome)?)
    })
}

fn deliver(options: &Options, control: &Path) -> Result<(), Error> {
    let ours = Targets::new().with_target("weir", tracing::Level::INFO);
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).finish().with(ours).init();
    // Each partition and each request has a socket, and a container may begin with leave for only 1024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    block_on(serve(options, control))
}

fn block_on(work: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    // One thread keeps up with tens of thousands of requests a second, and a second would cost memory and wake-ups.
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = runtime.block_on(work);
    // A name lookup that hangs must not hold up the pod's end.
    runtime.shutdown_background();
    ended
}

async fn serve(options: &Options, control_folder: &Path) -> Result<(), Error> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut signalled = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let control_failed = |error| Error::Control(control_folder.to_owned(), error);
    let listener = control::listen(control_folder).map_err(control_failed)?;
    let metrics = serve_metrics(options.delivery.metrics_port).await?;
    tracing::info!(version = weir_shared::crd::VERSION, partitions = options.partitions.len(), "starting");

    let (common, life) = (Arc::new(common(options)), watch::Sender::new(Life::Running));
    let mut control =
        Control { life: life.clone(), partitions: HashMap::new(), letters: options.dead_letters.clone() };
    let mut tasks = JoinSet::new();
    for partition in partitions(options, &common, &metrics) {
        let (sender, errands) = mpsc::channel(1);
        control.partitions.insert(partition.subscription.stream.clone(), sender);
        tasks.spawn(partition.run(life.subscribe(), errands));
    }
    let (mut control, mut lives) = (tokio::spawn(control.serve(listener)), life.subscribe());
    let is_by_hook = tokio::select! {
        _ = lives.wait_for(|life| *life != Life::Running) => true,
        () = signalled() => false,
        error = &mut control => return Err(control_failed(error?)),
        // A task ends unasked only by a panic. A restart then serves its partition better than going on without it.
        Some(Err(error)) = tasks.join_next() => return Err(error.into()),
    };
    tracing::info!("stopping");
    life.send_replace(Life::Stopping);
    while tasks.join_next().await.transpose()?.is_some() {}
    common.handler.close_idle();
    tracing::info!("stopped");
    life.send_replace(Life::Stopped);

    // The kubelet would start a sidecar anew that exits in its hook.
    if is_by_hook {
        signalled().await;
    }
    Ok(())
}

async fn serve_metrics(port: u16) -> Result<Metrics, Error> {
    let candidates = weir_shared::listen::candidates(SocketAddr::new(Ipv6Addr::UNSPECIFIED.into(), port));
    let listener =
        TcpListener::bind(candidates.as_slice()).await.map_err(|error| Error::Listen(port, error))?;
    let metrics = Metrics::new();
    tokio::spawn(axum::serve(listener, metrics.router()).into_future());
    Ok(metrics)
}

fn common(options: &Options) -> Common {
    let delivery = &options.delivery;
    let limits = Limits {
        ordering: delivery.ordering,
        key: delivery.key.clone(),
        concurrency: delivery.concurrency as usize,
        window_bytes: WINDOW_BYTES / options.partitions.len().max(1),
        max_letters_in_a_row: delivery.dead_letter.as_ref().map(|it| it.max_in_a_row),
    };
    let destination = options.dead_letters.clone().map(|stream| Destination {
        secret: delivery.secret.clone(),
        login_folder: options.access.login.clone(),
        vhost: options.vhost.clone(),
        stream,
    });
    let max_requests = (options.access.memory_limit / MEMORY_LIMIT_PER_REQUEST).clamp(1, u16::MAX.into());
    Common {
        settings: Settings {
            limits,
            is_single_active: options.balanced.is_some(),
            chunks: ChunkLimits::new(options.access.max_chunk_bytes(), options.partitions.len()),
            handler_port: delivery.port,
        },
        handler: Handler::new(delivery),
        secret: delivery.secret.clone(),
        login_folder: options.access.login.clone(),
        letters: destination.map(Letters::start),
        logins: Semaphore::new(MAX_LOGINS),
        request_permits: Semaphore::new(max_requests as usize),
    }
}

fn partitions(options: &Options, common: &Arc<Common>, metrics: &Metrics) -> impl Iterator<Item = Partition> {
    options.partitions.iter().map(|partition| Partition {
        common: common.clone(),
        routing_key: partition.routing_key.clone(),
        subscription: Subscription {
            vhost: options.vhost.clone(),
            stream: partition.stream.clone(),
            name: options.consumer_name.clone(),
            super_stream: options.balanced.clone(),
            max_chunk_bytes: common.settings.chunks.max_bytes,
        },
        requests: Requests::new(&options.delivery, &options.vhost, &partition.stream, &partition.routing_key),
        series: metrics.of(&partition.stream),
    })
}
