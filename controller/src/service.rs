//! The controller as a process: its checks at start, its port, its term as leader, and its way of stopping.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{Router, http::StatusCode, routing::get};
use tokio::{
    net::TcpListener,
    runtime::{self, Handle},
    signal::unix::{SignalKind, signal},
};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{
    cli::{Controller, LogFormat, Options},
    consumer::Consumers,
    metrics::Metrics,
    monitor::Monitors,
    preflight,
    reset::Resets,
    runtime::{
        api::ApiClient,
        cache::Cache,
        client,
        events::Recorder,
        leader::{self, Election},
        watches::Watches,
    },
    stream::{KnownStream, Needs, Streams},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--controllers consumers needs streams beside it: give streams,consumers")]
    ConsumersAlone,
    #[error(transparent)]
    NoCluster(#[from] weir_kubeconfig::Error),
    #[error(transparent)]
    Preflight(#[from] preflight::Error),
    #[error("cannot listen on {0}: {1}; give another address with --metrics-listen")]
    Listen(SocketAddr, io::Error),
    #[error("cannot set up the Kubernetes client: {0}")]
    Client(#[from] kube::Error),
    #[error(transparent)]
    Election(#[from] leader::Error),
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
}

pub fn run(options: Options) -> Result<(), Error> {
    // Only Weir's own lines are logged. kube logs the whole of any object that it cannot read, a Secret too.
    let ours = Targets::new().with_target("weir", options.log_level);
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(options.log_level)
        .with_writer(io::stderr)
        .with_target(false);
    match options.log_format {
        LogFormat::Text => subscriber.finish().with(ours).init(),
        LogFormat::Json => subscriber.json().flatten_event(true).finish().with(ours).init(),
    }
    #[allow(deprecated, reason = "for its lack of post-quantum key exchange, which docs/security.md states")]
    drop(rustls::crypto::ring::default_provider().install_default());
    // The work is nearly all waiting, and each further thread keeps a heap of its own.
    let workers = runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    // The Lease, the probes and the signals have this thread to themselves, as a pass can compute for seconds.
    let main = runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = main.block_on(serve(options, workers.handle()));
    // A leader that has lost its Lease must not wait for anything, not even a name lookup.
    workers.shutdown_background();
    main.shutdown_background();
    ended
}

async fn serve(options: Options, workers: &Handle) -> Result<(), Error> {
    if !options.controllers.contains(&Controller::Streams) {
        return Err(Error::ConsumersAlone);
    }
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let config = weir_kubeconfig::load(&Default::default())?;
    let metrics = Arc::new(Metrics::new());
    let api_client =
        ApiClient::connect(config.clone(), &options.watch_namespaces, metrics.watches_down.clone())?;
    // The cluster's own client sends nothing but reads until this replica leads, and a review is a POST.
    let sidecar_image = preflight::run(&client::connect(config.clone(), None)?, &options).await?;
    serve_probes(options.metrics_listen, metrics.clone(), api_client.watch_health.clone()).await?;

    // With a client of its own, renewing the Lease never queues behind a thousand pods.
    let mut election =
        Election::new(client::connect(config.clone(), None)?, api_client.fence.clone(), &options);
    let (recorder, write_events) =
        Recorder::new(client::connect(config, None)?, metrics.events_dropped.clone());
    workers.spawn(write_events);
    let term = async {
        election.win().await?;
        metrics.leader.set(1);
        election
            .hold_during(lead(api_client, recorder, options, sidecar_image, metrics.clone()), workers)
            .await
    };
    tokio::select! {
        ended = term => ended?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    election.resign().await;
    Ok(())
}

/// Runs the reconcilers. Dropping this future stops them all.
async fn lead(
    api_client: ApiClient,
    recorder: Recorder,
    options: Options,
    sidecar_image: String,
    metrics: Arc<Metrics>,
) {
    let monitors = Arc::new(Monitors::new(options.poll_interval));
    let cache = Arc::<Cache<KnownStream>>::default();
    let consumers = options.controllers.contains(&Controller::Consumers).then(|| {
        let (api_client, recorder) = (api_client.clone(), recorder.clone());
        Arc::new(Consumers::new(
            api_client,
            recorder,
            cache.clone(),
            monitors.clone(),
            metrics.clone(),
            &options,
            sidecar_image,
        ))
    });
    let streams = Arc::new(Streams::new(
        api_client,
        recorder.clone(),
        monitors,
        metrics.clone(),
        cache,
        consumers.clone().map(|consumers| consumers as Arc<dyn Needs>),
        options.resync,
    ));
    if let Some(consumers) = consumers {
        let resets = Arc::new(Resets::new(consumers.clone(), recorder));
        tokio::join!(
            streams.run(|stream| consumers.wake_readers_of(stream)),
            consumers.clone().run(|consumer| resets.wake_those_of(consumer)),
            resets.clone().run(metrics)
        );
    } else {
        streams.run(|_| {}).await;
    }
}

async fn serve_probes(
    address: SocketAddr,
    metrics: Arc<Metrics>,
    watches: Arc<Watches>,
) -> Result<(), Error> {
    let candidates = weir_shared::listen::candidates(address);
    let listener =
        TcpListener::bind(candidates.as_slice()).await.map_err(|error| Error::Listen(address, error))?;
    tracing::info!(version = weir_shared::crd::VERSION, metrics = %listener.local_addr()?, "serving");
    // A follower is ready too, or a Deployment of two could never finish rolling.
    let readiness = move || async move {
        match watches.blindness() {
            Some(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
            None => (StatusCode::OK, "ok\n".to_owned()),
        }
    };
    let router = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(move || async move { metrics.scrape() }));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
