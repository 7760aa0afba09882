//! The handler that all are measured with. It has a thread of its own.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use axum::{
    Router,
    body::to_bytes,
    extract::Request,
    http::{HeaderMap, StatusCode},
};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::oneshot};
use weir_lab::wait::within;

/// A body begins with its message's number, in this many digits.
const DIGITS: usize = 10;

pub(super) fn body(number: usize, bytes: usize) -> String {
    format!("{number:0DIGITS$}{}", "x".repeat(bytes - DIGITS))
}

fn number(body: &[u8]) -> Option<usize> {
    str::from_utf8(body.get(..DIGITS)?).ok()?.parse().ok()
}

#[derive(Default)]
struct Log {
    count: AtomicUsize,
    first_headers: OnceLock<HeaderMap>,
    /// Each message's number, and when it came.
    arrivals: Mutex<Vec<(usize, Instant)>>,
}

pub(super) struct Handler {
    pub port: u16,
    log: Arc<Log>,
    /// Dropping it ends the thread.
    _running: oneshot::Sender<()>,
}

impl Handler {
    pub(super) fn start(takes: Duration, status: StatusCode) -> Result<Self> {
        let (listener, log) = (std::net::TcpListener::bind("127.0.0.1:0")?, Arc::<Log>::default());
        listener.set_nonblocking(true)?;
        let ((running, dropped), kept) = (oneshot::channel(), log.clone());
        let handler = Self { port: listener.local_addr()?.port(), log, _running: running };
        let serve = async move |request: Request| {
            kept.first_headers.get_or_init(|| request.headers().clone());
            let body = to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
            // A sender that is stopped may leave half a request.
            let Some(number) = number(&body) else { return StatusCode::BAD_REQUEST };
            kept.arrivals.lock().push((number, Instant::now()));
            if !takes.is_zero() {
                tokio::time::sleep(takes).await;
            }
            kept.count.fetch_add(1, Relaxed);
            status
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::spawn(
                    axum::serve(TcpListener::from_std(listener).unwrap(), Router::new().fallback(serve))
                        .into_future(),
                );
                drop(dropped.await);
            })
        });
        Ok(handler)
    }

    pub(super) fn fast() -> Result<Self> {
        Self::start(Duration::ZERO, StatusCode::NO_CONTENT)
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    pub(super) fn count(&self) -> usize {
        self.log.count.load(Relaxed)
    }

    pub(super) async fn has_answered(&self, count: usize) -> Result<()> {
        within(Duration::from_secs(600), "the requests", async || {
            ensure!(self.count() >= count, "it has answered {}", self.count());
            Ok(())
        })
        .await
    }

    pub(super) fn first_headers(&self) -> HeaderMap {
        self.log.first_headers.get().cloned().unwrap_or_default()
    }

    pub(super) fn arrivals(&self) -> Vec<(usize, Instant)> {
        self.log.arrivals.lock().clone()
    }
}
