//! HTTP over TLS, where no client can hold up another.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::Router;
use hyper::{server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::{GracefulShutdown, Watcher},
    service::TowerToHyperService,
};
use rustls::{ServerConfig, server::NoServerSessionStorage};
use tokio::{
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use crate::{
    certificate::{Certificate, crypto},
    limits::{MAX_CONNECTIONS, MAX_HEAD_BYTES, READ_TIMEOUT},
};

/// Longer than the API server's 90 s, so that it never sends a review on a connection as we close it.
const IDLE: Duration = Duration::from_secs(120);
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

/// Serves `router` until `stop`, and then lets the requests in flight finish.
pub async fn serve(
    listener: TcpListener,
    certificate: Arc<Certificate>,
    router: Router,
    stop: impl Future<Output = ()>,
) -> Result<(), rustls::Error> {
    let mut config = ServerConfig::builder_with_provider(crypto().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(certificate);
    // A resumed session would skip the certificate, and so hide a new one.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let connections = GracefulShutdown::new();
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        match accepted {
            Ok((_, peer)) if connections.count() >= MAX_CONNECTIONS => {
                tracing::debug!(%peer, "too many connections");
            }
            Ok((socket, peer)) => {
                let served = converse(socket, acceptor.clone(), router.clone(), connections.watcher());
                tokio::spawn(async move {
                    if let Err(error) = served.await {
                        tracing::debug!(%peer, %error, "connection ended");
                    }
                });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(PAUSE_AFTER_ACCEPT_ERROR).await;
            }
        }
    }
    drop(listener);
    if timeout(2 * READ_TIMEOUT, connections.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests in flight");
    }
    Ok(())
}

async fn converse(
    socket: TcpStream,
    acceptor: TlsAcceptor,
    router: Router,
    watcher: Watcher,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    socket.set_nodelay(true)?;
    let stream = timeout(READ_TIMEOUT, acceptor.accept(socket)).await??;
    let has_spoken = AtomicBool::new(false);
    let router = TowerToHyperService::new(router);
    let service = hyper::service::service_fn(|request| {
        has_spoken.store(true, Ordering::Relaxed);
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(watcher.watch(connection));
    match timeout(READ_TIMEOUT, &mut connection).await {
        Ok(ended) => Ok(ended?),
        Err(_) if has_spoken.load(Ordering::Relaxed) => Ok(connection.await?),
        Err(silence) => Err(silence.into()),
    }
}
