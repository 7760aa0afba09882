//! The sidecar as a process: its tasks, its ports, and its two steps of stopping.

use std::{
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
    sync::{Semaphore, watch},
    task::{JoinError, JoinSet},
};
use tracing_subscriber::{filter::Targets, prelude::*};
use weir_broker::stream::Subscription;

use super::{
    control::{self, Control},
    handler::Handler,
    metrics::Metrics,
    partition::{Common, Partition},
};
use crate::{
    cli::{Cli, Command, Options},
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
    let Command::Run(options) = command else {
        return control::request_stop(&control).map_err(|error| Error::Control(control, error));
    };
    let ours = Targets::new().with_target("weir", tracing::Level::INFO);
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).finish().with(ours).init();
    // Each partition and each request has a socket, and a container may begin with leave for only 1024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    // One thread keeps up with tens of thousands of requests a second, and a second would cost memory and wake-ups.
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = runtime.block_on(serve(&options, &control));
    // A name lookup that hangs must not hold up the pod's end.
    runtime.shutdown_background();
    ended
}

async fn serve(options: &Options, control_folder: &Path) -> Result<(), Error> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut signalled = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let control_failed = |error| Error::Control(control_folder.to_owned(), error);
    let control = Control::listen(control_folder).map_err(control_failed)?;
    let metrics = serve_metrics(options.delivery.metrics_port).await?;
    tracing::info!(version = weir_shared::crd::VERSION, partitions = options.partitions.len(), "starting");

    let (common, stop, mut tasks) = (Arc::new(common(options)), watch::Sender::new(false), JoinSet::new());
    for partition in partitions(options, &common, &metrics) {
        tasks.spawn(partition.run(stop.subscribe()));
    }
    let hook = tokio::select! {
        request = control.stop_request() => Some(request.map_err(control_failed)?),
        () = signalled() => None,
        // A task ends unasked only by a panic. A restart then serves its partition better than going on without it.
        Some(Err(error)) = tasks.join_next() => return Err(error.into()),
    };
    tracing::info!("stopping");
    stop.send_replace(true);
    while tasks.join_next().await.transpose()?.is_some() {}
    common.handler.close_idle();
    tracing::info!("stopped");

    // The kubelet would start a sidecar anew that exits in its hook.
    if hook.map(drop).is_some() {
        tokio::select! {
            () = async { while control.stop_request().await.is_ok() {} } => {}
            () = signalled() => {}
        }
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
    };
    // There must be room for a chunk, a batch that is unpacked from it, and the request for a message of that.
    let max_chunk_bytes = (options.memory_limit / 4).try_into().unwrap_or(u32::MAX);
    let max_requests = (options.memory_limit / MEMORY_LIMIT_PER_REQUEST).clamp(1, u16::MAX.into());
    Common {
        settings: Settings {
            limits,
            is_single_active: options.balanced.is_some(),
            chunks: ChunkLimits::new(max_chunk_bytes, options.partitions.len()),
            handler_port: delivery.port,
        },
        handler: Handler::new(delivery),
        secret: delivery.secret.clone(),
        login_folder: options.login.clone(),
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
