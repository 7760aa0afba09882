//! The webhook as a process: its ports, its logs, and its way of stopping.

use std::{io, net::SocketAddr, sync::Arc};

use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{
    certificate::Certificate,
    cli::{Format, ServeOptions},
    routes::{self, App},
    server,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no certificate: give --tls-cert-file and --tls-key-file, or run `weir-webhook check FILE`")]
    NoCertificate,
    #[error("cannot listen on {0}: {1}; give another address with {2}")]
    Listen(SocketAddr, io::Error, &'static str),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
}

pub(crate) fn run(options: ServeOptions) -> Result<(), Error> {
    let logs = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(options.log_level);
    match options.log_format {
        Format::Text => logs.init(),
        Format::Json => logs.json().flatten_event(true).init(),
    }
    // A thread for each core of a large node would only cost memory.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()?
        .block_on(serve(options))
}

async fn serve(options: ServeOptions) -> Result<(), Error> {
    let (chain, key) = options.tls_cert_file.zip(options.tls_key_file).ok_or(Error::NoCertificate)?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let reviews = listen(options.listen, "--listen").await?;
    let probes = listen(options.metrics_listen, "--metrics-listen").await?;
    let certificate = Certificate::follow(chain, key);
    let app = Arc::new(App::new(certificate.clone()));
    tracing::info!(version = weir_shared::crd::VERSION, listen = %reviews.local_addr()?, metrics = %probes.local_addr()?, "serving");

    tokio::spawn(axum::serve(probes, routes::probes(app.clone())).into_future());
    let router = routes::reviews(app.clone());
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {
                tracing::info!("draining");
                app.begin_draining();
                tokio::time::sleep(options.shutdown_delay).await;
            }
        }
    };
    Ok(server::serve(reviews, certificate, router, stop).await?)
}

async fn listen(address: SocketAddr, flag: &'static str) -> Result<TcpListener, Error> {
    let candidates = weir_shared::listen::candidates(address);
    TcpListener::bind(candidates.as_slice()).await.map_err(|error| Error::Listen(address, error, flag))
}
